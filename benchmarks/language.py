"""First-token logits of SmolLM2-135M, on the very same prompts as each peer."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

from benchmarks.timing import race
from selgap.checks import Array
from selgap.data import exams
from selgap.data.questions import Question
from selgap.language.first_token import extract
from selgap.language.networks import load_model
from selgap.language.prompts import Prompter, prompt

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BATCH = 4


def run(options: Namespace) -> None:
    weights = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors"]))
    model, prompter = load_model(weights, torch.device("cpu")), Prompter(weights)
    harness = HFLM(model, tokenizer=prompter.tokenizer, batch_size=BATCH)

    def ours(questions: list[Question], shots: list[Question]) -> Array:
        return extract(model, prompter, questions, shots, 4, 2048).need_logits()

    def by_harness(questions: list[Question], shots: list[Question]) -> Array:
        pairs = [(prompt(q, shots), f" {letter}") for q in questions for letter in "ABCD"]
        requests = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
        return np.reshape([log for log, _ in harness.loglikelihood(requests, True)], (-1, 4))

    # The shots are the subject's first test rows, which serve as well as any for timing.
    mmlu = exams.mmlu(options.data / "mmlu", {"test": "test"})["test"]
    facts = [question for question in mmlu if question.subject == "global facts"]
    arc = exams.arc_challenge(
        options.data / "arc", {"train": 1119, "validation": 299, "test": 1172}
    )
    science = [question for question in arc["test"] if len(question.options) == 4]
    for title, peer, *work in (
        ("MMLU 5-shot, 95 questions, lm-evaluation-harness", by_harness, facts[5:], facts[:5]),
        (
            "ARC 25-shot, 32 questions, a plain batched pass",
            partial(_plain, model, prompter),
            science[:32],
            arc["train"][:25],
        ),
    ):
        race(title, partial(ours, *work), partial(peer, *work), partial(np.allclose, atol=1e-3), 1)


@torch.inference_mode()
def _plain(
    model: Any, prompter: Prompter, questions: list[Question], shots: list[Question]
) -> Array:
    prompts, letter_logits = [prompter.tokens(question, shots) for question in questions], []
    for start in range(0, len(prompts), BATCH):
        batch = [torch.tensor(tokens) for tokens in prompts[start : start + BATCH]]
        hidden = model.model(torch.nn.utils.rnn.pad_sequence(batch, True), use_cache=False)[0]
        last = hidden[range(len(batch)), [len(tokens) - 1 for tokens in batch]]
        letter_logits.append(model.lm_head(last).log_softmax(dim=1)[:, prompter.letters(4)])
    return torch.cat(letter_logits).numpy()
