"""LoRA fine-tuning by cross-entropy on the answer letter."""

import logging
import math
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch.utils.checkpoint
from peft import LoraConfig, get_peft_model
from torch import nn
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.pytorch_utils import Conv1D

from selgap.errors import InputError
from selgap.language.networks import by_length, next_logits
from selgap.runtime.checkpoints import Checkpoints, Progress
from selgap.runtime.devices import halving

log = logging.getLogger(__name__)
_LARGE = 1e9  # parameters, above which memory is scarcer than time


def fine_tune(
    model: Any,
    examples: list[tuple[list[int], int]],
    seed: int,
    batch_tokens: int,
    checkpoint: Path,
    checkpoint_seconds: float,
    *,
    rank: int,
    alpha: float,
    epochs: int,
    batch_size: int,
    learning_rate: float,
) -> tuple[Any, list[float]]:
    """Adapt the model to (prompt, answer token) pairs. Return it, and each step's mean loss."""
    torch.manual_seed(seed)
    if model.num_parameters() > _LARGE:
        _recompute_activations(model)
    adapted = get_peft_model(
        model, LoraConfig(r=rank, lora_alpha=alpha, target_modules=_targets(model))
    )
    adapter = nn.ParameterList(p for p in adapted.parameters() if p.requires_grad)
    optimiser = torch.optim.AdamW(adapter, learning_rate, weight_decay=0)
    generator = torch.Generator().manual_seed(seed)
    orders = [torch.randperm(len(examples), generator=generator) for _ in range(epochs)]
    steps = [rows.tolist() for order in orders for rows in order.split(batch_size)]
    letters = sorted({answer for _, answer in examples})

    def backward(rows: list[int], most_tokens: int) -> float:
        optimiser.zero_grad()
        prompts, total = [examples[row][0] for row in rows], 0.0
        for part in by_length(prompts, most_tokens):
            logits = next_logits(model, [prompts[row] for row in part], letters)
            answers = torch.tensor([examples[rows[row]][1] for row in part], device=logits.device)
            loss = nn.functional.cross_entropy(logits, answers, reduction="sum") / len(rows)
            loss.backward()
            total += loss.item()
        return total

    # The model stays in evaluation mode: its own dropout is off, and the adapter has none.
    with Checkpoints(checkpoint, checkpoint_seconds, adapter=adapter, optimiser=optimiser) as saved:
        progress: Progress = saved.resume() or {"step": 0, "losses": []}
        for rows in steps[progress["step"] :]:
            optimiser.param_groups[0]["lr"] = learning_rate * (1 - progress["step"] / len(steps))
            total, batch_tokens = halving(partial(backward, rows), batch_tokens)
            if not math.isfinite(total):
                raise InputError(f"The loss turned {total}. Lower the learning rate.")
            nn.utils.clip_grad_norm_(adapter, 1.0)
            optimiser.step()
            progress = {"step": progress["step"] + 1, "losses": [*progress["losses"], total]}
            level = logging.DEBUG if progress["step"] % 10 else logging.INFO
            log.log(level, "step %d of %d: loss %.4f", progress["step"], len(steps), total)
            saved.offer(progress)
    return adapted, progress["losses"]


def _recompute_activations(model: Any) -> None:
    """Gradient checkpointing. transformers' own works only in training mode, with dropout on."""
    for layer in model.modules():
        if isinstance(layer, GradientCheckpointingLayer):
            forward = partial(type(layer).forward, layer)
            layer.forward = partial(torch.utils.checkpoint.checkpoint, forward, use_reentrant=False)


def _targets(model: Any) -> list[str]:
    """The attention and MLP projections, by full name: a vision tower has a `q_proj` too."""
    language = model if model.config.is_encoder_decoder else model.get_decoder()
    inside = set(language.modules()) - {model.get_output_embeddings()}
    layers = model.named_modules()
    return [name for name, m in layers if m in inside and isinstance(m, nn.Linear | Conv1D)]
