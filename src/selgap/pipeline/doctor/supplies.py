"""Whether the datasets and pretrained weights can be had, and whether there is room for them."""

import shutil
from pathlib import Path

from rich.filesize import decimal

from selgap.errors import InputError
from selgap.pipeline.doctor.check import Check
from selgap.pipeline.downloads import hub, sources
from selgap.pipeline.downloads.fetching import brief, opened
from selgap.pipeline.downloads.weights import OTHERWISE, in_cache, revision_of
from selgap.pipeline.planning.settings import Download, FetchWeights
from selgap.pipeline.store.job import Job

_TIMEOUT = 8


def dataset(job: Job[Download]) -> Check:
    subject, hints, files = f"dataset {job.name}", job.hints, job.settings.files
    if hints.path:
        return Check(subject, "ok", f"It is present in {hints.path}.")
    by_hand = sources.by_hand(job.name, hints.subfolder, files)
    try:
        if copy := sources.local_copy(
            hints.subfolder, files, list(hints.folders), hints.lookalikes
        ):
            return Check(subject, "ok", f"It is present in {copy}.")
    except InputError as error:
        return Check(subject, "failed", str(error), by_hand)
    if hints.offline:
        return Check(subject, "failed", "There is no local copy, and `offline` is set.", by_hand)
    problems = []
    for origin in hints.origins:
        first = next((url for url, _ in sources.expand(origin.downloads)), origin.repository)
        try:
            if origin.downloads:
                _reach(str(first))
            else:
                hub.commit_of(str(first), origin.revision, "dataset")
            return Check(subject, "ok", f"It can be downloaded, starting with {first}.")
        except OSError as error:
            problems.append(str(error))
    return Check(subject, "failed", f"No origin answers ({'; '.join(problems)}).", by_hand)


def weights(job: Job[FetchWeights]) -> Check:
    subject, settings = f"weights {job.name}", job.settings
    if present := job.hints.path or in_cache(job):
        return Check(subject, "ok", f"They are present in {present}.")
    if job.hints.offline:
        finding = "`offline` is set, and they are not in HF_HOME."
        return Check(subject, "failed", finding, f"Unset it. {OTHERWISE}")
    try:
        if settings.torchvision:
            from torchvision.models import get_model_weights

            architecture, _, variant = settings.torchvision.partition(".")
            _reach(get_model_weights(architecture)[variant or "DEFAULT"].url)
        else:
            hub.check_model(str(settings.huggingface), revision_of(job))
    except (KeyError, ValueError):
        return Check(subject, "failed", "torchvision has no such weights.", "Check the name.")
    except OSError as error:
        return Check(subject, "failed", str(error), OTHERWISE)
    return Check(subject, "ok", "They can be downloaded.")


def disk(needed: float) -> Check:
    free = shutil.disk_usage("runs" if Path("runs").exists() else ".").free
    finding = f"The run needs about {decimal(int(needed))}, and {decimal(free)} is free."
    if needed <= free:
        return Check("disk", "ok", f"{finding} A quota may allow less.")
    remedy = "Make `runs` a link to a larger disk, or choose a smaller preset. See `selgap status`."
    return Check("disk", "failed", finding, remedy)


def _reach(url: str) -> None:
    """Raise if its first byte is refused. CodaLab would refuse a request for that byte alone."""
    if hub.serves(url):
        hub.check_file(url)
        return
    try:
        with opened(url, {}, _TIMEOUT) as response:
            response.raise_for_status()
    except OSError as error:
        raise OSError(f"{url}: {brief(error)}") from error
