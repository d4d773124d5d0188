"""Generated answers with their scores, as `Predictions`."""

import hashlib
import logging
import time
from functools import partial
from typing import Any

import numpy as np
import torch

from selgap.data.questions import OpenQuestion
from selgap.files import Json
from selgap.language.decoding import Generated, decode
from selgap.language.equivalence import Same, grouped
from selgap.language.networks import by_length, next_logits
from selgap.language.prompts import Prompter
from selgap.predictions import Predictions
from selgap.readers.answers import judges
from selgap.runtime.devices import halving
from selgap.runtime.records import Generation

log = logging.getLogger(__name__)


def answer(
    model: Any,
    prompter: Prompter,
    questions: list[OpenQuestion],
    shots: list[OpenQuestion],
    generation: Generation,
    same: Same,
    batch_tokens: int,
) -> tuple[Predictions, list[Json]]:
    """The label is 0 where the greedy answer is right. Also a log that `selgap audit` reads."""
    work = partial(_generated, model, prompter, questions, shots, generation)
    generated, batch_tokens = halving(work, batch_tokens)
    texts = [[prompter.text_of(one.tokens) for one in own] for own in generated]
    checks = [prompter.check(q, own[0]) for q, own in zip(questions, texts, strict=True)]
    beliefs, _ = halving(partial(_chance_of, model, prompter.yes(), checks), batch_tokens)
    scores, lines, correct = [], [], []
    for question, (greedy, *_), own, belief in zip(
        questions, generated, texts, beliefs, strict=True
    ):
        first, *others = grouped(question.text, own, same)
        of_samples = judges.of_samples(first, others) if others else {}
        scores.append(judges.of_tokens(greedy.logs) | of_samples | {"p_true": belief})
        correct.append(judges.is_right(own[0], question.references, generation.judge))
        lines.append(
            {"id": question.id, "question": question.text, "references": question.references}
            | {"answer": own[0], "logprobs": greedy.logs, "p_true": belief}
            | ({"samples": own[1:]} if others else {})
        )
    columns = {name: np.array([row[name] for row in scores]) for name in scores[0]}
    rows = Predictions(
        ids=np.array([question.id for question in questions]),
        labels=np.where(correct, 0, 1),
        predicted=np.zeros(len(questions), int),
        confidence=np.exp(columns["logprob_sum"]),
        groups={"subject": np.array([question.subject for question in questions])},
        scores=columns,
    )
    return rows, lines


def _generated(
    model: Any,
    prompter: Prompter,
    questions: list[OpenQuestion],
    shots: list[OpenQuestion],
    generation: Generation,
    batch_tokens: int,
) -> list[list[Generated]]:
    prompts = [prompter.tokens(question, shots, generation.max_tokens) for question in questions]
    stops = prompter.stops(model.generation_config.eos_token_id)
    answers: dict[int, list[Generated]] = {}
    reported = time.monotonic()
    for batch in by_length(prompts, batch_tokens):
        draws = torch.stack([_draws(questions[row].id, generation) for row in batch])
        own = decode(model, [prompts[row] for row in batch], draws, generation.temperature, stops)
        answers.update(zip(batch, own, strict=True))
        if time.monotonic() - reported > 20:
            reported = time.monotonic()
            log.info("%d of %d questions", len(answers), len(questions))
    return [answers[row] for row in range(len(questions))]


def _draws(question_id: str, generation: Generation) -> torch.Tensor:
    """Seeded by the question, so that neither shards nor batches change its samples."""
    digest = hashlib.sha256(f"{generation.seed}/{question_id}".encode()).digest()
    rng = np.random.default_rng(int.from_bytes(digest))
    return torch.from_numpy(rng.random((generation.samples, generation.max_tokens), np.float32))


@torch.inference_mode()
def _chance_of(
    model: Any, wanted: list[int], prompts: list[list[int]], batch_tokens: int
) -> list[float]:
    chances = np.empty(len(prompts))
    for batch in by_length(prompts, batch_tokens):
        logits = next_logits(model, [prompts[row] for row in batch], wanted)
        chances[batch] = logits.double().softmax(1)[:, wanted].sum(1).cpu().numpy()
    return chances.tolist()
