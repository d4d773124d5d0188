"""Tiny datasets in the official layouts."""

import csv
import hashlib
import io
import json
import tarfile

import numpy as np
import pyarrow as pa
import torch
from PIL import Image
from pyarrow import parquet
from scipy.io import savemat

from selgap.data.cifar import CORRUPTIONS

from device import images

FIRST_LABELS = [(6, 9, 9, 4, 1), (1, 6, 6, 8, 8), (8, 5, 0, 6, 9), (0, 6, 0, 2, 7), (1, 8, 5, 1, 5)]
CIFAR10_TRAIN = np.concatenate([[*first, *range(10)] for first in FIRST_LABELS])
CIFAR10_TEST = np.arange(30) % 10
CIFAR100_TRAIN = np.append([19, 29, 0, 11, 1], np.arange(5, 60) % 4 * 33)
CIFAR100_TEST = np.append([49, 33, 72, 51, 71], np.arange(5, 20) % 4 * 33)
CAR_NAMES = ["AM General Hummer SUV 2000", "Ram C/V Cargo Van Minivan 2012", "Volvo 240 Sedan 1993"]


def encoded(image, kind="PNG", mode="RGB"):
    stored = io.BytesIO()
    Image.fromarray(image).convert(mode).save(stored, kind)
    return stored.getvalue()


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def records(pictures, *labels):
    planes = pictures.transpose(0, 3, 1, 2).reshape(len(pictures), -1)
    return np.column_stack([*labels, planes]).astype(np.uint8)


def cifar10(folder):
    train = records(images(CIFAR10_TRAIN), CIFAR10_TRAIN)
    for number, batch in enumerate(np.split(train, 5), 1):
        put(folder / f"cifar-10-batches-bin/data_batch_{number}.bin", batch.tobytes())
    test = records(images(CIFAR10_TEST), CIFAR10_TEST)
    put(folder / "cifar-10-batches-bin/test_batch.bin", test.tobytes())


def cifar100(folder):
    for name, labels in (("train", CIFAR100_TRAIN), ("test", CIFAR100_TEST)):
        stored = records(images(labels), labels // 5, labels)
        put(folder / f"cifar-100-binary/{name}.bin", stored.tobytes())


def cifar10h(folder):
    shares = 0.8 * np.eye(10)[CIFAR10_TEST] + 0.02
    np.save(folder / "cifar10h-counts.npy", np.random.default_rng(0).multinomial(50, shares))


def noisy(labels, seed, classes):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(len(labels)) < 0.4, rng.integers(classes, size=len(labels)), labels)


def cifar10n(folder, clean=CIFAR10_TRAIN):
    given = {f"random_label{seed}": noisy(clean, seed, 10) for seed in (1, 2, 3)}
    given["worse_label"] = noisy(clean, 4, 10)
    torch.save({"clean_label": clean, **given}, folder / "CIFAR-10_human.pt")


