"""Corruptions that selgap generates itself. They are not CIFAR-10-C, nor calibrated to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from selgap.checks import Array
from selgap.data.cifar import balanced_draw
from selgap.data.dataset import Dataset, Rows

Corruption = Callable[[Array, int, np.random.Generator], Array]


def _jpeg(image: Array, severity: int, rng: np.random.Generator) -> Array:
    stored = BytesIO()
    Image.fromarray(image.astype(np.uint8)).save(stored, "JPEG", quality=90 // (severity + 1))
    return np.asarray(Image.open(stored))


def _impulses(image: Array, severity: int, rng: np.random.Generator) -> Array:
    hit = rng.random(image.shape) < 0.015 * severity
    return np.where(hit, 255 * rng.integers(2, size=image.shape), image)


_KINDS: dict[str, Corruption] = {
    "noise": lambda image, severity, rng: image + rng.normal(0, 8 * severity, image.shape),
    "impulses": _impulses,
    "blur": lambda image, severity, _: gaussian_filter(image, 0.2 + 0.25 * severity, axes=(0, 1)),
    "contrast": lambda image, severity, _: image.mean() + (image - image.mean()) * 0.7**severity,
    "brightness": lambda image, severity, _: image + 20 * severity,
    "jpeg": _jpeg,
}


def generated(base: Dataset, severities: tuple[int, ...] = (1, 2, 3, 4, 5)) -> Dataset:
    """At each severity, every test image once, under one of six corruptions."""
    test = base.splits["test"]
    kinds = np.array(list(_KINDS))[balanced_draw(len(test.labels), len(_KINDS))]
    splits = {
        f"severity{severity}": replace(
            test, inputs=_Corrupted(test.inputs, kinds, severity), groups={"corruption": kinds}
        )
        for severity in severities
    }
    return Dataset(base.classes, splits)


def one_kind(base: Dataset, severity: int) -> Dataset:
    """A split for each corruption, with every test image under it."""
    test = base.splits["test"]
    each = {kind: np.full(len(test.labels), kind) for kind in _KINDS}
    inputs = {kind: _Corrupted(test.inputs, kinds, severity) for kind, kinds in each.items()}
    return Dataset(base.classes, {kind: replace(test, inputs=own) for kind, own in inputs.items()})


@dataclass(frozen=True, eq=False)
class _Corrupted:
    images: Rows
    kinds: Array
    severity: int

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, rows: Array) -> Array:
        changed = [
            _KINDS[self.kinds[row]](image.astype(float), self.severity, np.random.default_rng(row))
            for row, image in zip(rows, self.images[rows], strict=True)
        ]
        return np.clip(np.rint(changed), 0, 255).astype(np.uint8)
