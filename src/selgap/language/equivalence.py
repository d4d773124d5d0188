"""Definitions of when two answers to a question mean the same."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from selgap.errors import InputError
from selgap.readers.answers.judges import normalised

Same = Callable[[str, str, str], bool]  # of a question and two answers


def same_text(weights: Path | None, device: torch.device) -> Same:
    return lambda question, first, second: normalised(first) == normalised(second)


def entailment(weights: Path | None, device: torch.device) -> Same:
    """Each answer, read after the question, entails the other."""
    if weights is None:
        raise InputError("Equivalence by entailment needs a model. Set `equivalence_model`.")
    tokenizer = AutoTokenizer.from_pretrained(weights)
    model = AutoModelForSequenceClassification.from_pretrained(weights, use_safetensors=True)
    classes = {name.lower(): place for place, name in model.config.id2label.items()}
    if "entailment" not in classes:
        raise InputError("The `equivalence_model` has no class `entailment`. Use an NLI model.")
    model = model.to(device).eval()

    @lru_cache(1024)
    @torch.inference_mode()
    def entails(premise: str, hypothesis: str) -> bool:
        pair = tokenizer(premise, hypothesis, return_tensors="pt", truncation=True).to(device)
        return int(model(**pair).logits.argmax()) == classes["entailment"]

    def same(question: str, first: str, second: str) -> bool:
        one, other = f"{question} {first}", f"{question} {second}"
        is_alike = normalised(first) == normalised(second)
        return is_alike or (entails(one, other) and entails(other, one))

    return same


def grouped(question: str, answers: list[str], same: Same) -> list[int]:
    """For each answer, the place of the first one in its group."""
    groups: list[int] = []
    for place, answer in enumerate(answers):
        leaders = (at for at in dict.fromkeys(groups) if same(question, answers[at], answer))
        groups.append(next(leaders, place))
    return groups
