"""Which column is what: by the user's flags, else by the usual names."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from selgap.readers import names
from selgap.readers.sheet import Sheet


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
    judge: Literal["exact", "anls"] | None = None
    max_gb: float | None = None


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
        found = [n for n in self.sheet.columns if names.plain(n) == names.plain(name)]
        if name not in self.sheet.columns and len(found) != 1:
            self.sheet.fail(f"there is no column `{name}`. {self.listing()}")
        name = name if name in self.sheet.columns else found[0]
        self.used.add(name)
        return name

    def find(self, role: str) -> str | None:
        if given := getattr(self.layout, role, None):
            return self.named(given)
        found = names.candidates(role, self._free())
        if len(found) > 1:
            remedy = f"Name it with --{role}" if hasattr(Layout, role) else "Remove the other"
            self.sheet.fail(f"`{found[0]}` or `{found[1]}` could be the {role}. {remedy}.")
        return self.named(found[0]) if found else None

    def groups(self) -> list[str]:
        own = [name for name in self._free() if name.startswith("groups.")]
        usual = self.layout.group or names.candidates("group", self._free()) + own
        return [self.named(name) for name in usual]

    def scores(self) -> list[str]:
        own = [name for name in self._free() if name.startswith("scores.")]
        return [self.named(name) for name in self.layout.score or (own * self.sheet.zero_based)]

    def family(self, *kinds: str) -> Family | None:
        """The columns of the first of these kinds that the sheet has, lone ones last."""
        parsed = {name: found for name in self._free() if (found := names.by_class(name))}
        families = []
        for kind in kinds:
            own = {name: label for name, (found, label) in parsed.items() if found == kind}
            lists = [name for name in own if not own[name] and self.sheet.holds_lists(name)]
            if chosen := lists[:1] or [name for name in own if own[name]] or list(own)[:1]:
                numbered = {own[name].lstrip("-").isdigit() for name in chosen}
                if len(numbered) > 1 and kind == "logits":  # no sum would reveal a stray column
                    self.sheet.fail(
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
            chosen += matching or [self.named(pattern)]
        return self.family_of(list(dict.fromkeys(chosen)))

    def family_of(self, columns: list[str]) -> Family:
        parsed = [found for name in columns if (found := names.by_class(name))]
        if len(parsed) == len(columns):
            return self._family(parsed[0][0], columns, [label for _, label in parsed])
        cuts = [place + 1 for place, letter in enumerate(columns[0]) if letter in "_.:- "]
        shared = [cut for cut in cuts if len({name[:cut] for name in columns}) == 1]
        start = max(shared, default=0) if len(columns) > 1 else 0
        return self._family("scores", columns, [name[start:] for name in columns])

    def is_lone(self, family: Family) -> bool:
        return len(family.columns) == 1 and not self.sheet.holds_lists(family.columns[0])

    def listing(self) -> str:
        columns = [f"{name:.40}" for name in self.sheet.columns]
        return f"Its columns: {', '.join(columns[:12])}{', ...' if len(columns) > 12 else ''}."

    def _family(self, kind: str, columns: list[str], classes: list[str]) -> Family:
        if all(label.isascii() and label.isdigit() for label in classes):
            ordered = sorted(zip(map(int, classes), columns, strict=True))
            columns, classes = [name for _, name in ordered], [str(n) for n, _ in ordered]
        if len(set(classes)) < len(classes):
            self.sheet.fail("two columns stand for one class. Choose one set with --columns.")
        return Family(kind, columns, classes)

    def _free(self) -> list[str]:
        free = (name for name in self.sheet.columns if name not in self.used)
        return [name for name in free if names.plain(name) not in self._reserved]
