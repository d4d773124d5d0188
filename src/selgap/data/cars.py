"""StanfordCars, in torchvision's layout."""

from dataclasses import replace
from hashlib import sha256
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import loadmat

from selgap.data.dataset import Dataset, Split, row_ids
from selgap.data.images import ImageFiles
from selgap.errors import InputError

# The devkit's own test annotations have no classes.
ANNOTATIONS = {"train": "devkit/cars_train_annos.mat", "test": "cars_test_annos_withlabels.mat"}


def stanford_cars(folder: Path, side: int = 256, by_content: bool = False) -> Dataset:
    """The mirror has another order and no file names. `by_content`, every copy gives one order."""
    names = loadmat(folder / "devkit/cars_meta.mat", squeeze_me=True)["class_names"]
    splits = {}
    for name, file in ANNOTATIONS.items():
        rows = loadmat(folder / file, squeeze_me=True)["annotations"]
        if "class" not in rows.dtype.names:
            raise InputError(f"{folder / file} has no classes. Use the annotations with labels.")
        # File names repeat between the splits, and classes count from 1.
        ids = np.array([f"cars_{name}/{image}" for image in rows["fname"]])
        paths, labels = [folder / id_ for id_ in ids], rows["class"].astype(np.int64) - 1
        splits[name] = Split(ImageFiles(paths, side), labels, ids)
        if by_content:
            order = sorted(range(len(ids)), key=lambda row: _content(paths[row], labels[row]))
            splits[name] = replace(splits[name].take(np.array(order)), ids=row_ids(name, len(ids)))
    return Dataset([str(name) for name in names], splits)


def _content(path: Path, label: int) -> tuple[bytes, bytes]:
    """Size and class settle nearly all of the order, even if a copy was encoded again."""
    stored = path.read_bytes()
    with Image.open(BytesIO(stored)) as image:
        return sha256(f"{image.size} {label}".encode()).digest(), sha256(stored).digest()
