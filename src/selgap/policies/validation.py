"""Checking a stored policy field by field, since people edit them."""

import base64
import math
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from selgap.analysis.fitted import POWERS
from selgap.analysis.learned import LEVELS
from selgap.analysis.registry import SCORES, STACKED, STORED, Kind
from selgap.errors import InputError
from selgap.files import Json
from selgap.readers.layout import Layout

Rule = tuple[str, str, Callable[[Any], object]]
_KINDS, _SCORES = get_args(Kind), (*SCORES, STORED, STACKED)


def checked(content: Json, path: Path) -> Json:
    """As version 3 has it.

    Version 2 had one threshold, and promised only a risk. Version 1 also knew only the likeliest
    class, and nothing of rounding.
    """
    content = {"by_class": {}, "by_group": None, "sketch": []} | content
    if isinstance(content.get("input"), dict):
        earlier: Json = {"prediction": "likeliest", "decimals": None, "groups": [], "truth": {}}
        earlier["witnesses"] = []
        content["input"] = earlier | content["input"]
    for place, rule, holds in _rules(content):
        try:
            value = content
            for key in place.split("."):
                value = value[key]
            is_valid = holds(value)
        except (KeyError, TypeError, ValueError, AttributeError):
            is_valid = False
        if not is_valid:
            raise InputError(
                f"{path} is a damaged policy: `{place}` must be {rule}. Run the audit again."
            )
    by_group = content["by_group"]
    return _with_numbers(content) | {
        "by_group": by_group and {name: _with_numbers(rule) for name, rule in by_group.items()},
        "sketch": list(map(float, content["sketch"])),
    }


def _with_numbers(rule: Json) -> Json:
    """JSON holds an infinite threshold as text."""

    def number(value: Any) -> float | None:
        return None if value is None else float(value)

    by_class = {name: number(value) for name, value in rule["by_class"].items()}
    return rule | {"threshold": number(rule["threshold"]), "by_class": by_class}


def _rules(content: Json) -> Iterator[Rule]:
    yield "score", f"one of {', '.join(_SCORES)}", lambda v: v in _SCORES
    yield "threshold", "a number, or null", _is_threshold
    yield "guarantee.risk", "between 0 and 1, or null", lambda v: v is None or 0 < v < 1
    yield "guarantee.delta", "between 0 and 1", lambda v: 0 < v < 1
    yield "guarantee.coverage", "from 0 to 1", lambda v: 0 <= v <= 1
    for place in ("guarantee.rows", "input.members"):
        yield place, "a whole number from 1", lambda v: type(v) is int and v > 0
    allowed = SCORES[content["score"]].kinds if content["score"] in SCORES else _KINDS
    yield "input.kind", " or ".join(allowed), lambda v: v in allowed
    yield "input.unit_scale", "true or false", lambda v: isinstance(v, bool)
    yield (
        "input.classes",
        "a list of the classes' names",
        lambda v: _are_texts(v) and (len(v) > 1 or content["input"]["kind"] == "confidence"),
    )
    yield from _of_promises(content)
    yield "input.decimals", "a whole number, or null", lambda v: v is None or type(v) is int
    ways = ("stated", "likeliest", "either")
    yield "input.prediction", " or ".join(ways), lambda v: v in ways
    flags = {part.name for part in fields(Layout)}
    for part in ("layout", "truth"):
        yield f"input.{part}", "flags of `selgap audit`", lambda v: v.keys() <= flags
        for key in content["input"][part]:
            is_valid = _FLAGS.get(key, lambda v: isinstance(v, str))
            yield f"input.{part}.{key}", "as that flag takes it", is_valid
    parameters = _PARAMETERS.get(content["score"], {})
    yield "parameters", f"{{{', '.join(parameters)}}}", lambda v: v.keys() == parameters.keys()
    for key, (rule, holds) in parameters.items():
        yield f"parameters.{key}", rule, holds
    yield "input.witnesses", "what each witness's file held", lambda v: all(map(_is_witness, v))
    if content["score"] == STACKED:
        count = 1 + len(content["input"]["witnesses"]) + (not content["input"]["classes"])
        count += bool(content["parameters"]["neighbours"])
        yield "parameters.weights", f"{count} numbers", lambda v: len(v) == count
    if content["score"] == "learned":
        least = len(content["parameters"]["quantiles"]) + 2
        yield (
            "parameters.weights",
            f"{least} numbers or more",
            lambda v: not v or len(v) >= least > 2,
        )


def _of_promises(content: Json) -> Iterator[Rule]:
    known = set(content["input"]["classes"])

    def are_by_class(thresholds: Any) -> bool:
        return thresholds.keys() <= known and all(map(_is_threshold, thresholds.values()))

    def is_rule(rule: Any) -> bool:
        is_counted = 0 <= rule["coverage"] <= 1 and rule["rows"] >= 0
        return _is_threshold(rule["threshold"]) and are_by_class(rule["by_class"]) and is_counted

    yield "by_class", "a threshold for some of the classes", are_by_class
    yield "by_group", "a rule for each group", lambda v: v is None or all(map(is_rule, v.values()))
    yield (
        "input.groups",
        "the names of the groups' columns",
        lambda v: _are_texts(v) and (v or content["by_group"] is None),
    )
    yield "sketch", "a list of scores", lambda v: None not in v and all(map(_is_threshold, v))
    for key in content["guarantee"].keys() & {"miss", "precision"}:
        yield (
            f"guarantee.{key}",
            "a share between 0 and 1 for some of the classes",
            lambda v: v.keys() <= known and all(0 < share < 1 for share in v.values()),
        )
    if "least_coverage" in content["guarantee"]:
        yield "guarantee.least_coverage", "between 0 and 1", lambda v: 0 < v < 1


def _is_witness(expected: Any) -> bool:
    is_described = expected["kind"] in _KINDS and isinstance(expected["unit_scale"], bool)
    return is_described and _are_texts(expected["classes"]) and bool(Layout(**expected["layout"]))


def _are_neighbours(stored: Any) -> bool:
    if stored is None:
        return True
    size, labels = len(base64.b64decode(stored["features"])), stored["labels"]
    are_classes = len(labels) > 0 and all(type(label) is int for label in labels)
    return len(stored) == 2 and are_classes and size > 0 and size % (4 * len(labels)) == 0


def _is_threshold(value: Any) -> bool:
    return value is None or not math.isnan(float(value))


def _are_texts(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _are_numbers(values: Any) -> bool:
    return isinstance(values, list) and all(map(math.isfinite, values))


_FLAGS: dict[str, Callable[[Any], object]] = {
    "score": _are_texts,
    "outside": _are_texts,
    "kind": lambda v: v in _KINDS[:2],
    "label_base": lambda v: v in (0, 1),
}
_PARAMETERS: dict[str, dict[str, tuple[str, Callable[[Any], object]]]] = {
    STORED: {"name": ("a column's name", lambda v: isinstance(v, str))},
    STACKED: {
        "weights": ("a list of numbers", _are_numbers),
        "neighbours": ("labelled rows of features, or null", _are_neighbours),
    },
    "temp": {"temperature": ("a number above 0", lambda v: 0 < v < math.inf)},
    "p_norm": {
        "power": (
            f"a whole number from 0 to {POWERS[-1]}",
            lambda v: type(v) is int and v in (0, *POWERS),
        )
    },
    "learned": {
        "quantiles": (
            f"{len(LEVELS)} numbers for each input",
            lambda v: all(_are_numbers(own) and len(own) == len(LEVELS) for own in v.values()),
        ),
        "weights": ("a list of numbers", _are_numbers),
    },
}
