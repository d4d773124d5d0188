import functools
import os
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
