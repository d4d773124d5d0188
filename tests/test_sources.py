import io
import tarfile

import pytest

from selgap.data import sources

import miniatures as mini

UNPACK = "selgap.data.archives:unpack"


def origin(server, name, checksum=None):
    return {"downloads": {f"{server.url}/{name}": checksum}, "unpack": UNPACK}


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
    assert not list((tmp_path / "job").iterdir())


def test_a_dead_first_origin_falls_to_the_next(server, files, tmp_path):
    origins = [origin(server, "gone.tar.gz"), origin(server, "good.tar.gz")]
    assert sources.download(files, origins, tmp_path / "files", 0) == [f"{server.url}/good.tar.gz"]
    assert [path.name for path in (tmp_path / "files").iterdir()] == ["cifar-10-batches-bin"]


def test_an_outage_is_retried(server, files, tmp_path):
    server.outages = 1
    sources.download(files, [origin(server, "good.tar")], tmp_path / "files", retries=1)
    assert server.requests == ["/good.tar"] * 2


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


def test_a_local_copy_is_verified(files, tmp_path):
    assert sources.local_copy("original", files, [tmp_path]) == tmp_path / "original"
    assert sources.local_copy("other", files, [tmp_path]) is None
    with pytest.raises(ValueError, match="does not exist"):
        sources.local_copy("original", files, [tmp_path / "misspelt"])
    (tmp_path / "original" / next(iter(files))).write_bytes(b"changed")
    with pytest.raises(ValueError, match="fails its checksum"):
        sources.local_copy("original", files, [tmp_path])
