"""Another dataset's rows, for the models of a base dataset: as a shift, or from outside it."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from selgap.checks import Array
from selgap.data.copies import same_images
from selgap.data.dataset import Dataset, Rows, Split
from selgap.data.images import ImageFiles, images_in
from selgap.data.texts import same_texts
from selgap.errors import InputError
from selgap.predictions import NO_CLASS
from selgap.readers.columns import classes

log = logging.getLogger(__name__)


def as_shift(base: Dataset, other: Dataset, left_out: list[str]) -> Dataset:
    """All its splits but those that are for fitting. Its classes are matched by name."""
    places = classes.places(other.classes, base.classes)
    places[classes.places(other.classes, left_out) >= 0] = NO_CLASS
    if places.min() == classes.UNKNOWN:
        raise InputError(
            f"The shift has the class `{other.classes[places.argmin()]}`, but the dataset has only "
            f"{classes.listed(base.classes)}. Rename it, or make these rows a dataset, and select "
            "that as `outside`."
        )
    splits = {}
    for name, split in other.splits.items():
        if name not in ("train", "validation"):
            labels = np.append(places, NO_CLASS)[split.labels]
            splits[name] = _for_models_of(base, replace(split, labels=labels))
    return Dataset(base.classes, splits)


def with_outside(base: Dataset, other: Dataset) -> Dataset:
    """The base's test rows, and then those of the `other` whose class the base lacks."""
    inside, test = base.splits["test"], other.splits["test"]
    is_new = np.append(classes.places(other.classes, base.classes) < 0, True)[test.labels]
    if not is_new.any():
        raise InputError("Every class of the `outside` dataset is one of this dataset's too.")
    if not is_new.all():
        log.warning("%d outside rows are left out, since their class is inside.", (~is_new).sum())
    outside = _for_models_of(base, test.take(np.flatnonzero(is_new)))
    joined = Split(
        _Joined(inside.inputs, outside.inputs),
        np.append(inside.labels, np.full(len(outside.labels), NO_CLASS)),
        np.append(inside.ids.astype(str), np.strings.add("outside/", outside.ids.astype(str))),
    )
    return Dataset(base.classes, {"test": joined})


def with_outside_images(base: Dataset, folder: Path) -> Dataset:
    """The base's test rows, and then every image under the folder."""
    paths, sample = images_in(folder), base.splits["test"].inputs[np.arange(1)]
    if not paths or sample.ndim != 4:
        raise InputError("A source as `outside` must hold images, and so must the dataset.")
    ids = np.array([path.relative_to(folder).as_posix() for path in paths])
    images = Split(ImageFiles(paths, sample.shape[1]), np.full(len(paths), NO_CLASS), ids)
    return with_outside(base, Dataset([], {"test": images}))


def _for_models_of(base: Dataset, split: Split) -> Split:
    """In the form of the base's inputs, and without the copies of its training rows."""
    train = base.splits["train"].inputs
    ours, theirs = (inputs[np.arange(1)].shape[1:] for inputs in (train, split.inputs))
    if len(ours) != len(theirs) or (len(ours) == 1 and ours != theirs):
        raise InputError(
            f"One dataset's inputs have the shape {ours}, and the other's {theirs}. Both need "
            "images, texts, or vectors of one length."
        )
    if ours != theirs:
        split = replace(split, inputs=_Reshaped(split.inputs, ours))
    same = same_images if len(ours) == 3 else same_texts
    if len(ours) > 1 and (is_copy := np.isin(same(split.inputs), same(train))).any():
        log.warning("%d rows are left out: each is a copy of a training row.", is_copy.sum())
        return split.take(np.flatnonzero(~is_copy))
    return split


@dataclass(frozen=True, eq=False)
class _Reshaped:
    """Images are resized whole. Texts are cut or padded."""

    inputs: Rows
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: Array) -> Array:
        given = self.inputs[rows]
        if given.ndim == 3:
            return np.pad(given, ((0, 0), (0, 0), (0, self.shape[1])))[..., : self.shape[1]]
        height, width, channels = self.shape
        images = (Image.fromarray(own[..., 0] if own.shape[-1] == 1 else own) for own in given)
        converted = (image.convert("L" if channels == 1 else "RGB") for image in images)
        resized = [image.resize((width, height), Image.Resampling.BILINEAR) for image in converted]
        return np.array(resized).reshape(-1, *self.shape)


@dataclass(frozen=True, eq=False)
class _Joined:
    first: Rows
    second: Rows

    def __len__(self) -> int:
        return len(self.first) + len(self.second)

    def __getitem__(self, rows: Array) -> Array:
        count = len(self.first)
        return np.stack(
            [
                (self.first[row] if row < count else self.second[row - count])[0]
                for row in rows[:, None]
            ]
        )
