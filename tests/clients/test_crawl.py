import re
from collections import Counter
from urllib.parse import quote, urldefrag, urljoin

import lxml.html
import pytest
import requests

from tests.clients.published import BASE, COUNTS, PRIVATE
from tests.console.visitor import AS_BROWSER
from tests.shared_files import SHARED, needs_shared

pytestmark = [pytest.mark.clients, needs_shared]
EVERYTHING = "SELECT * { { GRAPH ?g {} } UNION { ?s ?p ?o } }"


def links_in(answer, address) -> list[str]:
    """A page's links, and in any other answer each address here and each IRI of the workspace."""
    if answer.headers["Content-Type"].startswith("text/html"):
        page = lxml.html.fromstring(answer.text)
        assert {form.method for form in page.forms} <= {"GET"}, answer.url
        found = page.xpath("//@href | //@src | //@data-source")
        return [urljoin(answer.url, link) for link in found]
    if answer.headers["Content-Type"].startswith("text/csv"):  # nothing marks an IRI's end
        return []
    text = answer.text.replace(BASE, f"{address}/resource/").replace("&amp;", "&")
    patches = [urljoin(answer.url, path) for path in re.findall(r'"patch": "(.*?)"', text)]
    return re.findall(rf'{address}[^\s"<>]*', text) + patches


def test_a_crawl_finds_no_dead_link_no_form_that_changes_and_nothing_private(site):
    address, session, kinds = site.address, requests.Session(), Counter()
    session.headers.update(AS_BROWSER)
    waiting = [
        f"{address}/",
        f"{address}/ogc",
        f"{address}/sparql?format=tsv&query={quote(EVERYTHING)}",
    ]
    waiting += [f"{address}/feed/{name}.json" for name in [*COUNTS, "parking.links"]]
    on_map = ("view.json?box=11,43,12,44&zoom=12", "search.json?q=o", "near.json?lon=11.2&lat=43.7")
    waiting += [f"{address}/map/{path}" for path in on_map]
    seen, private = set(waiting), [*PRIVATE, str(site.city.root), str(SHARED), site.city.root.name]
    while waiting:
        answer = session.get(waiting.pop(), timeout=60)
        assert answer.status_code == 200, answer.url
        assert not [word for word in private if word in answer.text], answer.url
        kinds[answer.url.removeprefix(address).split("/")[1].partition("?")[0]] += 1
        for link, _ in map(urldefrag, links_in(answer, address)):
            # A record's RDF has no link that its page lacks, so one dataset's is enough.
            is_repeat = "format=" in link and "/resource/" in link and "/staff" not in link
            if link.startswith(address) and link not in seen and not is_repeat:
                seen.add(link)
                waiting.append(link)
    assert kinds["resource"] > sum(COUNTS.values())
    assert all(
        kinds[kind] for kind in ("catalog", "map", "ogc", "ldes", "feed", "Servizi", "Links")
    )


def test_what_is_not_live_cannot_be_guessed(site):
    waiting = site.city.graph_folders("staff")[-1].name
    for path in (
        "/resource/staff/Waiting",
        "/ogc/collections/staff/items/Waiting",
        f"/Servizi/staff/{waiting}/changes.rdfp",
        f"/ldes/staff/{waiting}/1",
        f"/resource/Servizi/staff/{waiting}",
        "/processes/staff/versions/1/original",
        "/feed/broken.json",
        "/ogc/collections/broken",
    ):
        assert requests.get(site.address + path, timeout=30).status_code == 404, path
