"""The usual names of columns."""

import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

# For each role, the names that surely mean it. Each later tier counts only without the earlier.
ROLES = {
    "label": (
        "label labels y_true true_label true_labels true_class target targets truth ground_truth "
        "groundtruth gold gold_label actual actuals gt correct_label "
        "correct_answer y_test",
        "y true class class_id label_id outcome expected",
        "answer",
    ),
    "predicted": (
        "predicted prediction predictions pred preds y_pred y_hat yhat predicted_label pred_label "
        "predicted_class pred_class predicted_answer predict "
        "y_predicted y_predict model_prediction pred_answer pred_labels predicted_labels",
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
        *("custom_id", "filename", "file", "image", "item", "idx", "index", "unnamed_0"),
    ),
    "references": ("references reference answers gold_answers reference_answers", ""),
    "logprobs": ("logprobs log_probs token_logprobs token_log_probs logprobs_content", ""),
    "samples": ("samples sampled_answers sampled_responses generations", ""),
    "grade": ("grade judge_grade judge_score f1", ""),
    "group": ("group groups subgroup subject site hospital domain segment", ""),
    "vote": ("vote annotation label chosen_label answer response class", ""),
}
_PREFIXES = {
    "logits": "logits?|log_?probs?",
    "probabilities": "(?:y_|pred_|predict_)?(?:probabilit(?:y|ies)|probas?|probs?)|softmax|p",
    "scores": "(?:y_)?scores?",
    "votes": "votes?|counts?",
}
_NAME = r"(?:class[\s_]*(?=\d))?(.+)"
_CLASS = rf"(?:[\s_.:]*[(\[]{_NAME}[)\]]|[\s_.:-](?:[\s_.:]|-(?!\d))*{_NAME}|(\d+))?"
# `logit_mean` and `prob_top2` summarise the classes, and are none of them.
_SUMMARIES = re.compile(
    r"mean|avg|median|max|min|std|stdev|sd|var|variance|sum|norm|margin|entropy|top_?\d+|diff_.*"
)
_BY_CLASS = {kind: re.compile(f"(?:{prefix}){_CLASS}", re.I) for kind, prefix in _PREFIXES.items()}
_PUNCTUATION = str.maketrans("\u2010\u2013\u2014\u2212\u2018\u2019\u201c\u201d", "----''\"\"")
_TIERS = {role: [set(usual.split()) for usual in tiers] for role, tiers in ROLES.items()}
_OF_ANSWERS = ("logprobs", "samples", "grade")  # elsewhere, such a name may be a class's
_KNOWN = {n for role in _TIERS.keys() - _OF_ANSWERS for usual in _TIERS[role] for n in usual}


@lru_cache(1 << 14)
def plain(name: str) -> str:
    """`TrueLabel`, `true label` and `TRUE_LABEL` are one name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"\W+", "_", spaced.lower()).strip("_")


def candidates(role: str, names: Iterable[str], depth: int | None = None) -> list[str]:
    tiers = ([n for n in names if plain(n) in usual] for usual in _TIERS[role][:depth])
    return next(filter(None, tiers), [])


@lru_cache(1 << 14)
def by_class(name: str) -> tuple[str, str] | None:
    """The kind and the class that `prob_cat` or `logit3` names. `logits` has an empty class."""
    if name.isascii() and name.isdigit():
        return "scores", name
    for kind, pattern in _BY_CLASS.items():
        if (match := pattern.fullmatch(name)) and plain(name) not in _KNOWN - {"vote"}:
            return kind, match[1] or match[2] or match[3] or ""
    return None


def is_summary(class_name: str) -> bool:
    return bool(_SUMMARIES.fullmatch(plain(class_name)))


@lru_cache(1 << 14)
def spelling(name: str) -> str:
    """What `Call-back`, `call back` and `CALL_BACK.` share. `A-`, `1-2` and `12` stay apart."""
    name = re.sub(r"\x1b\[[\d;]*m|[\0\u200b\ufeff\xad]", "", normalize("NFKC", name).casefold())
    name = name.translate(_PUNCTUATION).strip().strip("'\"").removesuffix(".") or name
    name = re.sub(r"(?<=[^\W_])[\s_-]+(?=[^\W_])", " ", name)
    return re.sub(r"(?<=\D) | (?=\D)", "", name)


def is_usual(name: str) -> bool:
    return plain(name) in _KNOWN or (not name.isdigit() and by_class(name) is not None)
