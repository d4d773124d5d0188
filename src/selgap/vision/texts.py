"""Hugging Face's text encoders as backbones. They train as image backbones do."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from selgap.data.texts import decoded
from selgap.errors import InputError
from selgap.vision.models import Shape


class Tokens:
    """From a batch of stored texts to a model's arguments, cut at `max_tokens`."""

    def __init__(self, weights: Path, max_tokens: int) -> None:
        from transformers import AutoTokenizer

        self.tokenizer = AutoTokenizer.from_pretrained(weights)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.most = min(max_tokens, self.tokenizer.model_max_length)

    def __call__(self, inputs: Tensor) -> Any:
        texts = decoded(inputs.cpu().numpy())
        options = {"padding": True, "truncation": True, "max_length": self.most}
        return self.tokenizer(texts, return_tensors="pt", **options).to(inputs.device)


class Encoder(nn.Module):
    """Its features are the mean of the tokens' last hidden states, or the `first` token's."""

    reads_text = True

    def __init__(
        self, shape: Shape, weights: Path, max_tokens: int = 128, pooling: str = "mean"
    ) -> None:
        from transformers import AutoModel

        super().__init__()
        if pooling not in ("mean", "first"):
            raise InputError(f"`pooling` is {pooling!r}, but it must be mean or first.")
        model, loading = AutoModel.from_pretrained(
            weights, dtype=torch.float32, output_loading_info=True
        )
        if missing := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
            raise InputError(f"The checkpoint in {weights} lacks weights, such as {missing[0]}.")
        self.model = model.get_encoder() if model.config.is_encoder_decoder else model
        self.tokens, self.pooling = Tokens(weights, max_tokens), pooling

    def forward(self, inputs: Tensor) -> Tensor:
        tokens = self.tokens(inputs)
        hidden, mask = self.model(**tokens).last_hidden_state, tokens["attention_mask"][..., None]
        if self.pooling == "first":
            return hidden[:, 0]
        return (hidden * mask).sum(dim=1) / mask.sum(dim=1).clamp_min(1)