def cifar100n(folder):
    clean, given = CIFAR100_TRAIN, noisy(CIFAR100_TRAIN, 0, 100)
    labels = {"clean_label": clean, "noisy_label": given}
    coarse = {
        "clean_coarse_label": (clean // 5).tolist(),
        "noisy_coarse_label": (given // 5).tolist(),
    }
    torch.save(labels | coarse, folder / "CIFAR-100_human.pt")


def cifar10c(folder):
    """Each image's first pixel holds its corruption, its severity and its row."""
    root = folder / "CIFAR-10-C"
    root.mkdir(parents=True)
    labels, rows = np.tile(CIFAR10_TEST, 5), np.arange(5 * len(CIFAR10_TEST))
    np.save(root / "labels.npy", labels.astype(np.uint8))
    for kind, name in enumerate(
        [*CORRUPTIONS, "gaussian_blur", "saturate", "spatter", "speckle_noise"]
    ):
        pictures = images(labels)
        severity, row = divmod(rows, len(CIFAR10_TEST))
        pictures[:, 0, 0] = np.column_stack([np.full(len(rows), kind), severity + 1, row])
        np.save(root / f"{name}.npy", pictures)


def car_pictures(split):
    labels = np.arange(30 if split == "train" else 12) % 3
    pictures = images(labels, 60)
    return labels, [
        encoded(picture[: 40 + row % 9], "JPEG", "L" if row == 2 else "RGB")
        for row, picture in enumerate(pictures)
    ]


def stanford_cars(folder):
    (folder / "devkit").mkdir(parents=True)
    savemat(folder / "devkit/cars_meta.mat", {"class_names": np.array(CAR_NAMES, object)})
    places = {"train": "devkit/cars_train_annos.mat", "test": "cars_test_annos_withlabels.mat"}
    for split, place in places.items():
        labels, pictures = car_pictures(split)
        names = [f"{row + 1:05d}.jpg" for row in range(len(labels))]
        for name, picture in zip(names, pictures, strict=True):
            put(folder / f"cars_{split}" / name, picture)
        rows = [(1, 1, 30, 30, label + 1, name) for label, name in zip(labels, names, strict=True)]
        fields = ("bbox_x1", "bbox_y1", "bbox_x2", "bbox_y2", "class", "fname")
        savemat(folder / place, {"annotations": np.array(rows, [(f, object) for f in fields])})


def patches():
    """16 a hospital. As in the real file, `split` is 0 or 1 in every hospital."""
    labels = np.arange(80) % 2
    for row, picture in enumerate(images(labels, 96)):
        centre = row // 16
        place = {"image_id": row, "patient": 4 + centre, "node": 1, "x_coord": row, "y_coord": 7}
        image = {"bytes": encoded(picture, mode="RGBA"), "path": None}
        yield place | {"label": int(labels[row]), "slide": centre, "center": centre, "image": image}


def camelyon17(folder):
    root = folder / "camelyon17_v1.0"
    put(root / "RELEASE_v1.0.txt", b"")
    with (root / "metadata.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            ["", "patient", "node", "x_coord", "y_coord", "tumor", "slide", "center", "split"]
        )
        for row, patch in enumerate(patches()):
            patient, centre = f"{patch['patient']:03d}", patch["center"]
            table.writerow(
                [row, patient, 1, row, 7, patch["label"], centre, centre, int(row % 16 > 11)]
            )
            slide = f"patient_{patient}_node_1"
            put(root / f"patches/{slide}/patch_{slide}_x_{row}_y_7.png", patch["image"]["bytes"])


def shard(folder, split, rows, metadata=None):
    path = folder / f"{split}-00000-of-00001.parquet"
    folder.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.Table.from_pylist(rows).replace_schema_metadata(metadata), path)
    return path


def cifar_mirror(folder, hundred=False):
    shards = []
    parts = (CIFAR100_TRAIN, CIFAR100_TEST) if hundred else (CIFAR10_TRAIN, CIFAR10_TEST)
    for split, labels in zip(("train", "test"), parts, strict=True):
        rows = [
            {"img": {"bytes": encoded(picture), "path": None}}
            | ({"fine_label": label, "coarse_label": label // 5} if hundred else {"label": label})
            for picture, label in zip(images(labels), labels.tolist(), strict=True)
        ]
        if split == "train" and not hundred:
            rows = [row for batch in (4, 3, 2, 5, 1) for row in rows[15 * batch - 15 : 15 * batch]]
        shards.append(shard(folder, split, rows))
    return shards


def cars_mirror(folder):
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": {"names": CAR_NAMES}}}})}
    return [
        shard(
            folder,
            split,
            [
                {"image": {"bytes": picture, "path": None}, "label": int(label)}
                for label, picture in zip(*car_pictures(split), strict=True)
            ][::-1],  # not in the order of the files
            metadata,
        )
        for split in ("train", "test")
    ]


def camelyon_mirror(folder):
    splits = {"train": [], "validation": [], "test": []}
    for row, patch in enumerate(patches()):
        held_out = patch["center"] == 1 or row % 16 > 11
        splits["test" if patch["center"] == 2 else "validation" if held_out else "train"].append(
            patch
        )
    return [shard(folder, split, rows[::-1]) for split, rows in splits.items()]


def archive(folder, path):
    with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as tar:
        for entry in sorted(folder.iterdir()):
            tar.add(entry, entry.name)
    return path


def checksum(path):
    return f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"


def serve_all(server, scratch, shipped):
    """The `sources` of a config in which every origin is the loopback server."""
    builders = (cifar10, cifar100, cifar10h, cifar10n, cifar100n, cifar10c, camelyon17)
    sources = {}
    for build in builders:
        name, folder = build.__name__, scratch / build.__name__
        folder.mkdir(parents=True)
        build(folder)
        files = {
            file: known and checksum(folder / file) for file, known in shipped[name].files.items()
        }
        if name in ("cifar10h", "cifar10n", "cifar100n"):
            (file,) = files
            served = (folder / file).rename(server.folder / file)
        elif name == "camelyon17":
            served = archive(folder / "camelyon17_v1.0", server.folder / "blob")
        else:
            served = archive(
                folder, server.folder / f"{name}.tar{'' if name == 'cifar10c' else '.gz'}"
            )
        downloads = {f"{server.url}/{served.name}": checksum(served)}
        origin = {"downloads": downloads, "unpack": shipped[name].origins[-1].unpack}
        sources[name] = {"files": files, "origins": [origin]}
    sources["cifar10"]["origins"].insert(0, {"downloads": {f"{server.url}/dead.tar.gz": None}})
    cars = {f"{server.url}/cars/{path.name}": None for path in cars_mirror(server.folder / "cars")}
    unpack = shipped["stanford_cars"].origins[0].unpack
    return sources | {"stanford_cars": {"origins": [{"downloads": cars, "unpack": unpack}]}}
