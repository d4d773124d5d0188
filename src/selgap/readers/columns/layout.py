"""Which column is what: by the user's flags, else by the usual names."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple, get_args

from selgap.errors import InputError
from selgap.readers.columns import names
from selgap.readers.formats.sheet import Sheet

Judge = Literal["exact", "anls", "normalised", "number", "contains"]
_CHOICES = {"judge": get_args(Judge), "kind": ("logits", "probabilities"), "label_base": (0, 1)}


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
    uncertainty: str | None = None
    classes: tuple[str, ...] = ()
    top_tokens: bool = False
    judge_cut_off: bool = False
    trust_reading: bool = False


def layout_of(keywords: Mapping[str, Any]) -> Layout:
    """From flags or keywords, where one name may stand for a list of one."""
    for name, choices in _CHOICES.items():
        if keywords.get(name) not in (None, *choices):
            raise InputError(f"{name} is {keywords[name]!r}, but it must be one of {choices}.")
    given = {own.name: keywords[own.name] for own in fields(Layout) if own.name in keywords}
    if isinstance(given.get("classes"), str):
        given["classes"] = [name.strip() for name in given["classes"].split(",")]
    given |= {own.name: texts(given.get(own.name)) for own in fields(Layout) if own.default == ()}
    given["columns"] = ",".join(texts(given.get("columns"))) or None
    return Layout(**given)


def texts(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given if is_several else [given]))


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
        given = [*flagged, layout.uncertainty, layout.loss, *layout.group, *layout.score]
        self._reserved = {names.plain(name) for name in given if name}

    def named(self, name: str) -> str:
        matches = [n for n in self.sheet.columns if names.plain(n) == names.plain(name)]
        if name not in self.sheet.columns and len(matches) != 1:
            self.sheet.ask(f"there is no column `{name}`.")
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
            # Beside a name such as `gold`, a plain `label` is not the true one.
            sure = [name for name in matches if names.plain(name) not in ("label", "target")]
            offers = [{role: sure[0]}] if role == "label" and len(sure) == 1 else []
            self.sheet.ask(f"{doubt} Name it with --{role}.", *offers)
        return self.named(matches[0]) if matches else None

    def has(self, *roles: str, depth: int | None = None) -> bool:
        """Whether a flag or the name of a free column fills any of these roles."""
        if any(getattr(self.layout, role, None) for role in roles):
            return True
        free = self.free()
        return any(names.candidates(role, free, depth) for role in roles)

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
                        "some columns of logits are numbered and some are named. List the "
                        "classes' own with --columns."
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
        if len(columns) == 1 and (own := names.role_of(columns[0])) and own[0] in names.OUTPUTS[1:]:
            return Family(own[0], columns, [own[1]])
        cuts = [place + 1 for place, letter in enumerate(columns[0]) if letter in "_.:- "]
        shared = [cut for cut in cuts if len({name[:cut] for name in columns}) == 1]
        start = max(shared, default=0) if len(columns) > 1 else 0
        return self._family("scores", columns, [name[start:] for name in columns])

    def is_lone(self, family: Family) -> bool:
        return len(family.columns) == 1 and not self.sheet.holds_lists(family.columns[0])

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
