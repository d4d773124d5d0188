"""A greedy answer and sampled ones for each prompt, which all share one reading of it."""

from inspect import signature
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import Cache

from selgap.errors import InputError


class Generated(NamedTuple):
    """The token that ended the answer is included. `logs` are the model's, at temperature 1."""

    tokens: list[int]
    logs: list[float]


@torch.inference_mode()
def decode(
    model: Any, prompts: list[list[int]], draws: Tensor, temperature: float, stops: set[int]
) -> list[list[Generated]]:
    """For each prompt, the greedy answer and then the samples.

    `draws` holds a uniform number for each prompt, sample and token, so no sample depends on the
    rest of its batch.
    """
    device, copies, seq2seq = model.device, draws.shape[1] + 1, model.config.is_encoder_decoder
    side = "right" if seq2seq else "left"
    tokens, mask = (
        pad_sequence(rows, batch_first=True, padding_side=side).to(device)
        for rows in (
            [torch.tensor(row) for row in prompts],
            [torch.ones(len(row), dtype=torch.long) for row in prompts],
        )
    )
    if seq2seq:
        encoded = model.get_encoder()(input_ids=tokens, attention_mask=mask)[0]
        tokens = torch.full_like(tokens[:, :1], model.generation_config.decoder_start_token_id)
    # transformers is renaming this argument, and a model would swallow the other name.
    name = "cache" if "cache" in signature(model.forward).parameters else "past_key_values"
    draws = torch.cat([draws[:, :1].new_zeros(len(prompts), 1, draws.shape[2]), draws], 1)
    draws = draws.flatten(0, 1).to(device)
    answers = [Generated([], []) for _ in draws]
    live, cache = torch.arange(len(draws), device=device), None
    kept = live // copies  # for each live answer, its row in the batch that was last run
    for step in range(draws.shape[1]):
        if seq2seq:
            given = {"encoder_outputs": (encoded,), "decoder_input_ids": tokens}
        else:
            positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
            given = {"input_ids": tokens, "position_ids": positions, "logits_to_keep": 1}
        outputs = model(attention_mask=mask, use_cache=True, **given, **{name: cache})
        (cache,) = (output for output in outputs.values() if isinstance(output, Cache))
        logs = outputs.logits[kept, -1].float().log_softmax(1)
        if logs.isnan().any():
            raise InputError("The model's logits are not finite. Check the weights.")
        shares = (logs / temperature).softmax(1).cumsum(1)
        drawn = torch.searchsorted(shares, draws[live, step, None] * shares[:, -1:])[:, 0]
        chosen = torch.where(live % copies == 0, logs.argmax(1), drawn)
        chosen_logs = logs.gather(1, chosen[:, None])[:, 0].tolist()
        for row, token, log in zip(live.tolist(), chosen.tolist(), chosen_logs, strict=True):
            answers[row].tokens.append(token)
            answers[row].logs.append(log)
        goes_on = torch.tensor([token not in stops for token in chosen.tolist()], device=device)
        if not goes_on.any():
            break
        live, kept, tokens = live[goes_on], kept[goes_on], chosen[goes_on, None]
        if step == 0 or not goes_on.all():
            cache.batch_select_indices(kept)
        if seq2seq:
            encoded, mask = encoded[kept], mask[kept]
        else:
            mask = torch.cat([mask[kept], torch.ones_like(tokens)], 1)
        kept = torch.arange(len(live), device=device)
    return [answers[start : start + copies] for start in range(0, len(answers), copies)]
