"""First-token log-probabilities of the option letters, as `Predictions`."""

import logging
import time
from copy import deepcopy
from functools import partial
from itertools import groupby, takewhile
from typing import Any

import numpy as np
import torch
from transformers import Cache

from selgap.checks import Array
from selgap.data.questions import Question
from selgap.errors import InputError
from selgap.language.networks import by_length, next_logits
from selgap.language.prompts import Prompter
from selgap.predictions import Predictions
from selgap.runtime.devices import halving

log = logging.getLogger(__name__)
_MOST_CACHE_COPIES = 16


def extract(
    model: Any,
    prompter: Prompter,
    questions: list[Question],
    shots: list[Question],
    width: int,
    batch_tokens: int,
) -> Predictions:
    """The logits are log-probabilities over the whole vocabulary; an absent option has `-inf`."""
    letters, parts, reported = prompter.letters(width), [], time.monotonic()
    prompts = [prompter.tokens(question, shots) for question in questions]
    shares_prefix = bool(shots) and not prompter.encoder_decoder
    rows = range(len(questions))
    for _, group in groupby(rows, lambda row: shares_prefix and questions[row].subject):
        work = partial(_letter_logs, model, [prompts[row] for row in group], letters)
        part, batch_tokens = halving(work, batch_tokens)
        parts.append(part)
        if time.monotonic() - reported > 20:
            reported = time.monotonic()
            log.info("%d of %d questions", sum(map(len, parts)), len(questions))
    logs = np.concatenate(parts)
    if (broken := ~np.isfinite(logs).all(axis=1)).any():
        raise InputError(
            f"The logits for the question {questions[broken.argmax()].id} are not finite. Check "
            "the weights."
        )
    logs[np.arange(width) >= np.array([[len(q.options)] for q in questions])] = -np.inf
    mass = np.exp(logs).sum(axis=1)
    if mass.mean() < 0.1:
        log.warning("Only %.3f of the probability lies on the letters: check `chat`.", mass.mean())
    return Predictions(
        ids=np.array([question.id for question in questions]),
        labels=np.array([question.answer for question in questions]),
        logits=logs,
        groups={"subject": np.array([question.subject for question in questions])},
        scores={"option_mass": mass},
    )


@torch.inference_mode()
def _letter_logs(
    model: Any, prompts: list[list[int]], letters: list[int], batch_tokens: int
) -> Array:
    shared = None
    if not model.config.is_encoder_decoder:
        # Shared tokens, not shared text: a prefix tokenised alone may end differently.
        columns = zip(*(tokens[:-1] for tokens in prompts), strict=False)
        prefix = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
        if prefix:
            start = torch.tensor([prefix], device=model.device)
            outputs = model(input_ids=start, use_cache=True, logits_to_keep=1)
            (shared,) = (output for output in outputs.values() if isinstance(output, Cache))
            prompts = [tokens[len(prefix) :] for tokens in prompts]
    logs = np.empty((len(prompts), len(letters)), np.float32)
    for batch in by_length(prompts, batch_tokens):
        for rows in np.array_split(batch, -(-len(batch) // _MOST_CACHE_COPIES)):
            # A copy, since a full sliding window cannot be cropped back to the prefix.
            cache = deepcopy(shared)
            if cache is not None:
                cache.batch_repeat_interleave(len(rows))
            logits = next_logits(model, [prompts[row] for row in rows], letters, cache)
            logs[rows] = logits.log_softmax(dim=1)[:, letters].cpu().numpy()
    return logs
