"""The finished runs that `selgap keep` could make current again."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from selgap.pipeline.store import receipts
from selgap.pipeline.store.job import AnyJob
from selgap.pipeline.store.receipts import Receipt


@dataclass(frozen=True)
class EarlierCode:
    """One earlier form of a definition, and the jobs that ran it, by address and oldest first."""

    identity: str
    runs: dict[str, Receipt]


def earlier_code(jobs: Iterable[AnyJob]) -> dict[str, list[EarlierCode]]:
    """For each definition whose edit leaves runs behind, its earlier forms, oldest first."""
    planned = {job.address: job for job in jobs}
    present = {name: identity for job in planned.values() for name, identity in job.code.items()}
    finished = receipts.everywhere()
    waiting = {(job.stage, job.name) for address, job in planned.items() if address not in finished}
    history: dict[str, dict[str, dict[str, Receipt]]] = defaultdict(lambda: defaultdict(dict))
    for address, receipt in sorted(finished.items(), key=lambda pair: pair[1].finished):
        for name in present.keys() & receipt.code.keys():
            history[name][receipt.code[name]][address] = receipt
    changed = {}
    for name, forms in sorted(history.items()):
        has_run = forms.pop(present[name], None)
        runs = {(run.stage, run.name) for form in forms.values() for run in form.values()}
        if forms and (not has_run or runs & waiting):
            changed[name] = [EarlierCode(identity, runs) for identity, runs in forms.items()]
    return changed
