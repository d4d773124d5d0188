"""The plans as Snakemake's graph: each job's inputs, and which finished jobs run again."""

import sys
from collections.abc import Iterable
from functools import cache

from selgap.errors import InputError
from selgap.pipeline.config.schema import Config
from selgap.pipeline.internals import Workflow
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.store import receipts
from selgap.pipeline.store.contents import Contents
from selgap.pipeline.store.explanations import explain, faults, left_behind
from selgap.pipeline.store.identities import Identities
from selgap.pipeline.store.job import AnyJob, Output
from selgap.pipeline.store.receipts import AGAIN, RECEIPT, SPARE
from selgap.pipeline.store.work import Work


class Dag:
    """Nothing here writes in a dry run, or on a cluster's node."""

    def __init__(self, config: Config, workflow: Workflow) -> None:
        self.config, self._workflow = config, workflow
        self._identities, self._contents = Identities(), Contents()
        self._plans: dict[str, Plan] = {}
        self._jobs: dict[str, AnyJob] = {}
        self._needed: set[AnyJob] = set()
        self._work = Work(self._jobs, [], self._was_forced)
        self._forced, self.target = cache(workflow.forced), cache(self._target)

    def plan(self, preset: str) -> Plan:
        if preset not in self._plans:
            plan = self._plans[preset] = Plan(self.config, preset, self._identities, self._contents)
            self._jobs |= plan.jobs | self._jobs
            self._work.outputs |= {output.job.address: output for output in plan.outputs.values()}
            if self._workflow.may_write:
                self._identities.save()
                self._contents.save()
        return self._plans[preset]

    def job(self, address: str) -> AnyJob:
        presets = iter([self.config.preset, *self.config.presets])
        while address not in self._jobs:
            if (preset := next(presets, None)) is None:
                raise InputError(f"The config or code no longer means {address}. Run again.")
            self.plan(preset)
        return self._jobs[address]

    def inputs(self, job: AnyJob) -> dict[str, str]:
        """Each input's receipt, by name.

        A finished job names no input that is gone or about to be mended. Snakemake would take
        making that again for a reason to repeat the job.
        """
        work, job = self._work, self._jobs[job.address]
        if self._workflow.is_main_process:
            self._request([job])
            names = [
                name
                for name, source in zip(job.inputs, work.inputs(job), strict=True)
                if job in self._needed or (work.is_done(source) and source not in self._needed)
            ]
        else:
            names = [] if (job.folder / RECEIPT).exists() else list(job.inputs)
        return {name: f"{job.inputs[name]}/{RECEIPT}" for name in names}

    def as_invoked(self, job: AnyJob) -> AnyJob:
        """Where several presets share the job, it discards only what none of them needs."""
        shared = [
            plan.jobs[job.address] for plan in self._plans.values() if job.address in plan.jobs
        ]
        return min(shared, key=lambda own: len(own.hints.discards))

    def will_run(self, job: AnyJob) -> bool:
        return self._jobs[job.address] in self._needed

    def start(self) -> None:
        """Tell the finished jobs that are to start over. Any other only restores its receipt."""
        for output in self._workflow.scheduled_outputs():
            address = output.removesuffix(f"/{RECEIPT}")
            if (job := self._jobs.get(address)) and job.folder.is_dir():
                damaged = job in self._needed and receipts.read(job.folder, RECEIPT, SPARE)
                condition = self._work.condition(job)
                is_faulty = damaged and (condition.fault or condition.lacks)
                if self._work.is_forced(job) or is_faulty:
                    (job.folder / AGAIN).touch()
                else:
                    (job.folder / AGAIN).unlink(missing_ok=True)

    def _target(self, preset: str, name: str | None) -> list[str]:
        """The files of a whole preset, or of one figure or table, as far as they can be made."""
        outputs = self.plan(preset).target(name)
        if self._workflow.is_main_process:
            outputs = self._within_reach(outputs, whole_preset=name is None)
            jobs = [self._jobs[output.job.address] for output in outputs]
            self._request(jobs)
            behind = [job for job in self._work.behind(jobs) if job not in self._needed]
            _say(faults(self._work, behind))
            for job in behind if self._workflow.may_write else ():
                _mend_receipt(job)
                (job.folder / AGAIN).unlink(missing_ok=True)  # of a forced run that was cancelled
        return [path for output in outputs for path in (*output.files, output.stamp)]

    def _within_reach(self, outputs: list[Output], whole_preset: bool) -> list[Output]:
        """Those that would repeat no costly job whose files an import left behind."""
        jobs = [self._jobs[output.job.address] for output in outputs]
        if self.config.remake_imported or not (message := left_behind(self._work, jobs)):
            return outputs
        if not whole_preset:
            raise InputError(message)
        _say([message])
        return [
            output
            for output, job in zip(outputs, jobs, strict=True)
            if job.stage != "report" and not self._work.left_behind(job)
        ]

    def _request(self, targets: list[AnyJob]) -> None:
        fresh = [job for job in targets if job not in self._needed]
        jobs = [job for job in self._work.needed(fresh) if job not in self._needed]
        self._needed.update(jobs)
        _say(explain(self._work, jobs))
        for job in jobs:
            if (job.folder / RECEIPT).exists():  # Snakemake would take it for finished
                if self._workflow.may_write and self._workflow.skips_hooks:
                    raise InputError("A finished job cannot run again with --no-hooks. Remove it.")
                self._workflow.force(f"{job.address}/{RECEIPT}")

    def _was_forced(self, job: AnyJob) -> bool:
        """As the user gave it. Later, the graph also forces damaged and incomplete jobs."""
        rules, files = self._forced()
        output = self._work.outputs.get(job.address)
        own = output.files if output else [f"{job.address}/{RECEIPT}"]
        return job.stage in rules or not files.isdisjoint(own)


def _mend_receipt(job: AnyJob) -> None:
    folder = job.folder
    damaged = (folder / RECEIPT).exists() and not receipts.read(folder, RECEIPT)
    if damaged and (spare := receipts.read(folder, SPARE)):
        spare.save(folder, RECEIPT)


def _say(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"selgap: {message}", file=sys.stderr)
