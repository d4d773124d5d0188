"""Telling the user why costly jobs will run again, and what is damaged or not here."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from selgap.pipeline.store import ledger, receipts
from selgap.pipeline.store.job import AnyJob, addressed
from selgap.pipeline.store.receipts import RECEIPT, Receipt
from selgap.pipeline.store.work import Work

_MOST_REASONS, _MOST_FAULTS = 4, 5
_PARTS = {"features": "features", "history": "checkpoints", "snapshots": "snapshots"}


def explain(work: Work, jobs: Iterable[AnyJob]) -> list[str]:
    """A paragraph for each cause. Jobs that have never run in any form get none."""
    if not (costly := [job for job in jobs if job.traits.is_costly]):
        return []
    finished, by_name = receipts.everywhere(), defaultdict(list)
    for address, receipt in finished.items():
        if address not in work.jobs:
            by_name[receipt.stage, receipt.name].append(receipt)
    by_cause: dict[str, list[tuple[AnyJob, Receipt]]] = defaultdict(list)
    for job in costly:
        if own := work.condition(job).receipt:
            by_cause[_of_own_run(work, job)].append((job, own))
        elif earlier := by_name[job.stage, job.name]:
            earlier.sort(key=lambda receipt: receipt.finished, reverse=True)
            differences = [(list(_differences(job, r, work.jobs, finished)), r) for r in earlier]
            reasons, nearest = min(differences, key=lambda pair: len(set(pair[0])))
            by_cause[_sentence(list(dict.fromkeys(reasons)))].append((job, nearest))
    return [_paragraph(cause, pairs) for cause, pairs in by_cause.items()]


def faults(work: Work, idle: Iterable[AnyJob]) -> list[str]:
    """The damage in finished jobs that no job is about to read, and those that are reused."""
    idle = list(idle)
    kept = [
        job
        for job in idle
        if job.traits.is_costly and work.is_done(job) and not (job.folder / RECEIPT).exists()
    ]
    damaged = sorted(
        (job.address, fault)
        for job in idle
        if not job.traits.is_fetched  # a data folder may well be detached by now
        and (fault := work.condition(job).fault)
    )
    lines = [f"In {address}, {fault}." for address, fault in damaged[:_MOST_FAULTS]]
    if len(damaged) > _MOST_FAULTS:
        lines.append(f"{len(damaged) - _MOST_FAULTS} more jobs have missing or damaged files.")
    if kept:
        lines.insert(
            0,
            f"{_counted(kept)} had finished, and only the receipts were deleted. The weights and "
            "other files are reused. To start over, add `--forceall`, or delete the folder `runs`.",
        )
    if damaged:
        lines.append(
            "Such a job is made again when something needs it. To do that now, add "
            f"`--forcerun {damaged[0][0]}/{RECEIPT}`. To be rid of it, delete its folder."
        )
    return lines


def left_behind(work: Work, outputs: Iterable[AnyJob]) -> str | None:
    """Which outputs need files that an import did not bring."""
    blocked = {job.name: source for job in outputs if (source := work.left_behind(job))}
    if not blocked:
        return None
    source = next(iter(blocked.values()))
    lacking = "features" if work.condition(source).lacks else "files"
    return (
        f"These need more than was imported, and are left as they are: {', '.join(blocked)}. For "
        f"example, the {lacking} of the {source.stage} job {source.name} are not here. Import an "
        "archive of a higher --level, or compute them here with `--config remake_imported=true`."
    )


def beyond_reach(work: Work, outputs: Iterable[AnyJob]) -> dict[str, str]:
    """By name, the outputs that need a dataset or a model to be run, with those jobs' counts."""
    needs: dict[str, set[AnyJob]] = defaultdict(set)
    for output in outputs:
        for job in work.needed([output]):
            if job.traits.is_costly or job.traits.is_fetched or job.stage == "read":
                needs[output.name].add(job)
    return {name: _counted(jobs) for name, jobs in needs.items()}


def _counted(jobs: Collection[AnyJob]) -> str:
    counts = Counter(job.stage for job in jobs)
    stages = " and ".join(f"{count} {stage}" for stage, count in sorted(counts.items())[::-1])
    return f"{stages} {'jobs' if len(jobs) > 1 else 'job'}"


def duration(seconds: float) -> str:
    for unit, length in (("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.0f} s"


def _paragraph(cause: str, pairs: list[tuple[AnyJob, Receipt]]) -> str:
    jobs = [job for job, _ in pairs]
    hours = sum(receipt.seconds for _, receipt in pairs) / 3600
    spent = f"{hours:.2f} hours" + (f" ({duration(3600 * hours)})" if hours < 1 else "")
    text = (
        f"{_counted(jobs)}, such as {min(job.name for job in jobs)}, will "
        f"run again, because {cause}. That discards {spent} of finished work."
    )
    if "the code of" in cause:
        text += " If the edit cannot change a result, stop and run `selgap keep`."
    return text


def _of_own_run(work: Work, job: AnyJob) -> str:
    condition = work.condition(job)
    if work.is_forced(job):
        return "it was forced"
    if condition.elsewhere:
        return "its files were not imported"
    lacking = " and ".join(_PARTS[part] for part in sorted(condition.lacks))
    return condition.fault or f"its {lacking} are not here"


def _sentence(reasons: list[str]) -> str:
    more = len(reasons) - _MOST_REASONS
    return "; ".join(reasons[:_MOST_REASONS]) + (f"; and {more} more" if more > 0 else "")


def _differences(
    job: AnyJob, earlier: Receipt, jobs: Mapping[str, AnyJob], finished: Mapping[str, Receipt]
) -> Iterator[str]:
    """Those of its inputs count as its own, so that jobs with one cause are named together."""
    now, then = dict(_flat(addressed(job.settings))), dict(_flat(earlier.settings))
    for key in sorted(now.keys() | then.keys()):
        if key == "contents" and now.get(key) != then.get(key):
            yield f"the files of `{job.name}` have changed"
        elif key == "read_again" and now.get(key) != then.get(key):
            yield f"`{job.name}` may hold answers that an earlier release judged or ranked wrongly"
        elif key == "split_again" and now.get(key) != then.get(key):
            yield f"`{job.name}` had copies of a row in several splits, or its folders were misread"
        elif now.get(key) != then.get(key):
            yield f"`{key}` was {then.get(key, 'not set')} and is now {now.get(key, 'not set')}"
    for definition, identity in job.code.items():
        if earlier.code.get(definition, identity) != identity:
            entry = ledger.entries().get(definition)
            if entry and entry.identity == identity and entry.reasons:
                yield f"`{definition}` has a new version ({entry.reasons[-1].rstrip('.')})"
            else:
                yield f"the code of `{definition}` has changed"
    for role in sorted(job.inputs.keys() | earlier.inputs.keys()):
        address, before = job.inputs.get(role), earlier.inputs.get(role)
        if address == before:
            continue
        if (
            address
            and before
            and before in finished
            and finished[before].stage == jobs[address].stage
        ):
            yield from _differences(jobs[address], finished[before], jobs, finished)
        else:
            yield f"its input `{role}` was {before or 'not set'} and is now {address or 'not set'}"


def _flat(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, f"{path}.{key}" if path else str(key))
    else:
        yield path, json.dumps(value)
