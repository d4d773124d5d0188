import threading

import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp
from torchvision.transforms.v2 import RandomResizedCrop
from torchvision.transforms.v2.functional import resized_crop

from selgap.runtime.records import Framing
from selgap.vision import batches, crops
from selgap.vision.batches import Batches

from device import DEVICE

RATIO = [3 / 4, 4 / 3]
IMAGES = np.random.default_rng(0).integers(256, size=(40, 30, 44, 3), dtype=np.uint8)


def draws_for(count):
    return torch.rand(count, crops.RESIZED_DRAWS, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(("height", "width", "scale"), [(256, 256, [0.08, 1]), (40, 90, [0.5, 1])])
def test_boxes_are_drawn_as_torchvision_draws_them(height, width, scale):
    torch.manual_seed(0)
    image = torch.empty(3, height, width)
    theirs = np.array([RandomResizedCrop.get_params(image, scale, RATIO) for _ in range(4000)])
    ours = crops.boxes(height, width, Framing(8, 0, False, None, scale, RATIO), draws_for(4000))
    for own, expected in zip(ours, theirs.T, strict=True):
        assert ks_2samp(own.numpy(), expected).statistic < 0.04


def test_each_box_is_resized_as_torchvision_resizes_it():
    view, draws = Framing(24, 0, True, None, [0.08, 1], RATIO), draws_for(40)
    ours = Batches(IMAGES, view, DEVICE).get(torch.arange(40), draws.to(DEVICE)).cpu()
    boxes = torch.stack(crops.boxes(30, 44, view, draws), dim=1).int().tolist()
    for image, box, draw, own in zip(torch.from_numpy(IMAGES), boxes, draws, ours, strict=True):
        expected = resized_crop(image.permute(2, 0, 1) / 255, *box, [24, 24], antialias=False)
        torch.testing.assert_close(
            own, expected.flip(2) if draw[2] < 0.5 else expected, atol=1e-4, rtol=0
        )


class Watched:
    """Rows that count how often they are read."""

    def __init__(self):
        self.reads = threading.Semaphore(0)

    def __len__(self):
        return len(IMAGES)

    def __getitem__(self, rows):
        self.reads.release()
        return IMAGES[rows]


def test_a_large_split_is_read_ahead_and_gives_the_same_batches(monkeypatch):
    parts = torch.randperm(40).split(4)
    expected = [Batches(IMAGES, None, DEVICE).get(rows) for rows in parts]
    monkeypatch.setattr(batches, "_RESIDENT_BYTES", 0)
    each = Batches(rows := Watched(), None, DEVICE).each(parts)
    first = next(each)
    assert all(rows.reads.acquire(timeout=30) for _ in range(4))  # though one was asked for
    for (_, inputs), wanted in zip([first, *each], expected, strict=True):
        assert torch.equal(inputs, wanted)


@pytest.mark.parametrize("megabytes", [1, 100])
def test_a_split_is_kept_in_memory_only_if_the_job_has_room(monkeypatch, tmp_path, megabytes):
    monkeypatch.setattr(batches, "_RESIDENT_BYTES", 0)
    monkeypatch.setenv("SLURM_MEM_PER_NODE", str(megabytes))
    np.save(tmp_path / "rows.npy", np.tile(IMAGES, (5, 1, 1, 1)))
    on_disk = np.load(tmp_path / "rows.npy", mmap_mode="r+")
    (split := Batches(on_disk, None, DEVICE)).keep_in_memory()
    on_disk[:] = 0
    assert bool(split.get(torch.arange(4)).any()) == (megabytes == 100)
