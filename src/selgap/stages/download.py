"""Make `files/` hold a source: a link to a local copy, or a download."""

from pathlib import Path

from selgap.errors import InputError
from selgap.files import Json
from selgap.pipeline.downloads import sources
from selgap.pipeline.planning.settings import Download
from selgap.pipeline.store.contents import Contents, remember
from selgap.pipeline.store.job import Job


def run(job: Job[Download]) -> Json:
    target, hints = job.folder / "files", job.hints
    if hints.path:
        return sources.link(target, Path(hints.path))
    files = job.settings.files
    if copy := sources.local_copy(hints.subfolder, files, list(hints.folders), hints.lookalikes):
        facts = sources.link(target, copy)
        if not all(files.values()):
            remember(job.folder, files, contents := Contents())
            contents.save()
        return facts
    if target.is_symlink():
        target.unlink()
    try:
        if hints.offline:
            raise InputError("No local copy was found, and `offline` is set.")
        return {"origin": sources.download(files, hints.origins, target, hints.retries)}
    except ValueError as error:
        raise InputError(f"{error} {sources.by_hand(job.name, hints.subfolder, files)}") from error
