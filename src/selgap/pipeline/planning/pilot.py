"""The jobs that a pilot tries: all that fetch or prepare, and one of every other kind."""

from collections.abc import Hashable, Iterator, Mapping

from selgap.pipeline.store.job import AnyJob


def trials(jobs: Mapping[str, AnyJob]) -> list[AnyJob]:
    """The first job with each pair of data and model, and the first with each definition."""
    seen: set[Hashable] = set()
    chosen = []
    for job in jobs.values():
        if job.traits.is_costly or job.traits.is_tried:
            if (traits := set(_traits(job))) <= seen:
                continue
            seen |= traits
        elif not job.traits.is_data or job.numbered_inputs("judge"):  # a judge must read every row
            continue
        chosen.append(job)
    return chosen


def _traits(job: AnyJob) -> Iterator[Hashable]:
    rows = job.hints.dataset, job.inputs.get("data"), getattr(job.settings, "split", None)
    yield job.stage, job.hints.model, *rows
    yield job.stage, "adapter" in job.inputs
    yield from ((job.stage, definition) for definition in job.code)
