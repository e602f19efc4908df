"""Uses the console as a browser would, or starts the real server."""

import re
import time
from contextlib import contextmanager

import lxml.html

from siipipe import Workspace
from siipipe.console.app import create_app

AS_BROWSER = {"Accept": "text/html,*/*;q=0.8"}


class Visitor:
    def __init__(self, city, host="127.0.0.1", public=False):
        self.client = create_app(Workspace(city.root), host, public=public).test_client()

    def page(self, address, status=200):
        answer = self.client.get(address, headers=AS_BROWSER)
        assert answer.status_code == status, answer.text
        return lxml.html.fromstring(answer.text)

    def text(self, address, status=200):
        return words(self.page(address, status))

    def post(self, address, **fields):
        token = self.page("/add").forms[0].fields["token"]
        data = {"token": token} | fields
        return self.client.post(address, data=data, headers=AS_BROWSER, follow_redirects=True)

    def edit(self, change, action="save", process="p"):
        """Submit the settings form with `change` made to its text."""
        address = f"/processes/{process}/edit"
        fields = self.page(address).forms[-1].fields
        text = change(fields["text"].removeprefix("\n")).replace("\n", "\r\n")
        return self.post(address, text=text, stamp=fields["stamp"], action=action)

    def await_runs(self):
        wait_until(lambda: not self.client.get("/activity.json").json)


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def serving(city, *arguments):
    """Gives the address of `siipipe serve`."""
    with city.start("siipipe", "serve", "--port", "0", *arguments) as server:
        try:
            yield re.search(r"(http://\S+)/", server.stderr.readline())[1]
        finally:
            server.terminate()
