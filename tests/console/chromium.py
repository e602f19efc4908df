"""Headless Chromium that can reach nothing but loopback."""

import shutil
from contextlib import contextmanager

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "Install Chromium (on Debian: apt-get install chromium)."
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=path, args=_FLAGS) as browser,
    ):
        yield browser
