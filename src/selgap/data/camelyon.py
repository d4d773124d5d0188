"""Camelyon17, with the official splits as `wilds` defines them."""

import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from selgap.data.archives import PATCHES
from selgap.data.dataset import Dataset, Split
from selgap.data.images import ImageFiles
from selgap.errors import InputError


def camelyon17(
    folder: Path, sizes: Sequence[int] | None = (302_436, 33_560, 34_904, 85_054)
) -> Dataset:
    """Hospitals are numbered from 0, as in the metadata. `sizes` are those of the four splits."""
    # Where it can import `outdated`, wilds goes online to look for a newer version of itself.
    sys.modules.setdefault("outdated", None)  # type: ignore[arg-type]
    from wilds.datasets.camelyon17_dataset import Camelyon17Dataset

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        official = Camelyon17Dataset(root_dir=str(folder), download=False)
    files = official._input_array  # wilds has no public list of its files
    hospitals = official.metadata_array[:, official.metadata_fields.index("hospital")].numpy()
    packed = Path(official.data_dir, PATCHES)
    root, archive = ("", ZipFile(packed)) if packed.exists() else (official.data_dir, None)
    everything = Split(
        ImageFiles([Path(root, file) for file in files], 96, archive),
        official.y_array.numpy(),
        np.array([Path(file).stem.removeprefix("patch_") for file in files]),
        groups={"hospital": hospitals.astype(str)},
    )
    splits = {
        name: everything.take(np.flatnonzero(official.split_array == official.split_dict[name]))
        for name in ("train", "id_val", "val", "test")
    }
    counts = [len(split.labels) for split in splits.values()]
    if sizes and counts != list(sizes):
        raise InputError(
            f"Camelyon17's splits {', '.join(splits)} have {counts} rows here, and not "
            f"{list(sizes)}. Fetch it again, or set the dataset's `options.sizes` to null to use a "
            "part on purpose."
        )
    return Dataset(["normal", "tumour"], splits)
