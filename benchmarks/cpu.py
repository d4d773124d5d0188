"""SimpleCNN on the CPU: all cores beside one, and bfloat16 beside float32."""

import os
from argparse import Namespace
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import nn

from benchmarks.timing import race
from benchmarks.training import images, our_loop
from selgap.runtime.records import Recipe


def run(options: Namespace) -> None:
    splits, cores = images(options), os.cpu_count() or 1
    data, recipe = (
        splits["train"].take(np.arange(6400)),
        Recipe(2, 128, 0.01, 0.9, 1e-4, [], 0, False),
    )
    test = torch.tensor(splits["test"].inputs[:2000]).permute(0, 3, 1, 2) / 255

    def trained(threads: int, bfloat16: bool = False) -> nn.Module:
        torch.set_num_threads(threads)
        torch.manual_seed(0)
        return our_loop("cnn", data, replace(recipe, bfloat16=bfloat16), torch.device("cpu"))

    @torch.no_grad()
    def agree(first: nn.Module, second: nn.Module) -> bool:
        return bool((first(test).argmax(dim=1) == second(test).argmax(dim=1)).float().mean() > 0.8)

    race(f"{cores} threads, one thread", partial(trained, cores), partial(trained, 1), agree, 3)
    if torch.cpu._is_avx512_bf16_supported():
        race("bfloat16, float32", partial(trained, 1, True), partial(trained, 1), agree, 3)
    else:
        print("  bfloat16: not timed, since this processor lacks AVX-512 BF16")
