"""Unpacking downloads into a source's folder."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from selgap.errors import InputError

PATCHES = "patches/all.zip"


def unpack(downloads: list[Path], folder: Path) -> None:
    """Extract tar archives, and keep other files as they are."""
    for path in downloads:
        if path.name.endswith((".tar", ".tar.gz", ".tgz")):
            with _opened(path) as tar:
                tar.extractall(folder, filter="data")
        else:
            shutil.copyfile(path, folder / path.name)


def unpack_camelyon17(downloads: list[Path], folder: Path) -> None:
    """The official archive has neither a name nor a top folder. Its patches stay in one file."""
    root = folder / "camelyon17_v1.0"
    with _opened(downloads[0]) as tar, packed_patches(root) as patches:
        for member in tar:
            name = PurePosixPath(member.name)
            if name.parts[:1] != ("patches",):
                tar.extract(member, root, filter="data")
            elif member.isfile() and (file := tar.extractfile(member)):
                patches.writestr(str(name), file.read())


def packed_patches(root: Path) -> zipfile.ZipFile:
    """A cluster's file system suffers from 456,000 small files, and often has a quota on them."""
    (root / PATCHES).parent.mkdir(parents=True)
    return zipfile.ZipFile(root / PATCHES, "w")


@contextmanager
def _opened(archive: Path) -> Iterator[tarfile.TarFile]:
    if not hasattr(tarfile, "data_filter"):
        raise InputError("Unpacking safely needs Python 3.11.4 or later.")
    try:
        with tarfile.open(archive) as tar:
            yield tar
            # tarfile takes a cut between members for the end, and skips gzip's own checksum.
            assert tar.fileobj is not None
            if not tar.fileobj.read(512):
                raise EOFError("it has no end marker")
            while tar.fileobj.read(1 << 20):
                pass
    except tarfile.FilterError as error:
        raise InputError(f"{archive.name} is unsafe, and was refused: {error}") from error
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{archive.name} is truncated or damaged: {cause}") from error


def unpack_arc(downloads: list[Path], folder: Path) -> None:
    """Only the questions: nearly all of the archive is a text corpus."""
    try:
        with zipfile.ZipFile(downloads[0]) as archive:
            archive.extractall(folder, [n for n in archive.namelist() if n.endswith(".jsonl")])
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{downloads[0].name} is truncated or damaged: {error}") from error
