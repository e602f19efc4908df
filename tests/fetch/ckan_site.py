"""CKAN's `package_search` and `package_show`, as its API guide describes them."""

import json

from tests.loopback import Answer, Portal, Request

MOST_ROWS = 20  # `ckan.search.rows_max`, which lowers a page's size without a word


def publish_ckan(portal: Portal, packages: list[dict], root: str = "") -> None:
    by_name = {one["name"]: one for one in sorted(packages, key=lambda one: one["name"])}

    def search(request: Request) -> Answer:
        start, rows = int(request.query.get("start", 0)), int(request.query.get("rows", 10))
        results = list(by_name.values())[start:][: min(rows, MOST_ROWS)]
        found = {"count": len(by_name), "results": results, "facets": {}, "search_facets": {}}
        return Answer(json.dumps({"success": True, "result": found}))

    def show(request: Request) -> Answer:
        if found := by_name.get(request.query["id"]):
            return Answer(json.dumps({"success": True, "result": found}))
        return Answer('{"success": false, "error": {"message": "Not found"}}', 404)

    portal.route(f"{root}/api/3/action/package_search", search)
    portal.route(f"{root}/api/3/action/package_show", show)
