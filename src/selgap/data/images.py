"""Image files as rows of an array, and a user's own folder of them as a dataset."""

import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from PIL import Image, ImageOps

from selgap.checks import Array
from selgap.data.copies import same_images
from selgap.data.dataset import Dataset, Split, by_split, stratified
from selgap.errors import InputError

log = logging.getLogger(__name__)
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
                upright = _in_colour(ImageOps.exif_transpose(image))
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


def _in_colour(image: Image.Image) -> Image.Image:
    """Transparency is dropped, unless it is all that there is to a drawing in one colour."""
    colours = image.convert("RGB")
    if image.has_transparency_data and (only := colours.getcolors(1)):
        ground = Image.new("RGB", image.size, "white" if np.mean(only[0][1]) < 128 else "black")
        return Image.composite(colours, ground, image.convert("RGBA"))
    return colours


def image_folder(folder: Path, side: int = 256, test_share: float = 0.2) -> Dataset:
    """One subfolder a class, under folders such as `train/` and `test/`, or to be split here.

    A further folder beside those is a further split.
    """
    parts = _split_folders(folder)
    classes = _classes(parts["train"], fewest=1 if test_share == 1 else 2)
    for part in parts.values():
        if unknown := sorted(_subfolders(part) - set(classes)):
            raise InputError(
                f"The class `{unknown[0]}` is in {part.name}/ but not in {parts['train'].name}/ "
                f"of {folder.resolve()}."
            )
    splits = {name: _split(folder, part, classes, side) for name, part in parts.items()}
    if len(splits) == 1:
        everything = splits["train"]
        test, train = stratified(everything.labels, test_share, everything.copies)
        splits = {"train": everything.take(train), "test": everything.take(test)}
    return Dataset(classes, splits)


def _split_folders(folder: Path) -> dict[str, Path]:
    """A folder `train` that holds the images themselves is a class, beside `bus` for example."""
    inside = [path for path in sorted(folder.iterdir()) if path.is_dir() and images_in(path)]
    named = by_split({path.name: path for path in inside})
    if "train" not in named and (alike := _by_one_word(inside)):
        for path in inside:
            if not any(used.is_relative_to(path) for used in alike.values()):
                log.warning("%s/ is not used, since its name is that of no split.", path.name)
        return alike
    has_classes = "train" in named and any(map(images_in, named["train"].glob("*/")))
    if len(named) < 2 and not (has_classes and len(inside) == 1):
        return {"train": folder}
    if not has_classes:
        raise InputError(
            f"{' and '.join(path.name for path in named.values())} in {folder.resolve()} are named "
            "like splits. Give it a folder `train`, and in each split a subfolder for each class."
        )
    for path in (path for path in inside if path not in named.values()):
        if "test" in named and _subfolders(path) & _subfolders(named["train"]):
            if named.setdefault(name := re.sub(r"\W+", "_", path.name.casefold()), path) != path:
                raise InputError(f"{path.name}/ and {named[name].name}/ are one split. Rename one.")
        else:
            log.warning("%s/ is not used. A further split needs test/, and the classes.", path.name)
    return named


def _by_one_word(folders: list[Path]) -> dict[str, Path]:
    """As in `seg_train/` and `seg_test/`, which an archive may have nested in their own names."""
    if not all(any(map(images_in, path.glob("*/"))) for path in folders):
        return {}
    words = [re.split(r"[\W_]+", path.name.casefold()) for path in folders]
    for end in (-1, 0):
        if len({" ".join(own[:-1] if end else own[1:]) for own in words}) == 1:
            named = by_split({own[end]: path for own, path in zip(words, folders, strict=True)})
            if {"train", "test"} <= named.keys():
                return {
                    split: inner if (inner := path / path.name).is_dir() else path
                    for split, path in named.items()
                }
    return {}


def _subfolders(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir() if path.is_dir() and images_in(path)}


def _classes(folder: Path, fewest: int) -> list[str]:
    classes = sorted(_subfolders(folder))
    if len(classes) < fewest:
        raise InputError(f"{folder.resolve()} needs a subfolder of images for each of 2+ classes.")
    return classes


def images_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder.parent).parts)
    )


def _split(root: Path, folder: Path, classes: list[str], side: int) -> Split:
    labelled = [
        (path, label) for label, name in enumerate(classes) for path in images_in(folder / name)
    ]
    if not labelled:
        raise InputError(f"{folder.resolve()} needs a subfolder of images for each class.")
    paths, labels = zip(*labelled, strict=True)
    ids = np.array([path.relative_to(root).as_posix() for path in paths])
    images = ImageFiles(paths, side)
    return Split(images, np.array(labels), ids, copies=same_images(images))
