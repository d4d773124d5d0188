import io
import tarfile
import time

import pytest
import requests

from selgap.pipeline.config.schema import OriginConfig
from selgap.pipeline.downloads import hub, sources
from selgap.pipeline.downloads.fetching import fetch
from selgap.pipeline.planning.graph import Graph
from selgap.pipeline.store.contents import Contents
from selgap.pipeline.store.identities import Identities
from selgap.stages import download

import miniatures as mini
from workflow import config

UNPACK = "selgap.data.archives:unpack"


def origin(server, name, checksum=None):
    return OriginConfig(downloads={f"{server.url}/{name}": checksum}, unpack=UNPACK)


@pytest.fixture
def files(server, tmp_path):
    mini.cifar10(tmp_path / "original")
    for name in ("good.tar.gz", "good.tar"):
        mini.archive(tmp_path / "original", server.folder / name)
    first = "cifar-10-batches-bin/data_batch_1.bin"
    return {first: mini.checksum(tmp_path / "original" / first)}


def refused(files, origins, tmp_path, message):
    with pytest.raises(ValueError, match=message):
        sources.download(files, origins, tmp_path / "job/files", retries=0)
    assert not [path for path in (tmp_path / "job").rglob("*") if path.is_file()]


def test_a_dead_first_origin_falls_to_the_next(server, files, tmp_path):
    origins = [origin(server, "gone.tar.gz"), origin(server, "good.tar.gz")]
    assert sources.download(files, origins, tmp_path / "files", 0) == [f"{server.url}/good.tar.gz"]
    assert [path.name for path in (tmp_path / "files").iterdir()] == ["cifar-10-batches-bin"]


def test_an_outage_is_retried(server, files, tmp_path):
    server.outages = 1
    sources.download(files, [origin(server, "good.tar")], tmp_path / "files", retries=1)
    assert server.requests == ["/good.tar"] * 2


def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(server, files, tmp_path, monkeypatch):
    server.outages, server.outage_status, server.retry_after, pauses = 1, 429, 77, []
    monkeypatch.setattr(time, "sleep", pauses.append)
    sources.download(files, [origin(server, "good.tar")], tmp_path / "files", retries=1)
    assert pauses == [77]
    assert all(sent["User-Agent"].startswith("selgap/") for sent in server.headers)


def test_a_host_that_refuses_a_range_is_asked_for_the_whole(server, files, tmp_path):
    kept = tmp_path / "kept"
    mini.put(kept / ".partial", b"the start")
    mini.put(kept / ".version", b"an edition")
    server.outages, server.outage_status = 1, 400
    path = fetch(f"{server.url}/good.tar", None, kept, 0)
    assert path.read_bytes() == (server.folder / "good.tar").read_bytes()


def test_slow_and_dead_hosts_come_after_their_mirrors():
    for name in ("cifar10", "cifar100", "cifar10c", "camelyon17", "mmlu", "arc"):
        first, official = config().sources[name].origins
        assert all(map(hub.serves, first.downloads))
        assert not any(map(hub.serves, official.downloads))


def test_a_download_that_fails_its_checksum(server, files, tmp_path):
    refused(files, [origin(server, "good.tar.gz", "md5:00")], tmp_path, "gz fails its checksum")


def test_an_unpacked_file_that_fails_its_checksum(server, files, tmp_path):
    wrong = dict.fromkeys(files, "sha1:00")
    refused(wrong, [origin(server, "good.tar.gz")], tmp_path, r"1\.bin fails its checksum")


@pytest.mark.parametrize(
    ("name", "length"),
    [("good.tar.gz", 5000), ("good.tar.gz", -4), ("good.tar", 60_000), ("good.tar", None)],
)
def test_a_truncated_archive(server, files, tmp_path, name, length):
    path = server.folder / name
    with tarfile.open(path) as tar:
        between_members = tar.getmembers()[-1].offset
    path.write_bytes(path.read_bytes()[: length or between_members])
    refused(files, [origin(server, name)], tmp_path, "truncated or damaged")


@pytest.mark.parametrize("link", [False, True])
def test_a_path_that_escapes_its_archive(server, files, tmp_path, link):
    member = tarfile.TarInfo("link" if link else "../../escaped")
    if link:
        member.type, member.linkname = tarfile.SYMTYPE, "../../escaped"
    with tarfile.open(server.folder / "bad.tar", "w") as tar:
        tar.addfile(member, io.BytesIO())
    refused(files, [origin(server, "bad.tar")], tmp_path, "unsafe")
    assert not (tmp_path / "escaped").exists()


