"""When two texts count as the same answer, and how sure a model was of one."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from decimal import Decimal
from math import log

from rapidfuzz.distance import Levenshtein

DESCRIPTIONS = {
    "exact": "exact match, in any case",
    "anls": "an ANLS of 0.5 or more",
    "normalised": "a match without case, punctuation and articles",
    "number": "their last numbers",
    "contains": "whether they hold a reference as whole words",
}
_NUMBER = re.compile(
    r"(?:(?<![\w)])-[$€£]?)?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
)
_SIGNS = {"+": "plus", "++": "plusplus", "#": "sharp", "-": "minus"}
OF_TOKENS = ("logprob_sum", "logprob_mean", "logprob_min")
OF_SAMPLES = ("agreement", "negative_semantic_entropy")


def is_right(answer: str, references: list[str], rule: str) -> bool:
    if rule == "anls":
        return anls(answer, references) >= 0.5
    if rule == "contains":
        return any(_contains(answer, text) for text in references)
    return meaning(answer, rule) in [meaning(text, rule) for text in references]


def _contains(answer: str, reference: str) -> bool:
    if (words := normalised(reference)) in ("a", "an", "the"):  # the option A is no article
        return normalised(answer) == words or reference.strip(" ().") in re.findall(r"\w+", answer)
    return f" {words} " in f" {normalised(answer)} "


def with_signs_spelt(text: str) -> str:
    """So that removing punctuation leaves 1.5, -15, 1/5, 1:5 and 15 apart, and C++ and C#."""
    text = re.sub(r"\b(\w\w?)(\+\+?|#|-)(?![\w+#-])", lambda m: m[1] + _SIGNS[m[2]], text)
    text = re.sub(r"(?<=\d):(?=\d)", "colon", text)
    text = re.sub(r"(?<![\w)])[-\N{MINUS SIGN}](?=\.?\d)", "minus", text)
    return re.sub(r"(?<=\d)/(?=\d)", "over", re.sub(r"(?<![^\W\d])\.(?=\d)", "point", text))


def meaning(text: str, rule: str) -> str | Decimal:
    """What equivalent answers share."""
    if rule == "exact":
        return _plain(text)
    number = last_number(text) if rule == "number" else None
    return normalised(text) if number is None else number


def normalised(text: str) -> str:
    """As SQuAD does it, but a text that is only an article, such as the option `A`, is kept."""
    marks = {c for c in text if c in string.punctuation or unicodedata.category(c)[0] == "P"}
    words = "".join(c for c in _plain(text) if c not in marks).split()
    kept = [word for word in words if word not in ("a", "an", "the")]
    return " ".join(kept or words) or text.strip()


def last_number(text: str) -> Decimal | None:
    numbers = _NUMBER.findall(text.replace("\N{MINUS SIGN}", "-"))
    return Decimal(re.sub("[,$€£]", "", numbers[-1])) if numbers else None


def anls(answer: str, references: list[str]) -> float:
    """The normalised Levenshtein similarity to the closest reference. An exact match has 1."""
    given, *known = map(_plain, (answer, *references))
    return max(Levenshtein.normalized_similarity(given, text) for text in known)


def _plain(text: str) -> str:
    """Unicode can write an accented letter in two ways, which look alike."""
    return unicodedata.normalize("NFC", text).strip().lower()


def of_tokens(logs: Sequence[float]) -> dict[str, float]:
    return dict(zip(OF_TOKENS, (sum(logs), sum(logs) / len(logs), min(logs)), strict=True))


def of_samples(answer: Hashable, samples: Sequence[Hashable]) -> dict[str, float]:
    """Equivalent answers must be equal here."""
    shares = sorted(count / len(samples) for count in Counter(samples).values())
    values = samples.count(answer) / len(samples), sum(share * log(share) for share in shares)
    return dict(zip(OF_SAMPLES, values, strict=True))
