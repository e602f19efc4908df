import json
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from siipipe.runs import webhook
from tests.city import places, table


class Listener(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.heard.append(body)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook(city):
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        server.heard, server.status = [], 200
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        city.configure(webhook=f"http://127.0.0.1:{server.server_port}/SECRET")
        city.define('key = "ID"')
        yield server
        server.shutdown()


def events(hook):
    return [body["event"] for body in hook.heard]


def test_each_failure_hold_and_recovery_is_told_once(city, hook):
    city.fails("run", "p")
    city.fails("run", "p")
    city.run(table(places(10)))
    city.run()
    city.write("source.csv", table(places(2)))
    city.fails("run", "p")
    city.fails("run", "p")
    city.ok("approve", "p")
    city.run()
    assert events(hook) == ["failed", "recovered", "held", "recovered"]
    assert hook.heard[0]["text"] == "siipipe: p failed at Download."
    assert "there is no file" in hook.heard[0]["message"]


def test_a_run_without_the_source_is_no_recovery(city, hook):
    city.run(table(places(3)))
    (city.root / "source.csv").unlink()
    city.fails("run", "p")
    city.ok("run", "p", "--offline")
    assert events(hook) == ["failed"]


def test_missed_news_is_sent_by_a_later_run(city, hook, monkeypatch):
    monkeypatch.setattr(webhook, "REST_S", 0)
    hook.status = 500
    city.fails("run", "p")
    hook.status = 200
    city.fails("run", "p")
    hook.status = 500
    city.run(table(places(3)))
    hook.status = 200
    city.run()
    assert events(hook) == ["failed", "recovered"]


def test_a_silent_webhook_is_waited_for_once_and_never_named(city, monkeypatch, caplog):
    monkeypatch.setattr(webhook, "WAIT_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        city.configure(webhook=f"http://127.0.0.1:{silent.getsockname()[1]}/SECRET")
        for name in "abc":
            city.define(process=name)
        assert "SECRET" not in city.fails("run", "--all") + caplog.text
    assert caplog.text.count("The webhook did not answer") == 1
