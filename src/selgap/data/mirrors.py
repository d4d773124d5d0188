"""Rebuilding the official layouts from the Parquet mirrors on Hugging Face."""

import csv
import gzip
import json
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from pyarrow import ipc, parquet
from scipy.io import savemat

from selgap.data.archives import packed_patches
from selgap.data.cars import ANNOTATIONS
from selgap.data.difficulty import REDUX_FILE
from selgap.data.exams import ARC_FILE, ARC_SPLITS
from selgap.errors import InputError
from selgap.files import Json

# The mirror holds the training batches in another order. Each begins with its own labels.
_FIRST_LABELS: dict[tuple[int, ...], int] = {
    (6, 9, 9, 4, 1): 1,
    (1, 6, 6, 8, 8): 2,
    (8, 5, 0, 6, 9): 3,
    (0, 6, 0, 2, 7): 4,
    (1, 8, 5, 1, 5): 5,
}
_FIRST_FINE_LABELS = {"train": (19, 29, 0, 11, 1), "test": (49, 33, 72, 51, 71)}


def cifar10(downloads: list[Path], folder: Path) -> None:
    root = _made(folder / "cifar-10-batches-bin")
    (root / "test_batch.bin").write_bytes(b"".join(_records(downloads, "test", "label")))
    train = list(_records(downloads, "train", "label"))
    size = len(train) // 5
    for start in range(0, len(train), size):
        batch = train[start : start + size]
        number = _FIRST_LABELS.get(tuple(record[0] for record in batch[:5]))
        if number is None:
            raise InputError("its training rows are not in the official batches")
        (root / f"data_batch_{number}.bin").write_bytes(b"".join(batch))


def cifar100(downloads: list[Path], folder: Path) -> None:
    root = _made(folder / "cifar-100-binary")
    for split in ("train", "test"):
        records = list(_records(downloads, split, "coarse_label", "fine_label"))
        if tuple(record[1] for record in records[:5]) != _FIRST_FINE_LABELS[split]:
            raise InputError(f"its {split} rows are not in the official order")
        (root / f"{split}.bin").write_bytes(b"".join(records))


def stanford_cars(downloads: list[Path], folder: Path) -> None:
    features = json.loads(parquet.read_schema(downloads[0]).metadata[b"huggingface"])
    names = np.array(features["info"]["features"]["label"]["names"], object)
    savemat(_made(folder / "devkit") / "cars_meta.mat", {"class_names": names})
    for split, file in ANNOTATIONS.items():
        images, annotations = _made(folder / f"cars_{split}"), []
        for number, row in enumerate(_rows(downloads, split), 1):
            (images / f"{number:05d}.jpg").write_bytes(row["image"]["bytes"])
            annotations.append((row["label"] + 1, f"{number:05d}.jpg"))
        table = np.array(annotations, [("class", object), ("fname", object)])
        savemat(folder / file, {"annotations": table})


def camelyon17(downloads: list[Path], folder: Path) -> None:
    root = _made(folder / "camelyon17_v1.0")
    (root / "RELEASE_v1.0.txt").touch()
    records = []
    with packed_patches(root) as patches:
        # `validation` mixes id_val with val. As in the official file, the centre tells them apart.
        for split in ("train", "validation", "test"):
            for row in _rows(downloads, split):
                patient, x, y = f"{int(row['patient']):03d}", row["x_coord"], row["y_coord"]
                slide = f"patient_{patient}_node_{row['node']}"
                name = f"patches/{slide}/patch_{slide}_x_{x}_y_{y}.png"
                patches.writestr(name, row["image"]["bytes"])
                place = row["image_id"], patient, row["node"], x, y
                held_out = int(split != "train")
                records.append([*place, row["label"], row["slide"], row["center"], held_out])
    with (root / "metadata.csv").open("w", newline="") as file:
        head = ["", "patient", "node", "x_coord", "y_coord", "tumor", "slide", "center", "split"]
        csv.writer(file).writerows([head, *sorted(records)])  # `image_id` is the official place


def arc(downloads: list[Path], folder: Path) -> None:
    for split, official in ARC_SPLITS.items():
        path = folder / ARC_FILE.format(official)
        with (_made(path.parent) / path.name).open("w", encoding="utf-8") as file:
            for row in _rows(downloads, split):
                pairs = zip(row["choices"]["text"], row["choices"]["label"], strict=True)
                choices = [{"text": text, "label": label} for text, label in pairs]
                question = {"question": {"stem": row["question"], "choices": choices}}
                print(
                    json.dumps({"id": row["id"], "answerKey": row["answerKey"]} | question),
                    file=file,
                )


def mmlu_redux(downloads: list[Path], folder: Path) -> None:
    """From a repository with a folder of Arrow or Parquet files for each subject."""
    if not (paths := [path for path in downloads if path.suffix in (".arrow", ".parquet")]):
        raise InputError("it holds no Arrow or Parquet file")
    with gzip.open(folder / REDUX_FILE, "wt", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["subject", "question", "choices", "error_type"])
        for path in paths:
            arrow = path.suffix == ".arrow"
            rows = ipc.open_stream(path).read_all() if arrow else parquet.read_table(path)
            for row in rows.to_pylist():
                choices = json.dumps(row["choices"])
                table.writerow([path.parent.name, row["question"], choices, row["error_type"]])


def _rows(downloads: list[Path], split: str) -> Iterator[Json]:
    for path in sorted(path for path in downloads if path.name.startswith(f"{split}-")):
        for batch in parquet.ParquetFile(path).iter_batches(256):
            yield from batch.to_pylist()


def _records(downloads: list[Path], split: str, *labels: str) -> Iterator[bytes]:
    for row in _rows(downloads, split):
        image = np.asarray(Image.open(BytesIO(row["img"]["bytes"])).convert("RGB"))
        yield bytes(row[label] for label in labels) + image.transpose(2, 0, 1).tobytes()


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder
