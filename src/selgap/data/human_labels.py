"""Human labels: CIFAR-10H on the test images, CIFAR-10N and CIFAR-100N on the training images."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from selgap import checks
from selgap.checks import Array
from selgap.data.annotations import Annotations, Subset
from selgap.data.dataset import Dataset
from selgap.errors import InputError


def cifar10h(base: Dataset, folder: Path) -> Annotations:
    test, path = base.splits["test"], folder / "cifar10h-counts.npy"
    votes = checks.votes(np.load(path, allow_pickle=False), str(path))
    # The top vote is the official label on 99% of the images, and on 10% in any other order.
    if len(votes) != len(test.labels) or np.mean(votes.argmax(axis=1) == test.labels) < 0.5:
        raise InputError(f"{path} does not match the test images. Use CIFAR-10 in official order.")
    return Annotations({"test": Subset("test", test.ids, votes)})


def cifar10n(base: Dataset, folder: Path) -> Annotations:
    labels = _labels_of(base, folder / "CIFAR-10_human.pt")
    given = np.column_stack([labels[f"random_label{annotator}"] for annotator in (1, 2, 3)])
    votes = (given[:, :, None] == np.arange(len(base.classes))).sum(axis=1)
    return _by_noise(base, (given != labels["clean_label"][:, None]).sum(axis=1), votes)


def cifar100n(base: Dataset, folder: Path) -> Annotations:
    """With one vote an image there is no posterior, and so no budget."""
    labels = _labels_of(base, folder / "CIFAR-100_human.pt")
    coarse = labels["noisy_coarse_label"] != labels["clean_coarse_label"]
    return _by_noise(base, 2 * coarse + (labels["noisy_label"] != labels["clean_label"]), None)


def cifar10n_labels(base: Dataset, folder: Path, key: str) -> Dataset:
    """The training rows get the annotators' labels under `key`. The others keep the clean ones."""
    labels = _labels_of(base, folder / "CIFAR-10_human.pt", "train")
    if key not in labels:
        raise InputError(f"CIFAR-10N has no labels `{key}`. It has: {', '.join(labels)}.")
    noisy = replace(base.splits["train"], labels=labels[key])
    return replace(base, splits=base.splits | {"train": noisy})


def _labels_of(base: Dataset, path: Path, of_split: str = "validation") -> dict[str, Array]:
    """The file's labels for a split's rows, once its order is shown to be the dataset's."""
    labels = read_labels(path)
    rows = {}
    if of_split not in base.splits:
        raise InputError(
            "CIFAR-N has labels for training images only. Hold some out with the dataset's "
            "`validation`, as `cifar10_80` does."
        )
    for name in {"train", "validation"} & base.splits.keys():
        split = base.splits[name]
        rows[name] = np.array([int(id_.rpartition("/")[2]) for id_ in split.ids])
        clean = labels["clean_label"]
        if rows[name].max() >= len(clean) or (clean[rows[name]] != split.labels).any():
            raise InputError(
                f"`clean_label` in {path} differs from the labels of the training images. "
                "They must be the same dataset, in the official order."
            )
    return {key: values[rows[of_split]] for key, values in labels.items()}


def read_labels(path: Path) -> dict[str, Array]:
    """Unpickle a CIFAR-N file, allowing nothing but integer arrays and plain containers."""
    import torch

    rebuild = np.empty(0).__reduce__()[0]
    allowed: list[Any] = [(rebuild, "numpy.core.multiarray._reconstruct"), rebuild]
    with torch.serialization.safe_globals([*allowed, np.ndarray, np.dtype, np.dtypes.Int64DType]):
        return {key: np.asarray(v) for key, v in torch.load(path, weights_only=True).items()}


def _by_noise(base: Dataset, noise: Array, votes: Array | None) -> Annotations:
    ids = base.splits["validation"].ids
    order = np.lexsort((np.random.default_rng(0).permutation(len(ids)), -noise))
    shares = {"all": 1, "noisiest50": 0.5, "noisiest25": 0.25, "noisiest10": 0.1}
    chosen = {name: order[: int(np.ceil(share * len(ids)))] for name, share in shares.items()}
    return Annotations(
        {
            name: Subset("validation", ids[rows], None if votes is None else votes[rows])
            for name, rows in chosen.items()
        }
    )
