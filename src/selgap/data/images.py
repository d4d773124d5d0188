"""Image files as rows of an array, and a user's own folder of them as a dataset."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from PIL import Image, ImageOps

from selgap.checks import Array
from selgap.data.dataset import Dataset, Split, stratified
from selgap.errors import InputError

_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}


@dataclass(frozen=True, eq=False)
class ImageFiles:
    """Decoded on demand to upright RGB, and resized whole to `side` by `side`.

    With an `archive`, the paths lie within it.
    """

    paths: Sequence[Path]
    side: int
    archive: ZipFile | None = None

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, rows: Array) -> Array:
        with ThreadPoolExecutor(4) as workers:
            return np.stack(list(workers.map(self._read, [self.paths[row] for row in rows])))

    def _read(self, path: Path) -> Array:
        try:
            stored = BytesIO(self.archive.read(path.as_posix())) if self.archive else path
            with Image.open(stored) as image:
                if image.mode in ("I", "F") or image.mode.startswith("I;16"):
                    raise InputError("it has over 8 bits a channel, which RGB would clip")
                upright = ImageOps.exif_transpose(image).convert("RGB")
                return np.asarray(upright.resize((self.side,) * 2, Image.Resampling.BILINEAR))
        except (
            OSError,
            ValueError,
            KeyError,
            BadZipFile,
            SyntaxError,
            Image.DecompressionBombError,
        ) as error:
            raise InputError(
                f"Cannot read the image {path.resolve()} ({error}). Replace or remove it."
            ) from error


def image_folder(folder: Path, side: int = 256, test_share: float = 0.2) -> Dataset:
    """One subfolder a class, either under `train/` and `test/`, or to be split here."""
    if (folder / "train").is_dir() and (folder / "test").is_dir():
        classes = _classes(folder / "train")
        if unknown := sorted(set(_classes(folder / "test")) - set(classes)):
            raise InputError(f"The class `{unknown[0]}` is in test/ but not in train/ of {folder}.")
        splits = {name: _split(folder, folder / name, classes, side) for name in ("train", "test")}
        return Dataset(classes, splits)
    classes = _classes(folder)
    everything = _split(folder, folder, classes, side)
    test, train = stratified(everything.labels, test_share)
    return Dataset(classes, {"train": everything.take(train), "test": everything.take(test)})


def _classes(folder: Path) -> list[str]:
    classes = sorted(p.name for p in folder.iterdir() if p.is_dir() and _images(p))
    if len(classes) < 2:
        raise InputError(f"{folder.resolve()} needs a subfolder of images for each of 2+ classes.")
    return classes


def _images(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder.parent).parts)
    )


def _split(root: Path, folder: Path, classes: list[str], side: int) -> Split:
    labelled = [
        (path, label) for label, name in enumerate(classes) for path in _images(folder / name)
    ]
    paths, labels = zip(*labelled, strict=True)
    ids = np.array([path.relative_to(root).as_posix() for path in paths])
    return Split(ImageFiles(paths, side), np.array(labels), ids)
