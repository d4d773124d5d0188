"""The scores of one generated answer, for the audit and the pipeline. Higher means surer."""

from collections import Counter
from collections.abc import Hashable, Sequence
from math import log

OF_TOKENS = ("logprob_sum", "logprob_mean", "logprob_min")
OF_SAMPLES = ("agreement", "negative_semantic_entropy")


def of_tokens(logs: Sequence[float]) -> dict[str, float]:
    return dict(zip(OF_TOKENS, (sum(logs), sum(logs) / len(logs), min(logs)), strict=True))


def of_samples(answer: Hashable, samples: Sequence[Hashable]) -> dict[str, float]:
    """Equivalent answers must be equal here."""
    shares = sorted(count / len(samples) for count in Counter(samples).values())
    values = samples.count(answer) / len(samples), sum(share * log(share) for share in shares)
    return dict(zip(OF_SAMPLES, values, strict=True))
