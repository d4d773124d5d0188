import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import huggingface_hub.constants  # noqa: F401  It reads HF_ENDPOINT once, so before any test sets it.
import pytest
from hypothesis import settings

from server import Server
from workflow import TINY, Project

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


@pytest.fixture(autouse=True)
def no_hub(request, monkeypatch):
    """A test that has not asked for real models finds an empty hub on loopback."""
    if not request.node.get_closest_marker("real_models"):
        monkeypatch.setenv("HF_ENDPOINT", request.getfixturevalue("empty_hub"))


@pytest.fixture(scope="session")
def empty_hub(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("hub")) as running:
        yield running.url


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty folder as the working directory, whose modules can be imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv("SELGAP_DATA", raising=False)
    return tmp_path


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"), TINY)
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A finished study that the test may change."""
    shutil.copytree(finished.folder, tmp_path / "copy", symlinks=True)
    return Project(tmp_path / "copy", TINY)


@pytest.fixture
def server(tmp_path):
    (tmp_path / "served").mkdir()
    with Server(tmp_path / "served") as running:
        yield running


def running_cluster(strict):
    if not shutil.which("slurmdbd", path=f"{os.environ['PATH']}:/usr/sbin"):
        pytest.skip(
            "SLURM is not installed: run LOCAL_SLURM_STRICT=1 tests/helpers/local-slurm install"
        )
    # Each of xdist's workers starts clusters of its own, and they can overlap in time.
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    environment = os.environ | {
        "LOCAL_SLURM_PORT": str(16817 + 10 * worker + 5 * strict),
        "LOCAL_SLURM_STRICT": "1" * strict,
        "LOCAL_SLURM_CPUS": "4",
    }
    script = Path(__file__).parent / "helpers/local-slurm"
    with tempfile.TemporaryDirectory(prefix="slurm") as folder:  # a socket's path must be short
        Path(folder).chmod(0o755)
        subprocess.run([script, "up", folder], check=True, env=environment)
        yield Path(folder)
        subprocess.run([script, "down", folder], check=True, env=environment)


@pytest.fixture(scope="module")
def cluster():
    """With accounting, preemption, and a limit of four hours on the partition `gpu`."""
    yield from running_cluster(strict=True)


@pytest.fixture(scope="module")
def plain_cluster():
    """Without accounting, so that `sacct` does not answer."""
    yield from running_cluster(strict=False)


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


@pytest.fixture(scope="session")
def distilgpt2():
    from huggingface_hub import snapshot_download

    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    return Path(snapshot_download("distilbert/distilgpt2", allow_patterns=files))
