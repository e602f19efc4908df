import pytest
from playwright.sync_api import expect

from tests.console.chromium import chromium


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    """A script error, a blocked resource or a request beyond loopback fails the test."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
    assert not faults
