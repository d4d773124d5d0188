"""What an audit is asked for, and reading its inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from selgap.auditing import ordering
from selgap.auditing.decisions.kinds import KINDS
from selgap.auditing.decisions.promises import PromiseFlags
from selgap.auditing.requirements import Requirement
from selgap.errors import InputError
from selgap.readers import objections
from selgap.readers.columns import truth, votes
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import Source
from selgap.readers.interpreting import read
from selgap.readers.reading import Reading
from selgap.readers.several import aligned, check_members, ensembled
from selgap.readers.witnesses import applicable, witness

_PROMISES = f"{', '.join(f'--{kind.flag}' for kind in KINDS)} or --review-cost"


@dataclass(frozen=True)
class Request:
    """Each field is the flag of that name."""

    files: Sequence[Source]
    layout: Layout = field(default_factory=Layout)
    promised: PromiseFlags = field(default_factory=PromiseFlags)
    labels: Source = None
    votes: Source = None
    reference: Source = None
    costs: Source = None
    witness: Sequence[Source] = ()
    ensemble: bool = False
    per_group: bool = False
    policy_score: str | None = None
    require: Sequence[Requirement] = ()
    models: str | None = None
    images: bool = False
    set_aside: bool = False

    def __post_init__(self) -> None:
        of_policy = {
            "--policy-score": self.policy_score,
            "--per-group": self.per_group,
            "A requirement on `coverage`": any(own.name == "coverage" for own in self.require),
        }
        for flag, is_given in of_policy.items():
            if is_given and not self.promised:
                raise InputError(f"{flag} needs {_PROMISES}.")
        is_alone = self.ensemble or (len(self.files) < 2 and not self.models)
        if is_alone and any(own.is_relative for own in self.require):
            raise InputError(
                "A requirement on `first` compares the further files with it. Give one."
            )
        if self.ensemble and len(self.files) < 2 and not self.models:
            raise InputError("--ensemble needs two files or more.")
        if self.ensemble and (self.reference is not None or self.layout.score):
            raise InputError(
                "--reference and --score speak of one model. Give them without --ensemble."
            )
        if self.layout.grade and (self.layout.correct or self.layout.label):
            raise InputError("--grade says what is right. Give it without --correct and --label.")
        if self.costs is not None and self.layout.loss:
            raise InputError("Give --costs or --loss, not both.")
        if self.promised.review_cost is not None and self.costs is None and not self.layout.loss:
            raise InputError("--review-cost needs the cost of each error. Give --costs or --loss.")


def _labelled(request: Request, sheets: Sequence[Sheet]) -> Iterator[tuple[Sheet, Source]]:
    """Each with the source of its labels. A further model's file may leave them to the first."""
    if len(sheets) > 1 and not request.models:
        sheets = truth.with_shared_columns(sheets, request.layout)
    first, *others = sheets
    yield first, request.labels
    for sheet in others:
        has_own = truth.has_truth(sheet, applicable(request.layout, sheet))
        yield sheet, first if request.labels is None and not has_own else request.labels


def readings(request: Request, sheets: Sequence[Sheet]) -> tuple[Reading, list[Reading]]:
    """The audited rows, and the models to compare them with, in an order that is not the file's."""
    layout = request.layout
    reading, *others = (read(sheet, layout, labels) for sheet, labels in _labelled(request, sheets))
    others = [aligned(reading, other) for other in others]
    if request.ensemble:
        others = [reading, *others]
        reading = ensembled(others)
        if not layout.trust_reading:
            check_members(others)
    rows = reading.rows
    if request.votes is not None:
        counts, note = votes.read(request.votes, layout, reading.ids, len(rows), reading.classes)
        reading = replace(reading, rows=replace(rows, votes=counts), notes=[*reading.notes, note])
    if reading.rows.votes is not None and not layout.trust_reading:
        objections.check_votes(reading, reading.rows.votes)
    witnesses = [
        witness(reading, own, layout, number) for number, own in enumerate(request.witness, 1)
    ]
    reading = replace(
        reading, witnesses=witnesses, notes=reading.notes + [own.note for own in witnesses]
    )
    if not layout.trust_reading:
        objections.check_witnesses(reading)
    if request.promised.review_cost is not None and layout.loss:  # it is the cost of an error
        reading, *others = (
            replace(own, losses=own.losses * ~own.rows.correct) for own in (reading, *others)
        )
    if request.per_group and not rows.groups:
        raise InputError(f"{reading.name}: --per-group needs a column of groups. Give --group.")
    order = ordering.shuffled(reading, others)
    return ordering.with_clusters(reading.take(order), layout), [own.take(order) for own in others]
