"""CIFAR-10 and CIFAR-100 from their binary versions, which need no pickle, and CIFAR-10-C."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from selgap.checks import Array
from selgap.data.dataset import Dataset, Split, numbered_split
from selgap.errors import InputError

CIFAR10_CLASSES = "airplane automobile bird cat deer dog frog horse ship truck"
# The archive holds four more, which are not part of the benchmark.
CORRUPTIONS = (
    *("gaussian_noise", "shot_noise", "impulse_noise"),
    *("defocus_blur", "glass_blur", "motion_blur", "zoom_blur"),
    *("snow", "frost", "fog", "brightness"),
    *("contrast", "elastic_transform", "pixelate", "jpeg_compression"),
)
_PIXELS = 3 * 32 * 32


def cifar10(folder: Path) -> Dataset:
    batches = folder / "cifar-10-batches-bin"
    train = _read("train", [batches / f"data_batch_{number}.bin" for number in range(1, 6)], 1)
    test = _read("test", [batches / "test_batch.bin"], 1)
    return Dataset(CIFAR10_CLASSES.split(), {"train": train, "test": test})


def cifar100(folder: Path) -> Dataset:
    splits = {s: _read(s, [folder / f"cifar-100-binary/{s}.bin"], 2) for s in ("train", "test")}
    return Dataset([str(label) for label in range(100)], splits)


def cifar10c(base: Dataset, folder: Path) -> Dataset:
    """At each severity, every test image once, under one of the 15 corruptions."""
    test, root = base.splits["test"], folder / "CIFAR-10-C"
    count = len(test.labels)
    if not np.array_equal(np.load(root / "labels.npy"), np.tile(test.labels, 5)):
        raise InputError(f"{root}/labels.npy is not five times the labels of the test split.")
    kinds = balanced_draw(count, len(CORRUPTIONS))
    images = np.empty((5, count, 32, 32, 3), np.uint8)
    for kind, name in enumerate(CORRUPTIONS):
        stored = np.load(root / f"{name}.npy", mmap_mode="r").reshape(images.shape)
        images[:, kinds == kind] = stored[:, kinds == kind]
    groups = {"corruption": np.array(CORRUPTIONS)[kinds]}
    splits = {f"severity{s + 1}": replace(test, inputs=images[s], groups=groups) for s in range(5)}
    return Dataset(base.classes, splits)


def balanced_draw(rows: int, kinds: int) -> Array:
    return np.random.default_rng(0).permutation(rows) % kinds


def _read(name: str, paths: list[Path], label_bytes: int) -> Split:
    """Each record is its labels, the finest last, and then the red, green and blue planes."""
    for path in paths:
        if path.stat().st_size % (label_bytes + _PIXELS):
            raise InputError(f"{path} ends within a record. It is truncated: fetch it again.")
    records = np.concatenate([np.fromfile(path, np.uint8) for path in paths])
    records = records.reshape(-1, label_bytes + _PIXELS)
    images = records[:, label_bytes:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    return numbered_split(name, images, records[:, label_bytes - 1].astype(np.int64))
