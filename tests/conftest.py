import functools
import os
import shutil
import subprocess
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("selgap", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("selgap")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SELGAP_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("SELGAP_TEST_DATA"):
        pytest.skip("SELGAP_TEST_DATA names no folder of real datasets")
    return Path(os.environ["SELGAP_TEST_DATA"])


class Server(ThreadingHTTPServer):
    """Serves a folder on loopback. It answers its next `outages` requests with an error."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
        self.folder, self.requests, self.outages = folder, [], 0
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.server.outages:
            self.server.outages -= 1
            self.send_error(503)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    (tmp_path / "served").mkdir()
    with Server(tmp_path / "served") as running:
        yield running


@pytest.fixture(scope="session")
def cluster():
    if not shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin"):
        pytest.skip("SLURM is not installed: run tests/local-slurm install")
    script = Path(__file__).parent / "local-slurm"
    with tempfile.TemporaryDirectory(prefix="slurm") as folder:  # a socket's path must be short
        Path(folder).chmod(0o755)
        subprocess.run([script, "up", folder], check=True)
        yield Path(folder)
        subprocess.run([script, "down", folder], check=True)


@pytest.fixture
def page():
    """Chromium at a phone's width. It must ask for nothing but the page, and log nothing."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, requests, errors = browser.new_page(viewport={"width": 375, "height": 700}), [], []
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror"):
            page.on(event, lambda message: errors.append(message))
        yield page
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert not errors
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
