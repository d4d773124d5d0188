"""The usual names of columns."""

import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

# For each role, the names that surely mean it. Each later tier counts only without the earlier.
# Names that `role_of` can put together from words, such as `true_label`, need no entry.
ROLES = {
    "label": (
        "label labels groundtruth ytrue correct_label correct_answer correct_class correct_option "
        "correct_choice answer_key y_test reference_label",
        "y true class class_id label_id outcome expected",
        "answer",
    ),
    "predicted": (
        "yhat ypred extracted_answer",
        "response generation output guess model_answer model_output model_response completion",
        "answer",
    ),
    "confidence": ("max_prob max_probability max_proba prob_max msp top_prob max_softmax",),
    "uncertainty": ("uncertainty entropy predictive_entropy semantic_entropy perplexity",),
    "correct": ("correct", "right hit acc"),
    "id": (
        "id ids row_id sample_id example_id item_id image_id question_id doc_id uid",
        *("custom_id", "filename", "file", "image", "item", "idx", "index", "unnamed_0"),
    ),
    "references": (
        "references reference answers gold_answers reference_answers answers_text references_text",
        "",
    ),
    "logprobs": ("logprobs log_probs token_logprobs token_log_probs logprobs_content", ""),
    "samples": ("samples sampled_answers sampled_responses generations", ""),
    "grade": ("grade judge_grade judge_score f1", ""),
    "group": ("group groups subgroup subject site hospital domain segment", ""),
    "cluster": (
        " ".join(
            f"{unit} {unit}_id {unit}id"
            for unit in (
                *("patient", "customer", "client", "user", "account", "household", "person"),
                *("participant", "student", "speaker", "author", "doc", "document", "session"),
                *("conversation", "dialogue", "video", "slide"),
            )
        )
        + " subject_id cluster_id study_id encounter_id device_id member_id card_id mrn",
    ),
    "date": ("date day timestamp time datetime created_at",),
    "model": ("model model_name model_id",),
    "mark": ("spot_check",),
    "finish": ("finish_reason stop_reason",),
    "vote": ("vote annotation label chosen_label answer response class", ""),
}
_WORDS = {
    "confidence": "conf confidence confidences certainty",
    "probabilities": "prob probs proba probas probability probabilities p",
    "logits": "logit logits",
    "scores": "score scores",
    "correct": "correct correctness",
    "predicted": "pred preds predict predicted prediction predictions hat",
    "label": "true truth gold actual actuals gt target targets observed",
    "": "y is has was model class classes label labels answer ground value",
}
OUTPUTS = tuple(_WORDS)[:4]
_ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}
_PREFIXES = {
    "logits": "logits?|log_?probs?",
    "probabilities": "(?:y_|pred(?:ict|icted)?_)?(?:probabilit(?:y|ies)|proba?s?)|softmax|p",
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
# The names of these roles may also be those of classes, or of a classifier's outputs.
_SHARED = ("logprobs", "samples", "grade", "cluster", "date", "model")
_KNOWN = {n for role in _TIERS.keys() - _SHARED for usual in _TIERS[role] for n in usual}


@lru_cache(1 << 14)
def plain(name: str) -> str:
    """`TrueLabel`, `true label` and `TRUE_LABEL` are one name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"\W+", "_", spaced.lower()).strip("_")


def candidates(role: str, names: Iterable[str], depth: int | None = None) -> list[str]:
    tiers = {name: tier for name in names if (tier := _tier(role, name)) < (depth or 99)}
    return [name for name, tier in tiers.items() if tier == min(tiers.values())]


@lru_cache(1 << 16)
def _tier(role: str, name: str) -> int:
    listed = (tier for tier, usual in enumerate(_TIERS[role]) if plain(name) in usual)
    return next(listed, 0 if role_of(name) == (role, "") else 99)


@lru_cache(1 << 14)
def role_of(name: str) -> tuple[str, str] | None:
    """The role that the words at its ends name, and the stem between them.

    `lr_pred` is the prediction of `lr`, and `is_fraud` the label of `fraud`. `predicted_label` has
    no stem. `true_prob` has no role, since it may have been worked out from the label.
    """
    words = plain(name).split("_")
    inner = [at for at, word in enumerate(words) if word not in _ROLE_OF_WORD]
    start, stop = (inner[0], inner[-1] + 1) if inner else (0, 0)
    ends = {*words[:start], *words[stop:]}
    roles = [role for role in _WORDS if role and role in map(_ROLE_OF_WORD.get, ends)]
    if not roles and inner and ends & {"is", "has", "label"}:
        roles = ["label"]
    is_mixed = len(roles) > 1 and ("label" in roles or ("correct" in roles and roles[0] in OUTPUTS))
    if not roles or is_mixed or plain(name) in _KNOWN:
        return None
    return roles[0], "_".join(words[start:stop])


@lru_cache(1 << 14)
def by_class(name: str) -> tuple[str, str] | None:
    """The kind and the class that `prob_cat` or `logit3` names. `logits` has an empty class.

    KNIME writes `P (Late=1)` for the class 1, and RapidMiner `confidence(1)`.
    """
    if name.isascii() and name.isdigit():
        return "scores", name
    if match := re.fullmatch(r"confidence\((.+)\)", name, re.I):
        return "probabilities", match[1]
    if plain(name).endswith("_confidence"):
        return None
    for kind, pattern in _BY_CLASS.items():
        if (match := pattern.fullmatch(name)) and plain(name) not in _KNOWN - {"vote"}:
            return kind, re.sub(r"^\w[\w ]*=(?=.)", "", match[1] or match[2] or match[3] or "")
    return own if (own := role_of(name)) and own[0] in OUTPUTS[1:] and not own[1] else None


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
    is_whole = (role_of(name) or ("", "stem"))[1] == ""
    return is_whole or plain(name) in _KNOWN or (not name.isdigit() and by_class(name) is not None)
