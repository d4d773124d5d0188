"""Loading a language model, and its logits for the token that follows each prompt."""

from inspect import signature
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

from selgap.errors import InputError
from selgap.runtime.devices import precision


def load_model(weights: Path, device: torch.device) -> Any:
    seq2seq = AutoConfig.from_pretrained(weights).is_encoder_decoder
    # Never float16: Gemma and T5 are both reported to overflow in it.
    dtype = torch.bfloat16 if precision(device) == torch.bfloat16 else torch.float32
    model, loading = (AutoModelForSeq2SeqLM if seq2seq else AutoModelForCausalLM).from_pretrained(
        weights, dtype=dtype, use_safetensors=True, output_loading_info=True
    )
    if missing := sorted(loading["missing_keys"]):
        raise InputError(
            f"The checkpoint in {weights.resolve()} lacks {len(missing)} weights, such as "
            f"{missing[0]}, which would be random. Fetch it again."
        )
    return model.to(device).eval()


def next_logits(
    model: Any, prompts: list[list[int]], letters: list[int], cache: Any = None
) -> Tensor:
    """Float32 logits over the vocabulary, one row a prompt. A decoder continues from `cache`."""
    device = model.device
    lengths = torch.tensor([len(tokens) for tokens in prompts], device=device)
    # Padding is on the right, where a causal model cannot see it and no position moves.
    tokens = pad_sequence([torch.tensor(row) for row in prompts], batch_first=True).to(device)
    rows, columns = torch.arange(len(prompts), device=device), torch.tensor(letters, device=device)
    if model.config.is_encoder_decoder:
        last = torch.zeros_like(lengths)
        arguments = {
            "attention_mask": (
                torch.arange(tokens.shape[1], device=device) < lengths[:, None]
            ).long(),
            "decoder_input_ids": last[:, None] + model.generation_config.decoder_start_token_id,
        }
    else:
        # transformers is renaming this argument, and a model would swallow the other name.
        name = "cache" if "cache" in signature(model.forward).parameters else "past_key_values"
        last, arguments = lengths - 1, {name: cache}

    def last_position(_: nn.Linear, inputs: tuple[Tensor]) -> Tensor:
        return inputs[0][rows, last, None]

    def exact_letters(head: nn.Linear, inputs: tuple[Tensor], logits: Tensor) -> Tensor:
        # Rounded to bfloat16, the letters' logits would tie many questions.
        bias = None if head.bias is None else head.bias[columns].float()
        exact = nn.functional.linear(inputs[0].float(), head.weight[columns].float(), bias)
        return logits.float().index_copy(-1, columns, exact)

    head = model.get_output_embeddings()
    with head.register_forward_pre_hook(last_position), head.register_forward_hook(exact_letters):
        return model(input_ids=tokens, use_cache=cache is not None, **arguments).logits[:, 0]


def by_length(prompts: list[list[int]], batch_tokens: int) -> list[list[int]]:
    """The rows in batches of similar length, each of at most `batch_tokens` or else one row."""
    batches: list[list[int]] = []
    for row in sorted(range(len(prompts)), key=lambda row: -len(prompts[row])):
        longest = len(prompts[batches[-1][0]]) if batches else 0
        roomy = batches and longest * (len(batches[-1]) + 1) <= batch_tokens
        if roomy and len(prompts[row]) >= 0.8 * longest:
            batches[-1].append(row)
        else:
            batches.append([row])
    return batches
