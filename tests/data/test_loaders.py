import pickle
from collections import Counter
from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
from PIL import Image

from selgap.data import cifar, human_labels, mirrors
from selgap.data.archives import unpack_camelyon17
from selgap.data.camelyon import camelyon17
from selgap.data.cars import stanford_cars
from selgap.data.corruptions import generated
from selgap.data.dataset import Dataset, numbered_split, stratified
from selgap.data.images import image_folder
from selgap.data.moons import moons

import miniatures as mini


def pixels(split):
    return split.inputs[np.arange(len(split.labels))]


def test_cifar_records_are_planes_and_the_fine_label_comes_second(tmp_path):
    mini.cifar100(tmp_path)
    train = cifar.cifar100(tmp_path).splits["train"]
    assert list(train.labels) == list(mini.CIFAR100_TRAIN)
    np.testing.assert_array_equal(pixels(train), mini.images(mini.CIFAR100_TRAIN))
    path = tmp_path / "cifar-100-binary/test.bin"
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="truncated"):
        cifar.cifar100(tmp_path)


@pytest.mark.parametrize(
    ("official", "mirror", "rebuild", "load"),
    [
        (mini.cifar10, mini.cifar_mirror, mirrors.cifar10, cifar.cifar10),
        (mini.cifar100, lambda f: mini.cifar_mirror(f, True), mirrors.cifar100, cifar.cifar100),
        (
            mini.stanford_cars,
            mini.cars_mirror,
            mirrors.stanford_cars,
            partial(stanford_cars, by_content=True),
        ),
        (
            mini.camelyon17,
            mini.camelyon_mirror,
            mirrors.camelyon17,
            partial(camelyon17, sizes=None),
        ),
    ],
)
def test_a_mirror_gives_the_official_dataset(tmp_path, official, mirror, rebuild, load):
    official(tmp_path / "official")
    rebuild(mirror(tmp_path / "mirror"), tmp_path / "rebuilt")
    expected, rebuilt_data = load(tmp_path / "official"), load(tmp_path / "rebuilt")
    assert rebuilt_data.classes == expected.classes
    for name, split in expected.splits.items():
        assert list(rebuilt_data.splits[name].ids) == list(split.ids)
        assert list(rebuilt_data.splits[name].labels) == list(split.labels)
        np.testing.assert_array_equal(pixels(rebuilt_data.splits[name]), pixels(split))


def test_a_cifar100_mirror_in_another_order_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(mini, "CIFAR100_TRAIN", mini.CIFAR100_TRAIN[::-1])
    with pytest.raises(ValueError, match="not in the official order"):
        mirrors.cifar100(mini.cifar_mirror(tmp_path / "mirror", True), tmp_path / "rebuilt")


def test_cifar10c_has_each_image_once_under_the_15_corruptions(tmp_path):
    mini.cifar10(tmp_path)
    mini.cifar10c(tmp_path)
    base = cifar.cifar10(tmp_path)
    for severity, split in enumerate(cifar.cifar10c(base, tmp_path).splits.values(), 1):
        kinds, severities, rows = pixels(split)[:, 0, 0].T
        assert Counter(kinds.tolist()) == dict.fromkeys(range(15), 2)
        assert [cifar.CORRUPTIONS[kind] for kind in kinds] == list(split.groups["corruption"])
        assert (set(severities), list(rows)) == ({severity}, list(range(30)))
        assert list(split.ids) == list(base.splits["test"].ids)
        assert split.labels.dtype == np.int64
    np.save(tmp_path / "CIFAR-10-C/labels.npy", np.zeros(150, np.uint8))
    with pytest.raises(ValueError, match="five times the labels"):
        cifar.cifar10c(base, tmp_path)


def test_generated_corruptions_grow_with_severity(tmp_path):
    mini.cifar10(tmp_path)
    base = cifar.cifar10(tmp_path)
    splits = list(generated(base).splits.values())
    clean = pixels(base.splits["test"]).astype(float)
    damage = np.array([abs(pixels(split) - clean).mean(axis=(1, 2, 3)) for split in splits])
    for kind in set(splits[0].groups["corruption"]):
        assert (np.diff(damage[:, splits[0].groups["corruption"] == kind].mean(axis=1)) > 0).all()
    np.testing.assert_array_equal(splits[0].inputs[np.arange(7, 20)], pixels(splits[0])[7:20])


def test_cifar_n_files_run_no_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"clean_label": Payload()}, tmp_path / "labels.pt")
    with pytest.raises(pickle.UnpicklingError):
        human_labels.read_labels(tmp_path / "labels.pt")
    assert not (tmp_path / "ran").exists()


def test_cars_count_from_one_and_come_in_any_size_and_mode(tmp_path):
    mini.stanford_cars(tmp_path)
    cars = stanford_cars(tmp_path, side=24)
    train, test = cars.splits.values()
    assert cars.classes == mini.CAR_NAMES
    assert list(train.labels[:4]) == [0, 1, 2, 0]
    assert pixels(train).shape == (30, 24, 24, 3)
    assert not set(train.ids) & set(test.ids)


