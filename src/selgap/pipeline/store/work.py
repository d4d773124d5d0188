"""What is left to do for a plan, given what is on disk and what the user has forced."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from selgap.pipeline.store.condition import Condition, inspect
from selgap.pipeline.store.job import AnyJob, Output
from selgap.pipeline.store.receipts import AGAIN, LOCK, SPARE


class Work:
    """The disk is read once, so the answers stay the same while jobs run."""

    def __init__(
        self,
        jobs: Mapping[str, AnyJob],
        outputs: Iterable[Output],
        forced: Callable[[AnyJob], bool] = lambda _: False,
    ) -> None:
        self.jobs, self.outputs = jobs, {output.job.address: output for output in outputs}
        self._forced = forced
        self.condition, self.is_done = cache(self._condition), cache(self._is_done)
        self.is_forced, self.left_behind = cache(self._is_forced), cache(self._left_behind)

    def inputs(self, job: AnyJob) -> list[AnyJob]:
        return [self.jobs[address] for address in job.inputs.values()]

    def needed(self, targets: Iterable[AnyJob]) -> list[AnyJob]:
        """The jobs that would run. A deleted or damaged one is among them only if one reads it."""
        reached: dict[AnyJob, None] = {}
        todo = [job for job in targets if not self.is_done(job) or self.is_forced(job)]
        while todo:
            if (job := todo.pop()) not in reached:
                reached[job] = None
                todo += self.unmet(job)
        return list(reached)

    def behind(self, targets: Iterable[AnyJob]) -> list[AnyJob]:
        """The targets, and every job that they rest on."""
        reached: dict[AnyJob, None] = {}
        todo = list(targets)
        while todo:
            if (job := todo.pop()) not in reached:
                reached[job] = None
                todo += self.inputs(job)
        return list(reached)

    def unmet(self, job: AnyJob) -> list[AnyJob]:
        """The inputs that must run before it can."""
        return [
            source
            for source in self.inputs(job)
            if not self.is_done(source)
            or self.is_forced(source)
            or self.condition(source).lacks & set(job.hints.reads)
        ]

    def _condition(self, job: AnyJob) -> Condition:
        return inspect(job.folder, job.hints.path)

    def _is_done(self, job: AnyJob) -> bool:
        if output := self.outputs.get(job.address):
            return all(Path(path).exists() for path in (*output.files, output.stamp))
        return self.condition(job).is_whole

    def _is_forced(self, job: AnyJob) -> bool:
        """As in Snakemake, forcing a job forces all that follows from it."""
        return self._forced(job) or any(map(self.is_forced, self.inputs(job))) or self._is_owed(job)

    def _is_owed(self, job: AnyJob) -> bool:
        """Whether a forced run was interrupted after one of its inputs had started over."""
        if not (mark := job.folder / AGAIN).exists():
            return False
        return any(
            spare.stat().st_mtime_ns > mark.stat().st_mtime_ns
            if (spare := source.folder / SPARE).exists()
            else (source.folder / LOCK).exists() and not self.condition(source).receipt
            for source in self.inputs(job)
        )

    def _left_behind(self, job: AnyJob) -> AnyJob | None:
        """A costly job that running this one would repeat, though it has finished elsewhere."""
        if self.is_done(job) and not self.is_forced(job):
            return None
        for source in self.unmet(job):
            condition = self.condition(source)
            imported = condition.elsewhere or "features" in condition.lacks
            if imported and source.traits.is_costly and not self.is_forced(source):
                return source
            if earlier := self.left_behind(source):
                return earlier
        return None
