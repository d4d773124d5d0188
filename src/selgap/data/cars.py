"""StanfordCars, in torchvision's layout."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat

from selgap.data.dataset import Dataset, Split
from selgap.data.images import ImageFiles
from selgap.errors import InputError

# The devkit's own test annotations have no classes.
ANNOTATIONS = {"train": "devkit/cars_train_annos.mat", "test": "cars_test_annos_withlabels.mat"}


def stanford_cars(folder: Path, side: int = 256) -> Dataset:
    names = loadmat(folder / "devkit/cars_meta.mat", squeeze_me=True)["class_names"]
    splits = {}
    for name, file in ANNOTATIONS.items():
        rows = loadmat(folder / file, squeeze_me=True)["annotations"]
        if "class" not in rows.dtype.names:
            raise InputError(f"{folder / file} has no classes. Use the annotations with labels.")
        # File names repeat between the splits, and classes count from 1.
        ids = np.array([f"cars_{name}/{image}" for image in rows["fname"]])
        images = ImageFiles([folder / id_ for id_ in ids], side)
        splits[name] = Split(images, rows["class"].astype(np.int64) - 1, ids)
    return Dataset([str(name) for name in names], splits)
