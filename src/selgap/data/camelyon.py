"""Camelyon17, with the official splits as `wilds` defines them."""

import sys
import warnings
from pathlib import Path

import numpy as np

from selgap.data.dataset import Dataset, Split
from selgap.data.images import ImageFiles


def camelyon17(folder: Path) -> Dataset:
    """Hospitals are numbered from 0, as in the metadata."""
    # Where it can import `outdated`, wilds goes online to look for a newer version of itself.
    sys.modules.setdefault("outdated", None)  # type: ignore[arg-type]
    from wilds.datasets.camelyon17_dataset import Camelyon17Dataset

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        official = Camelyon17Dataset(root_dir=str(folder), download=False)
    files = official._input_array  # wilds has no public list of its files
    hospitals = official.metadata_array[:, official.metadata_fields.index("hospital")].numpy()
    everything = Split(
        ImageFiles([Path(official.data_dir, file) for file in files], 96),
        official.y_array.numpy(),
        np.array([Path(file).stem.removeprefix("patch_") for file in files]),
        groups={"hospital": hospitals.astype(str)},
    )
    splits = {
        name: everything.take(np.flatnonzero(official.split_array == official.split_dict[name]))
        for name in ("train", "id_val", "val", "test")
    }
    return Dataset(["normal", "tumour"], splits)
