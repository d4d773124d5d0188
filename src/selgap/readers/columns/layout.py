"""Which column is what: by the user's flags, else by the usual names."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Literal, NamedTuple

from selgap.readers.columns import names
from selgap.readers.formats.sheet import Sheet

Judge = Literal["exact", "anls", "normalised", "number"]
_MOST_LISTED = 300


@dataclass(frozen=True)
class Layout:
    """What the user says of a file. Each field is the flag of that name."""

    label: str | None = None
    predicted: str | None = None
    confidence: str | None = None
    correct: str | None = None
    id: str | None = None
    columns: str | None = None
    kind: Literal["logits", "probabilities"] | None = None
    label_base: int | None = None
    group: tuple[str, ...] = ()
    score: tuple[str, ...] = ()
    outside: tuple[str, ...] = ()
    loss: str | None = None
    judge: Judge | None = None
    max_gb: float | None = None
    cluster: str | None = None
    grade: str | None = None
    where: tuple[str, ...] = ()


class Family(NamedTuple):
    """Columns of one kind, by class. A column of lists, or a lone one, may name no class."""

    kind: str
    columns: list[str]
    classes: list[str]


class Roles:
    """Hands out the columns of a sheet, each once."""

    def __init__(self, sheet: Sheet, layout: Layout) -> None:
        self.sheet, self.layout, self.used = sheet, layout, set[str]()
        flagged = [layout.label, layout.predicted, layout.confidence, layout.correct, layout.id]
        given = [*flagged, layout.loss, *layout.group, *layout.score]
        self._reserved = {names.plain(name) for name in given if name}

    def named(self, name: str) -> str:
        matches = [n for n in self.sheet.columns if names.plain(n) == names.plain(name)]
        if name not in self.sheet.columns and len(matches) != 1:
            self.sheet.ask(f"there is no column `{name}`. {self.listing()}")
        name = name if name in self.sheet.columns else matches[0]
        self.used.add(name)
        return name

    def find(self, role: str) -> str | None:
        if given := getattr(self.layout, role, None):
            return self.named(given)
        matches = names.candidates(role, self.free())
        if len(matches) > 1:
            doubt = f"`{'` or `'.join(matches)}` could be the {role}."
            if not hasattr(Layout, role):
                self.sheet.fail(f"{doubt} Remove the other.")
            self.sheet.ask(f"{doubt} Name it with --{role}.", *({role: name} for name in matches))
        return self.named(matches[0]) if matches else None

    def groups(self) -> list[str]:
        own = [name for name in self.free() if name.startswith("groups.")]
        usual = self.layout.group or names.candidates("group", self.free()) + own
        return [self.named(name) for name in usual]

    def scores(self) -> list[str]:
        own = [name for name in self.free() if name.startswith("scores.")]
        return [self.named(name) for name in self.layout.score or (own * self.sheet.zero_based)]

    def family(self, *kinds: str) -> Family | None:
        """The columns of the first of these kinds that the sheet has, lone ones last."""
        parsed = {name: parts for name in self.free() if (parts := names.by_class(name))}
        parsed = parsed if self.sheet.has_header else {}
        families = []
        for kind in kinds:
            own = {name: label for name, (its_kind, label) in parsed.items() if its_kind == kind}
            own = _without_summaries(own)
            lists = [name for name in own if not own[name] and self.sheet.holds_lists(name)]
            if chosen := lists[:1] or [name for name in own if own[name]] or list(own)[:1]:
                numbered = {own[name].lstrip("-").isdigit() for name in chosen}
                if len(numbered) > 1 and kind == "logits":  # no sum would reveal a stray column
                    self.sheet.ask(
                        f"some columns of logits are numbered and some are named. List the "
                        f"classes' own with --columns. {self.listing()}"
                    )
                families.append(self._family(kind, chosen, [own[name] for name in chosen]))
        return min(families, key=self.is_lone, default=None)

    def flagged_family(self, patterns: str) -> Family:
        """The columns of `--columns`: names or patterns, separated by commas."""
        chosen = []
        for pattern in map(str.strip, patterns.split(",")):
            matching = [name for name in self.sheet.columns if fnmatchcase(name, pattern)]
            matching = [pattern] if pattern in self.sheet.columns else matching
            chosen += matching or [self.named(pattern)]
        return self.family_of(list(dict.fromkeys(chosen)))

    def family_of(self, columns: list[str]) -> Family:
        if not self.sheet.has_header:
            return Family("scores", columns, [str(place) for place in range(len(columns))])
        parsed = [parts for name in columns if (parts := names.by_class(name))]
        if len(parsed) == len(columns):
            return self._family(parsed[0][0], columns, [label for _, label in parsed])
        cuts = [place + 1 for place, letter in enumerate(columns[0]) if letter in "_.:- "]
        shared = [cut for cut in cuts if len({name[:cut] for name in columns}) == 1]
        start = max(shared, default=0) if len(columns) > 1 else 0
        return self._family("scores", columns, [name[start:] for name in columns])

    def is_lone(self, family: Family) -> bool:
        return len(family.columns) == 1 and not self.sheet.holds_lists(family.columns[0])

    def listing(self) -> str:
        """Every column. A long run that differs only in a number is given by its ends."""
        parts: list[str] = []
        for _, group in groupby(self.sheet.columns, lambda name: re.sub(r"\d+", "0", name)):
            run = [f"{name:.60}" for name in group]
            parts += run if len(run) < 6 else [f"{run[0]} to {run[-1]}"]
        more = f", and {len(parts) - _MOST_LISTED:,} more" if len(parts) > _MOST_LISTED else ""
        return f"Its columns: {', '.join(parts[:_MOST_LISTED])}{more}."

    def _family(self, kind: str, columns: list[str], classes: list[str]) -> Family:
        if all(label.isascii() and label.isdigit() for label in classes):
            ordered = sorted(zip(map(int, classes), columns, strict=True))
            columns, classes = [name for _, name in ordered], [str(n) for n, _ in ordered]
        if len(set(classes)) < len(classes):
            self.sheet.ask("two columns stand for one class. Choose one set with --columns.")
        return Family(kind, columns, classes)

    def free(self) -> list[str]:
        free = (name for name in self.sheet.columns if name not in self.used)
        return [name for name in free if names.plain(name) not in self._reserved]


def _without_summaries(classes: dict[str, str]) -> dict[str, str]:
    """Among other names, `min` or `max` may be a class. A lone one may be the confidence."""
    others = {column: name for column, name in classes.items() if not names.is_summary(name)}
    are_numbered = all(name.isdigit() or not name for name in others.values())
    return others if are_numbered and len(classes) > 1 else classes
