"""What the tests of `make test-gpu` share. Like them, it needs none of the workflow's packages."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from selgap.runtime import devices
from selgap.runtime.records import Objective, Piece

DEVICE = devices.require(os.environ.get("SELGAP_TEST_DEVICE", "cpu"))
SHIPPED = yaml.safe_load((Path(__file__).parents[2] / "config.yaml").read_text("utf-8"))
native_precision = devices.precision


def shipped(section, name):
    spec, kind = SHIPPED[section][name], Objective if section == "objectives" else Piece
    return kind(spec["definition"], spec.get("options", {}))


def images(labels, side=32):
    """Brightness follows the class, so they can be learnt."""
    noise = np.random.default_rng(len(labels)).integers(0, 120, (len(labels), side, side, 3))
    return (noise + 130 * (labels / max(labels.max(), 1))[:, None, None, None]).astype(np.uint8)


def use_precision(monkeypatch, precision):
    for module in ("runtime.devices", "vision.training", "language.networks"):
        monkeypatch.setattr(f"selgap.{module}.precision", precision)


@pytest.fixture(autouse=True)
def exact(monkeypatch):
    """Answers worked by hand need float32, and resuming exactly needs deterministic kernels."""
    if DEVICE.type == "cuda":
        use_precision(monkeypatch, lambda *_: torch.float32)
        for name, value in {"benchmark": False, "deterministic": True, "allow_tf32": False}.items():
            monkeypatch.setattr(torch.backends.cudnn, name, value)
