"""Unpacking downloads into a source's folder."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path


def unpack(downloads: list[Path], folder: Path) -> None:
    """Extract tar archives, and keep other files as they are."""
    for path in downloads:
        if path.name.endswith((".tar", ".tar.gz", ".tgz")):
            _extract(path, folder)
        else:
            shutil.copyfile(path, folder / path.name)


def unpack_camelyon17(downloads: list[Path], folder: Path) -> None:
    """The official archive has neither a name nor a top folder."""
    _extract(downloads[0], folder / "camelyon17_v1.0")


def _extract(archive: Path, folder: Path) -> None:
    if not hasattr(tarfile, "data_filter"):
        raise ValueError("Unpacking safely needs Python 3.11.4 or later.")
    try:
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
            # tarfile takes a cut between members for the end, and skips gzip's own checksum.
            assert tar.fileobj is not None
            if not tar.fileobj.read(512):
                raise EOFError("it has no end marker")
            while tar.fileobj.read(1 << 20):
                pass
    except tarfile.FilterError as error:
        raise ValueError(f"{archive.name} is unsafe, and was refused: {error}") from error
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        cause = " ".join(str(error).split())
        raise ValueError(f"{archive.name} is truncated or damaged: {cause}") from error


def unpack_arc(downloads: list[Path], folder: Path) -> None:
    """Only the questions: nearly all of the archive is a text corpus."""
    try:
        with zipfile.ZipFile(downloads[0]) as archive:
            archive.extractall(folder, [n for n in archive.namelist() if n.endswith(".jsonl")])
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{downloads[0].name} is truncated or damaged: {error}") from error
