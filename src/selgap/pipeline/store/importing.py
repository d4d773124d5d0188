"""Merging exported archives into `runs/`. All are checked before anything is written."""

import hashlib
import lzma
import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from selgap.errors import InputError
from selgap.files import atomic, from_json, write_text
from selgap.pipeline.store import receipts
from selgap.pipeline.store.cleaning import ADDRESS, is_linked
from selgap.pipeline.store.condition import inspect
from selgap.pipeline.store.exporting import MANIFEST, BundledJob, Manifest
from selgap.pipeline.store.identities import Identities
from selgap.pipeline.store.job import key_of
from selgap.pipeline.store.receipts import EARLIER_SECONDS, ELSEWHERE, LOCK, RECEIPT, SPARE

Outcome = Literal["finished", "unfinished", "recorded", "already here", "running here"]
Progress = Callable[[list[str]], Iterable[str]]
_MOST_MANIFEST_BYTES = 1 << 28
_BAD_STREAM = (zlib.error, lzma.LZMAError, OSError, EOFError)  # bzip2 raises OSError
_DAMAGE = (*_BAD_STREAM, zipfile.BadZipFile, KeyError, NotImplementedError, RuntimeError)


def verify(path: Path, progress: Progress = iter) -> Manifest:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo(MANIFEST).file_size > _MOST_MANIFEST_BYTES:
                raise zipfile.BadZipFile("its list of contents is far too long")
            content = from_json("bundle", archive.read(MANIFEST).decode(errors="replace"), path)
            manifest = TypeAdapter(Manifest).validate_python(content)
            _check_room(path, sum(member.file_size for member in archive.infolist()))
            for address in progress(list(manifest.jobs)):
                _verify_job(archive, address, manifest.jobs[address])
    except PermissionError:
        raise
    except (*_DAMAGE, ValidationError) as error:
        cause = "its list of contents is not valid" if isinstance(error, ValidationError) else error
        raise InputError(
            f"{path} is damaged, or is not from `selgap export` ({cause}). Nothing was imported. "
            "Copy or export it again."
        ) from None
    return manifest


def merge(path: Path, manifest: Manifest, progress: Progress = iter) -> Counter[Outcome]:
    identities, finished = Identities(), receipts.everywhere().values()
    for definition, pairs in manifest.aliases.items():
        # What was declared equal there must not hide what has run or been declared here.
        taken = {receipt.code.get(definition) for receipt in finished}
        taken |= set(identities.aliases.get(definition, {}))
        if fresh := {later: earlier for later, earlier in pairs.items() if later not in taken}:
            identities.merge({definition: fresh})
    identities.save()
    outcomes: Counter[Outcome] = Counter()
    with zipfile.ZipFile(path) as archive:
        for address in progress(list(manifest.jobs)):
            Path(address).mkdir(parents=True, exist_ok=True)
            try:
                with FileLock(Path(address, LOCK), timeout=0):
                    outcomes[_merge_job(archive, Path(address), manifest.jobs[address])] += 1
            except Timeout:
                outcomes["running here"] += 1
    return outcomes


def _check_room(path: Path, size: int) -> None:
    free = shutil.disk_usage("runs" if Path("runs").exists() else ".").free
    if size > free:
        raise InputError(
            f"{path} unpacks to {size / 1e9:.3g} GB, and {free / 1e9:.3g} GB are free. Free some "
            "space, or export at a lower --level."
        )


def _verify_job(archive: zipfile.ZipFile, address: str, job: BundledJob) -> None:
    if not ADDRESS.fullmatch(address):
        raise zipfile.BadZipFile(f"{address!r} is no job's folder")
    if is_linked(Path(address)):
        raise InputError(f"{address} lies behind a symbolic link, which import does not follow.")
    if own := job.receipt:
        key = key_of(own.stage, own.settings, own.code, own.inputs)
        if address != f"runs/{own.stage}/{own.name}-{key}":
            raise zipfile.BadZipFile(f"{address} has another job's receipt")
    for name, expected in (job.files or {}).items():
        hidden = any(part[:1] in ("", ".") for part in name.replace("\\", "/").split("/"))
        if name != EARLIER_SECONDS and (
            hidden or PureWindowsPath(name).anchor or name in (RECEIPT, ELSEWHERE)
        ):
            raise zipfile.BadZipFile(f"{name!r} is no file of a job")
        with archive.open(f"{address}/{name}") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            if (file.tell(), digest) != expected:
                raise zipfile.BadZipFile(f"{address}/{name} fails its checksum")


def _merge_job(archive: zipfile.ZipFile, folder: Path, job: BundledJob) -> Outcome:
    here, receipt = inspect(folder), job.receipt
    if receipt and "contents" in receipt.settings:  # its files are a user's, and may not be here
        receipt = replace(receipt, facts=receipt.facts | {"imported": True})
    if job.files is None:
        if receipt is None or here.receipt:
            return "already here"
        receipt.save(folder, ELSEWHERE)
        pinned = folder.with_name(f"{folder.name}.commit")
        if receipt.settings.get("huggingface") and not pinned.exists():
            write_text(pinned, str(receipt.facts.get("revision", "main")))
        return "recorded"
    if receipt is None and (here.is_whole or any(receipts.products(folder))):
        return "already here"
    if receipt and here.receipt and here.is_whole:
        # The one exception: the very same run, with the features that an earlier import left out.
        same = (here.receipt.finished, here.receipt.seconds) == (receipt.finished, receipt.seconds)
        if not (same and here.receipt.without_features and not receipt.without_features):
            return "already here"
    receipts.empty(folder)
    # A checkpoint comes last, since it vouches for the files that were written before it.
    for name in sorted(job.files, key=lambda name: name.endswith(".pt")):
        source = archive.open(f"{folder.as_posix()}/{name}")
        with source, atomic(folder / name) as scratch, scratch.open("wb") as file:
            shutil.copyfileobj(source, file)
    if receipt:
        receipt.save(folder, SPARE, RECEIPT)
    return "finished" if receipt else "unfinished"
