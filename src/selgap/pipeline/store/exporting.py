"""A preset's runs as one zip archive: their files, and a manifest with receipts and checksums."""

import hashlib
import io
import zipfile
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import BinaryIO

from selgap.errors import InputError
from selgap.files import atomic, to_json
from selgap.pipeline.config.traits import Level
from selgap.pipeline.store import receipts
from selgap.pipeline.store.identities import Aliases
from selgap.pipeline.store.job import AnyJob
from selgap.pipeline.store.receipts import EARLIER_SECONDS, Receipt
from selgap.pipeline.store.work import Work

Lighten = Callable[[Path], BinaryIO | None]
MANIFEST = "bundle.json"
_CHECKPOINT = "checkpoint.pt"
_FEATURES = "features.npy"


@dataclass(frozen=True)
class BundledJob:
    """Without `files` it is only a record of the job. Without a `receipt` it is unfinished."""

    receipt: Receipt | None
    files: dict[str, tuple[int, str]] | None


@dataclass(frozen=True)
class Manifest:
    """`options` are the `--config` and `--configfile` that the preset was planned with."""

    preset: str
    level: Level
    options: str
    aliases: Aliases
    jobs: dict[str, BundledJob]


def export(
    work: Work,
    manifest: Manifest,
    path: Path,
    progress: Callable[[list[AnyJob]], Iterable[AnyJob]] = iter,
    only: Collection[AnyJob] | None = None,
    lighten: Lighten | None = None,
) -> Manifest:
    """Write the archive, and return the `manifest` with its jobs filled in.

    With `only`, every other job is recorded without its files. `lighten` gives what to store of
    a file of predictions. Below the level `all`, the default is the file without its features.
    """
    if manifest.level != "all":
        lighten = lighten or _without_features
    shown = {source for output in work.outputs.values() for source in work.inputs(output.job)}
    jobs = {}
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w", compresslevel=1) as archive:
        for job in progress([job for job in work.jobs.values() if job.folder.is_dir()]):
            condition = work.condition(job)
            wanted = not job.traits.is_fetched and (job in shown or _is_within(job, manifest.level))
            wanted = wanted and (only is None or job in only)
            if condition.receipt and not (wanted and condition.is_whole):
                jobs[job.address] = BundledJob(condition.receipt, None)
            elif condition.receipt:
                jobs[job.address] = _finished(archive, job, condition.receipt, lighten)
            elif manifest.level == "all" and (job.folder / _CHECKPOINT).exists():
                jobs[job.address] = _unfinished(archive, job)
        if not any(job.files for job in jobs.values()):
            raise InputError(
                f"No job of `{manifest.preset}` has {manifest.level} to export yet. Give the same "
                "--config and --configfile as the run, or another --level."
            )
        manifest = replace(manifest, jobs=jobs)
        archive.writestr(MANIFEST, to_json("bundle", asdict(manifest)), zipfile.ZIP_DEFLATED)
    return manifest


def _is_within(job: AnyJob, level: Level) -> bool:
    if level == "all" or job.traits.exported_at == "results":
        return True
    # Predictions at snapshots serve only the loss predictor, which needs their features.
    return level == "predictions" and (
        (job.traits.exported_at == "predictions" and "snapshots" not in job.hints.reads)
        or (job.folder / "annotations.npz").exists()
    )


def _finished(
    archive: zipfile.ZipFile, job: AnyJob, receipt: Receipt, lighten: Lighten | None
) -> BundledJob:
    files = {}
    for name in receipts.products(job.folder):
        path, expected = job.folder / name, (receipt.files or {}).get(name)
        if receipt.files is not None and not expected:
            continue  # the user put it there
        is_rows = job.stage == "predict" and path.suffix == ".npz"
        if lighten and is_rows and (lighter := lighten(path)):
            files[name] = _add(archive, lighter, path)
            receipt = replace(receipt, without_features=True)
            continue
        with path.open("rb") as file:
            files[name] = _add(archive, file, path)
        if expected and tuple(expected) != files[name]:
            raise InputError(f"{path} is damaged. Delete its folder and run again.")
    # A receipt of version 1 lists no files, which marks a study as begun under the first release.
    return BundledJob(replace(receipt, files=receipt.files and files), files)


def _unfinished(archive: zipfile.ZipFile, job: AnyJob) -> BundledJob:
    # The checkpoint is opened first: a running job writes the other files before the checkpoint.
    with (job.folder / _CHECKPOINT).open("rb") as checkpoint:
        files = {_CHECKPOINT: _add(archive, checkpoint, job.folder / _CHECKPOINT)}
    for name in (*receipts.products(job.folder), EARLIER_SECONDS):
        if name not in files and (path := job.folder / name).exists():
            with path.open("rb") as file:
                files[name] = _add(archive, file, path)
    return BundledJob(None, files)


def _without_features(path: Path) -> BinaryIO | None:
    """They are most of a file of predictions."""
    lighter = io.BytesIO()
    try:
        with zipfile.ZipFile(path) as whole, zipfile.ZipFile(lighter, "w") as part:
            if _FEATURES not in whole.namelist():
                return None
            for member in whole.infolist():
                if member.filename != _FEATURES:
                    part.writestr(member, whole.read(member))
    except zipfile.BadZipFile:
        raise InputError(f"{path} is damaged. Delete its folder and run again.") from None
    lighter.seek(0)
    return lighter


def _add(archive: zipfile.ZipFile, source: BinaryIO, path: Path) -> tuple[int, str]:
    # Weights hardly compress, and trying takes far longer than copying them.
    is_dense = path.suffix in (".safetensors", ".pt")
    archive.compression = zipfile.ZIP_STORED if is_dense else zipfile.ZIP_DEFLATED
    digest = hashlib.sha256()
    with archive.open(path.as_posix(), "w", force_zip64=True) as member:
        while block := source.read(1 << 20):
            digest.update(block)
            member.write(block)
    return source.tell(), digest.hexdigest()