def test_camelyon_stays_in_three_files_and_its_sizes_are_checked(tmp_path):
    mini.camelyon17(tmp_path / "loose")
    archive = mini.archive(tmp_path / "loose/camelyon17_v1.0", tmp_path / "blob")
    unpack_camelyon17([archive], tmp_path / "packed")
    assert sum(path.is_file() for path in (tmp_path / "packed").rglob("*")) == 3
    loose, packed = (camelyon17(tmp_path / name, None).splits for name in ("loose", "packed"))
    for name, split in loose.items():
        rows = np.arange(len(split.labels))
        np.testing.assert_array_equal(packed[name].inputs[rows], split.inputs[rows])
    with pytest.raises(ValueError, match=r"not \[302436, 33560, 34904, 85054\]"):
        camelyon17(tmp_path / "packed")


def test_camelyon_hospitals_override_the_split_column(tmp_path):
    mini.camelyon17(tmp_path)
    splits = camelyon17(tmp_path, sizes=None).splits
    assert {name: Counter(split.groups["hospital"]) for name, split in splits.items()} == {
        "train": dict.fromkeys("034", 12),
        "id_val": dict.fromkeys("034", 4),
        "val": {"1": 16},
        "test": {"2": 16},
    }
    assert splits["train"].ids[0].startswith("patient_004")
    assert pixels(splits["val"]).shape == (16, 96, 96, 3)


@pytest.fixture
def folder(tmp_path):
    for row, picture in enumerate(mini.images(np.arange(20) % 2)):
        name = ["None", "sea lion"][row % 2]
        mini.put(tmp_path / f"own/{name}/{row}.PNG", mini.encoded(picture))
    mini.put(tmp_path / "own/None/._0.PNG", b"metadata")
    mini.put(tmp_path / "own/None/notes.txt", b"notes")
    return tmp_path / "own"


def test_a_folder_of_images(folder, tmp_path):
    image_folder(folder, side=16).save(tmp_path)
    dataset = Dataset.load(tmp_path)
    assert dataset.classes == ["None", "sea lion"]
    assert [list(np.bincount(s.labels)) for s in dataset.splits.values()] == [[8, 8], [2, 2]]
    train = dataset.splits["train"]
    assert list(pixels(train).mean(axis=(1, 2, 3)) > 120) == list(train.labels == 1)


@pytest.mark.parametrize("damage", ["cut", "text", "16 bits"])
def test_a_bad_image_is_named_and_leaves_nothing(folder, tmp_path, damage):
    path = folder / "sea lion/3.PNG"
    if damage == "16 bits":
        Image.fromarray(np.full((8, 8), 3000, np.uint16)).save(path, "PNG")
    else:
        path.write_bytes(path.read_bytes()[:200] if damage == "cut" else b"<html>")
    with pytest.raises(ValueError, match=r"sea lion/3\.PNG.*Replace or remove"):
        image_folder(folder, side=16).save(tmp_path / "job")
    assert not list(tmp_path.glob("job/*"))


def test_a_stratified_draw_is_within_a_row_of_each_share():
    labels = np.random.default_rng(0).integers(17, size=999)
    chosen, rest = stratified(labels, 0.1)
    assert sorted([*chosen, *rest]) == list(range(999))
    assert abs(np.bincount(labels[chosen]) - 0.1 * np.bincount(labels)).max() < 1


def test_shifted_moons_move_the_points_and_keep_the_posterior():
    splits = moons(0.2, 10, 10, shifts=True).splits
    x, y = splits["test"].inputs.T
    turned = (x + 1j * y) * np.exp(1j * np.pi / 6)
    moved = {"shear": (x + 1.25 * y, y), "rotation": (turned.real, turned.imag)}
    for name, points in (moved | {"translation": (x + 1, y - 0.5)}).items():
        np.testing.assert_allclose(splits[name].inputs.T, points)
        assert splits[name].posterior is splits["test"].posterior


def test_a_loaders_mistakes_are_named(tmp_path):
    for inputs, labels, message in (
        (np.zeros((2, 4, 4, 3)), [0, 1], "uint8 images"),
        (np.zeros((2, 4)), [1, 2], "from 0 to 1"),
    ):
        with pytest.raises(ValueError, match=message):
            Dataset(["a", "b"], {"train": numbered_split("x", inputs, np.array(labels))}).save(
                tmp_path
            )


@pytest.mark.parametrize("form", ["seg_{0}", "seg_{0}/seg_{0}", "{0}_set"])
def test_drawings_in_folders_that_have_a_splits_name_in_theirs(tmp_path, form):
    for row, (split, name) in enumerate(product(["train", "test"], "ab")):
        (place := tmp_path / form.format(split) / name).mkdir(parents=True)
        drawing = Image.new("RGBA", (4, 4))
        drawing.putpixel((0, row), (0, 0, 0, 255))
        drawing.save(place / "0.png")
    dataset = image_folder(tmp_path, side=4)
    assert dataset.classes == ["a", "b"]
    assert pixels(dataset.splits["test"])[:, :, 0, 0].tolist() == [
        [255, 255, 0, 255],
        [255, 255, 255, 0],
    ]


def test_an_unused_folder_beside_such_splits_is_named(tmp_path, caplog):
    for folder in ("seg_train/a", "seg_train/b", "seg_test/a", "seg_pred/seg_pred"):
        (tmp_path / folder).mkdir(parents=True)
        Image.new("RGB", (4, 4), (len(folder), ord(folder[-1]), 0)).save(
            tmp_path / folder / "0.png"
        )
    assert list(image_folder(tmp_path, side=4).splits) == ["train", "test"]
    assert [message.split()[0] for message in caplog.messages] == ["seg_pred/"]
