"""Fetching weights, with a loopback server in the place of Hugging Face."""

import json

import pytest
from huggingface_hub import constants

from selgap.pipeline.doctor import supplies
from selgap.pipeline.planning.graph import Graph
from selgap.pipeline.store.contents import Contents
from selgap.pipeline.store.identities import Identities
from selgap.stages import fetch_weights

import miniatures as mini
from server import COMMIT
from workflow import config

SHARDS = "model-1.safetensors", "model-2.safetensors"
INDEX = json.dumps({"weight_map": dict(zip("ab", SHARDS, strict=True))}).encode()
FILES = {"config.json": b"{}", "model.safetensors.index.json": INDEX} | {
    s: s.encode() for s in SHARDS
}


@pytest.fixture
def job(here, server, monkeypatch):
    """Makes the job that fetches the model lab/tiny."""
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(here / "cache"))
    about = {"id": "lab/tiny", "sha": COMMIT, "siblings": [{"rfilename": name} for name in FILES]}
    tree = [{"type": "file", "path": n, "size": len(c), "oid": n} for n, c in FILES.items()]
    for name, answer in (("revision/main", about), (f"revision/{COMMIT}", about)):
        mini.put(server.folder / "api/models/lab/tiny" / name, json.dumps(answer).encode())
    mini.put(server.folder / "api/models/lab/tiny/tree" / COMMIT, json.dumps(tree).encode())
    for name, content in FILES.items():
        for revision in ("main", COMMIT):
            mini.put(server.folder / "lab/tiny/resolve" / revision / name, content)

    def planned(**settings):
        model = {"title": "", "weights": {"huggingface": "lab/tiny"}}
        study = config({"language_models": {"tiny": model}}, settings)
        graph = Graph(study, "cpu", Identities(), Contents())
        (job := graph.weights("tiny", study.language_models["tiny"].weights)).folder.mkdir(
            parents=True, exist_ok=True
        )
        return job

    return planned


def test_a_failed_download_keeps_the_shards_that_had_arrived(job, server):
    server.refused = {SHARDS[1]: 404}
    with pytest.raises(ValueError, match="lab/tiny"):
        fetch_weights.run(job())
    assert not (job().folder / "files").exists()
    server.refused, server.sent = {}, 0
    server.requests.clear()
    assert fetch_weights.run(job()) == {"origin": "lab/tiny", "revision": COMMIT}
    assert not [path for path in server.requests if path.endswith(SHARDS[0])]
    assert all((job().folder / "files" / n).read_bytes() == c for n, c in FILES.items())


def test_a_token_without_the_permission_is_no_network_fault(job, server):
    server.refused = dict.fromkeys(FILES, 403)
    with pytest.raises(ValueError, match="HF_TOKEN needs the permission") as refusal:
        fetch_weights.run(job())
    assert "network" not in str(refusal.value)
    assert "HF_TOKEN needs the permission" in supplies.weights(job()).finding


def test_a_gated_model_says_what_to_do(job, server):
    server.refused, server.error_code = dict.fromkeys(FILES, 401), "GatedRepo"
    with pytest.raises(ValueError, match=r"is gated.*HF_TOKEN"):
        fetch_weights.run(job())


def test_a_pinned_commit_is_fetched_and_moves_no_address(job, server):
    pinned = job(commits={"lab/tiny": COMMIT})
    assert pinned.address == job().address
    fetch_weights.run(pinned)
    assert not [path for path in server.requests if "main" in path]


def test_a_model_in_the_users_cache_serves_offline(job, here, server):
    stored, offline = here / "cache/models--lab--tiny", job(offline=True)
    mini.put(stored / "refs/main", COMMIT.encode())
    for name, content in list(FILES.items())[:-1]:
        mini.put(stored / "snapshots" / COMMIT / name, content)
    with pytest.raises(ValueError, match="not in HF_HOME"):
        fetch_weights.run(offline)
    mini.put(stored / "snapshots" / COMMIT / SHARDS[1], b"the last shard")
    assert supplies.weights(offline).status == "ok"
    assert fetch_weights.run(offline)["revision"] == COMMIT
    assert (offline.folder / "files" / SHARDS[1]).read_bytes() == b"the last shard"
    assert not server.requests
