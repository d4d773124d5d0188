"""Make `files/` hold a source: a link to a local copy, or a download."""

from pathlib import Path
from typing import Any

from selgap.data import sources
from selgap.study.job import Job


def run(job: Job) -> dict[str, Any]:
    target, hints = job.folder / "files", job.hints
    if "path" in hints:
        return sources.link(target, Path(hints["path"]))
    files = job.settings["files"]
    if copy := sources.local_copy(hints["subfolder"], files, hints["folders"]):
        return sources.link(target, copy)
    if target.is_symlink():
        target.unlink()
    try:
        if hints["offline"]:
            raise ValueError("No local copy was found, and `offline` is set.")
        return {"origin": sources.download(files, hints["origins"], target, hints["retries"])}
    except ValueError as error:
        raise ValueError(
            f"{error} Put {next(iter(files))} and the rest of `sources.{job.name}.files` into "
            f"DIR/{hints['subfolder']}/ and set SELGAP_DATA=DIR, or leave this source out with "
            f"`--config exclude=[{job.name}]`."
        ) from error
