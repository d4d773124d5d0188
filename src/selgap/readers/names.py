"""The usual names of columns."""

import re
from collections.abc import Iterable

# For each role, the names that surely mean it. Each later tier counts only without the earlier.
ROLES = {
    "label": (
        "label labels y_true true_label true_labels true_class target targets truth ground_truth "
        "gold gold_label actual gt correct_label correct_answer y_test",
        "y true class class_id label_id outcome expected",
        "answer",
    ),
    "predicted": (
        "predicted prediction predictions pred preds y_pred y_hat yhat predicted_label pred_label "
        "predicted_class pred_class predicted_answer",
        "response generation output guess",
        "answer",
    ),
    "confidence": (
        "confidence conf confidences confidence_score max_prob max_probability prob_max msp "
        "top_prob certainty",
        "",
    ),
    "correct": ("correct is_correct correctness was_correct", "right hit acc"),
    "id": (
        "id ids row_id sample_id example_id item_id image_id question_id doc_id uid",
        *("filename", "file", "image", "item", "idx", "index", "unnamed_0"),
    ),
    "references": ("references reference answers gold_answers reference_answers", ""),
    "group": ("group groups subgroup subject site hospital domain segment", ""),
    "vote": ("vote annotation label chosen_label answer response class", ""),
}
_PREFIXES = {
    "logits": "logits?|log_?probs?",
    "probabilities": "(?:y_|pred_|predict_)?(?:probabilit(?:y|ies)|probas?|probs?)|softmax|p",
    "scores": "(?:y_)?scores?",
    "votes": "votes?|counts?",
}
_CLASS = r"(?:[\s_.:(\[-](?:[\s_.:(\[]|-(?!\d))*(?:class[\s_]*(?=\d))?(.+?)[)\]]?|(\d+))?"
_BY_CLASS = {kind: re.compile(f"(?:{prefix}){_CLASS}", re.I) for kind, prefix in _PREFIXES.items()}
_KNOWN = {name for lists in ROLES.values() for names in lists for name in names.split()}


def plain(name: str) -> str:
    """`TrueLabel`, `true label` and `TRUE_LABEL` are one name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"\W+", "_", spaced.lower()).strip("_")


def candidates(role: str, names: Iterable[str], depth: int | None = None) -> list[str]:
    tiers = ([n for n in names if plain(n) in usual.split()] for usual in ROLES[role][:depth])
    return next(filter(None, tiers), [])


def by_class(name: str) -> tuple[str, str] | None:
    """The kind and the class that `prob_cat` or `logit3` names. `logits` has an empty class."""
    if name.isascii() and name.isdigit():
        return "scores", name
    for kind, pattern in _BY_CLASS.items():
        if (match := pattern.fullmatch(name)) and plain(name) not in _KNOWN - {"vote"}:
            return kind, match[1] or match[2] or ""
    return None


def is_usual(name: str) -> bool:
    return plain(name) in _KNOWN or (not name.isdigit() and by_class(name) is not None)