def test_a_range_of_shards(server, tmp_path):
    names = [f"part-{number:02d}.txt" for number in (9, 10, 11)]
    for name in names:
        (server.folder / name).write_text(name)
    origins = [origin(server, "part-{09..11}.txt")]
    sources.download(dict.fromkeys(names), origins, tmp_path / "files", 0)
    assert server.requests == [f"/{name}" for name in names]


def test_a_dropped_connection_resumes_without_using_a_retry(server, files, tmp_path):
    server.drop_after, size = 1 << 17, (server.folder / "good.tar").stat().st_size
    checksum = mini.checksum(server.folder / "good.tar")
    sources.download(files, [origin(server, "good.tar", checksum)], tmp_path / "job/files", 0)
    assert (server.sent, len(server.requests)) == (size, -(-size // server.drop_after))
    assert len(server.requests) > 1
    assert [path.name for path in (tmp_path / "job").iterdir()] == ["files"]


def test_a_later_job_keeps_the_shards_but_not_half_of_a_changed_file(server, tmp_path, monkeypatch):
    for name in ("0.bin", "1.bin"):
        (server.folder / name).write_bytes(b"a" * 100_000)
    arguments = (
        {"0.bin": None, "1.bin": None},
        [origin(server, "{0..1}.bin")],
        tmp_path / "files",
        0,
    )
    chunks = requests.Response.iter_content

    def interrupted(response, size):
        for chunk in chunks(response, size):
            yield chunk
            if len(server.requests) == 2:
                raise KeyboardInterrupt

    monkeypatch.setattr(requests.Response, "iter_content", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sources.download(*arguments)
    (server.folder / "1.bin").write_bytes(b"b" * 100_000)
    sources.download(*arguments)
    assert server.requests == ["/0.bin", "/1.bin", "/1.bin"]
    assert server.headers[-1]["Range"] == "bytes=65536-"
    assert (tmp_path / "files/1.bin").read_bytes() == b"b" * 100_000


def test_the_hub_s_endpoint_and_token_serve_its_files_alone(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"{server.url}/hub/")
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    for name in ("hub/datasets/a/b/resolve/main/one.txt", "two.txt"):
        mini.put(server.folder / name, b"content")
    urls = "https://huggingface.co/datasets/a/b/resolve/main/one.txt", f"{server.url}/two.txt"
    origins = [OriginConfig(downloads=dict.fromkeys(urls))]
    sources.download({"one.txt": None, "two.txt": None}, origins, tmp_path / "files", 0)
    tokens = [
        {k.lower(): v for k, v in sent.items()}.get("authorization") for sent in server.headers
    ]
    assert (set(tokens[:-1]), tokens[-1]) == ({"Bearer hf_made_up"}, None)


def test_a_repository_is_fetched_at_its_pinned_revision(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "huggingface_hub.HfApi.snapshot_download", lambda *_, **named: asked.append(named)
    )
    with pytest.raises(ValueError, match="no Arrow"):
        sources.download({}, config().sources["mmlu_redux"].origins, tmp_path / "files", 0)
    assert asked[0]["revision"] == "372ea425445d51e1ba1188c56e5e893f8138621f"


def test_a_local_copy_is_verified(files, tmp_path):
    assert sources.local_copy("original", files, [tmp_path]) == tmp_path / "original"
    assert sources.local_copy("other", files, [tmp_path]) is None
    with pytest.raises(ValueError, match="does not exist"):
        sources.local_copy("original", files, [tmp_path / "misspelt"])
    (tmp_path / "original" / next(iter(files))).write_bytes(b"changed")
    with pytest.raises(ValueError, match="fails its checksum"):
        sources.local_copy("original", files, [tmp_path])


def test_a_copy_of_another_source_never_passes_for_one_without_checksums(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SELGAP_DATA", raising=False)
    mini.cifar100(tmp_path / "data/cifar100")
    names = config().sources["cifar100"].files
    sums = {name: mini.checksum(tmp_path / "data/cifar100" / name) for name in names}
    settings = {"offline": True, "data_folders": [str(tmp_path / "data")]}

    def fetched(source, **overrides):
        graph = Graph(config(settings, overrides), "cpu", Identities(), Contents())
        (job := graph.download(source)).folder.mkdir(parents=True, exist_ok=True)
        return download.run(job)

    known = {"cifar100_copy": {"files": sums}}
    with pytest.raises(ValueError, match="No local copy"):
        fetched("cifar100", sources=known)
    assert fetched("cifar100_copy", sources=known) == {"origin": "a local copy"}
    assert fetched("cifar100") == {"origin": "a local copy"}
