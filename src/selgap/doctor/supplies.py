"""Whether the datasets and pretrained weights can be had, and whether there is room for them."""

import shutil
from pathlib import Path

from rich.filesize import decimal

from selgap.data import sources
from selgap.data.fetching import brief, opened
from selgap.doctor.check import Check
from selgap.errors import InputError
from selgap.planning.settings import Download, FetchWeights
from selgap.store.job import Job

_TIMEOUT = 8
_HUB = "https://huggingface.co"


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
        listing = f"{_HUB}/api/datasets/{origin.repository}/revision/{origin.revision}"
        url = next((url for url, _ in sources.expand(origin.downloads)), listing)
        if not (problem := _refusal(url)):
            return Check(subject, "ok", f"It can be downloaded, starting with {url}.")
        problems.append(problem[1])
    return Check(subject, "failed", f"No origin answers ({'; '.join(problems)}).", by_hand)


def weights(job: Job[FetchWeights]) -> Check:
    subject, settings = f"weights {job.name}", job.settings
    otherwise = "give the model's `weights` a local `path`, or leave it out with `exclude`"
    if job.hints.path:
        return Check(subject, "ok", f"They are present in {job.hints.path}.")
    if job.hints.offline:
        return Check(subject, "failed", "`offline` is set.", f"Unset it, or {otherwise}.")
    url = f"{_HUB}/{settings.huggingface}/resolve/{settings.revision}/config.json"
    if settings.torchvision:
        from torchvision.models import get_model_weights

        architecture, _, variant = settings.torchvision.partition(".")
        try:
            url = get_model_weights(architecture)[variant or "DEFAULT"].url
        except (KeyError, ValueError):
            return Check(subject, "failed", "torchvision has no such weights.", "Check the name.")
    if not (problem := _refusal(url)):
        return Check(subject, "ok", "They can be downloaded.")
    if problem[0] in (401, 403):
        remedy = (
            f"Accept the terms at {_HUB}/{settings.huggingface} and set HF_TOKEN, or {otherwise}."
        )
        return Check(subject, "failed", "They are gated, or there is no such model.", remedy)
    return Check(subject, "failed", problem[1], f"Check the name and the network, or {otherwise}.")


def disk(needed: float) -> Check:
    free = shutil.disk_usage("runs" if Path("runs").exists() else ".").free
    finding = f"The run needs about {decimal(int(needed))}, and {decimal(free)} is free."
    if needed <= free:
        return Check("disk", "ok", f"{finding} A quota may allow less.")
    remedy = "Make `runs` a link to a larger disk, or choose a smaller preset. See `selgap status`."
    return Check("disk", "failed", finding, remedy)


def _refusal(url: str) -> tuple[int | None, str] | None:
    """The status and the words with which its first byte is refused."""
    try:
        with opened(url, {"Range": "bytes=0-0"}, _TIMEOUT) as response:
            status = response.status_code
            return None if response.ok else (status, f"{url}: {status} {response.reason}")
    except OSError as error:
        return None, f"{url}: {brief(error)}"
