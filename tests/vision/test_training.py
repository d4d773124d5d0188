import os
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx
from scipy.special import expit
from torch.nn import functional

from selgap.data.dataset import numbered_split
from selgap.predictions import Predictions
from selgap.runtime import devices
from selgap.runtime.records import Framing, Network, Recipe
from selgap.vision import batches
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier
from selgap.vision.confidnet import confidnet
from selgap.vision.extraction import predict
from selgap.vision.loss_predictor import fit_loss_predictor
from selgap.vision.objectives import DeepGamblers, SelectiveNet, SelfAdaptive
from selgap.vision.training import CHECKPOINT, train

from device import DEVICE, images, native_precision, shipped, use_precision
from device import exact as exact

VIEW = Framing(crop=8, padding=2, flip=True, size=None)
RECIPE = Recipe(6, 16, 0.02, 0.9, 1e-4, snapshots=[], history=6, compile=False)
LABELS = np.arange(65) % 3
IMAGES = images(LABELS, 8)


def trained(folder, seed=0, objective="sat", recipe=RECIPE, interrupt=None, seconds=99):
    parts = Network("selgap.vision.models:simple_cnn", {}), shipped("objectives", objective)
    data = Batches(IMAGES, VIEW, DEVICE)
    torch.manual_seed(seed)
    model = Classifier(*parts, data.get(torch.arange(65)), 3, 65, None)
    model.encoder.backbone.append(torch.nn.Dropout(0.1))  # so that the random state matters
    if interrupt:
        steps = iter(range(99))
        model.register_forward_hook(lambda *_: interrupt() if next(steps) == 22 else None)
    losses = train(model, data, torch.tensor(LABELS), recipe, seed, folder, seconds)
    return predict(model, data, numbered_split("x", IMAGES, LABELS), {}), losses


@pytest.mark.parametrize(
    "objective", ["cross_entropy", "sat", "gamblers", "selective_net", "selective_net_bn"]
)
def test_a_seed_fixes_the_logits(tmp_path, objective):
    first, again, other = (trained(tmp_path, seed, objective)[0] for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.logits, again.logits)
    assert not np.allclose(first.logits, other.logits)
    assert first.logits.shape == (65, 3)
    assert first.correct.mean() > 0.6


def crash():
    raise KeyboardInterrupt


@pytest.mark.parametrize("how", ["SIGTERM", "SIGINT", "crash", "damaged"])
def test_an_interrupted_run_ends_like_an_uninterrupted_one(tmp_path, how, caplog, monkeypatch):
    expected, expected_losses = trained(tmp_path / "whole")
    if how.startswith("SIG"):
        with pytest.raises(
            InterruptedError if how == "SIGTERM" else KeyboardInterrupt, match="step 23"
        ):
            trained(tmp_path, interrupt=lambda: os.kill(os.getpid(), getattr(signal, how)))
    else:
        with pytest.raises(KeyboardInterrupt):
            trained(tmp_path, interrupt=crash, seconds=0)
    if how == "damaged":
        (tmp_path / CHECKPOINT).write_bytes((tmp_path / CHECKPOINT).read_bytes()[:5000])
    steps, step = [], torch.GradScaler.step
    monkeypatch.setattr(torch.GradScaler, "step", lambda *parts: steps.append(step(*parts)))
    with caplog.at_level("INFO"):
        actual, losses = trained(tmp_path)
    assert len(steps) == {"damaged": 30, "crash": 8}.get(how, 7)
    assert ("Starting over" if how == "damaged" else "Resuming at step 2") in caplog.text
    np.testing.assert_array_equal(actual.logits, expected.logits)
    assert losses == expected_losses
    for name in (f"history{number}.safetensors" for number in range(1, 6)):
        assert (tmp_path / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_history_is_kept_at_even_steps(tmp_path):
    trained(tmp_path, recipe=replace(RECIPE, history=3, snapshots=[2, 4]))
    for number, epoch in ((1, 2), (2, 4)):
        kept = (tmp_path / f"history{number}.safetensors").read_bytes()
        assert kept == (tmp_path / f"epoch{epoch}.safetensors").read_bytes()


@pytest.mark.slow
def test_a_compiled_model_learns_the_same(tmp_path):
    parts = (
        Network("selgap.vision.models:mlp", {"hidden": [4]}),
        shipped("objectives", "cross_entropy"),
    )
    data, losses = Batches(IMAGES[:64], VIEW, DEVICE), []
    for compiled in (False, True):
        torch.manual_seed(0)
        model = Classifier(*parts, data.get(torch.arange(64)), 3, 64, None)
        recipe = replace(RECIPE, epochs=2, compile=compiled)
        losses.append(train(model, data, torch.tensor(LABELS[:64]), recipe, 0, tmp_path, 99))
    assert losses[1] == approx(losses[0], rel=1e-4)


def test_a_run_from_a_bfloat16_card_resumes_on_a_float16_one(tmp_path, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path, interrupt=crash, seconds=0)
    monkeypatch.setattr("selgap.vision.training.precision", lambda *_: torch.float16)
    assert len(trained(tmp_path)[1]) == RECIPE.epochs


def test_a_loss_that_turns_nan_fails(tmp_path):
    with pytest.raises(ValueError, match="loss turned nan in epoch 1"):
        trained(tmp_path, recipe=replace(RECIPE, learning_rate=1e30))


def test_the_optimiser_follows_the_recipe(tmp_path):
    """Against torch's own cosine schedule, on one batch so that the order cannot matter."""
    parts = Network("selgap.vision.models:linear", {}), shipped("objectives", "cross_entropy")
    inputs = torch.randn(20, 3, generator=torch.manual_seed(0)).to(DEVICE)
    labels = torch.arange(20, device=DEVICE) % 2
    ours, plain = (Classifier(*parts, inputs, 2, 20, None) for _ in range(2))
    plain.load_state_dict(ours.state_dict())
    recipe = Recipe(5, 20, 0.5, 0.9, 0.1, [], 0, False)
    train(ours, Batches(inputs.cpu().numpy(), None, DEVICE), labels, recipe, 0, tmp_path, 99)
    optimiser = torch.optim.SGD(plain.parameters(), 0.5, 0.9, weight_decay=0.1, nesterov=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 5)
    for _ in range(5):
        optimiser.zero_grad()
        functional.cross_entropy(plain(inputs), labels).backward()
        optimiser.step()
        schedule.step()
    torch.testing.assert_close(ours(inputs), plain(inputs))


def test_hand_worked_gamblers_loss():
    gamblers = DeepGamblers(4, classes=3, rows=1, reward=2.2, warm_up=1 / 3)
    outputs, label = torch.tensor([[0.4, 0.28, 0.1, 0.22]]).log(), torch.tensor([0])
    assert gamblers.loss(outputs, label, label, 0.3) == approx(-np.log(0.4 / 0.78))
    assert gamblers.loss(outputs, label, label, 0.4) == approx(-np.log(0.4 + 0.1))
    assert gamblers.scores(outputs)["keep_odds"].sigmoid() == approx(0.78)
    with pytest.raises(ValueError, match="between 1 and the number of classes, 2"):
        DeepGamblers(4, classes=2, rows=1, reward=2.2, warm_up=0)


def test_hand_worked_selective_net_loss():
    net, labels = SelectiveNet(4, classes=2, rows=2, coverage=0.8, penalty=32), torch.tensor([0, 1])
    outputs = torch.tensor([[0.8, 0.2, 1, 1, 3], [0.6, 0.4, 1, 1, 1 / 3]]).log()  # selects 3/4, 1/4
    risk = -0.75 * np.log(0.8) - 0.25 * np.log(0.4)
    assert net.loss(outputs, labels, labels, 0) == approx((risk + 32 * 0.3**2 + np.log(2)) / 2)


def test_hand_worked_sat_loss():
    sat = SelfAdaptive(4, classes=2, rows=3, momentum=0.9, warm_up=0.5)
    outputs, label, row = (
        torch.tensor([[0.6, 0.2, 0.2]]).log(),
        torch.tensor([0]),
        torch.tensor([1]),
    )
    assert sat.loss(outputs, label, row, 0.49) == approx(-np.log(0.75))
    assert sat.targets.tolist() == [1, 1, 1]
    assert sat.loss(outputs, label, row, 0.5) == approx(-0.975 * np.log(0.6) - 0.025 * np.log(0.2))
    assert sat.state_dict()["targets"].tolist() == approx([1, 0.975, 1])
    assert sat.scores(outputs)["keep_odds"].item() == approx(np.log(4))


@pytest.mark.parametrize("resident", [True, False])
def test_augmentation_is_a_padded_crop_and_a_flip(monkeypatch, resident):
    monkeypatch.setattr(batches, "_RESIDENT_BYTES", resident << 20)
    data, rows = Batches(IMAGES, VIEW, DEVICE), torch.tensor([5, 2])
    actual = data.get(rows, torch.tensor([[0, 0.99, 0.9], [0.5, 0.25, 0.1]], device=DEVICE)).cpu()
    padded = np.pad(IMAGES, [(0, 0), (2, 2), (2, 2), (0, 0)])
    expected = np.stack([padded[5, 0:8, 4:12], padded[2, 2:10, 1:9][:, ::-1]])
    np.testing.assert_allclose(actual.permute(0, 2, 3, 1) * 255, expected, atol=1e-4)
    np.testing.assert_allclose(
        data.get(rows).cpu().permute(0, 2, 3, 1) * 255, IMAGES[[5, 2]], atol=1e-4
    )


def test_a_missing_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ValueError, match="needs a GPU"):
        devices.require("cuda")


@pytest.mark.parametrize(("native", "dtype"), [(True, torch.bfloat16), (False, torch.float16)])
def test_precision_follows_the_card(monkeypatch, native, dtype):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: native)
    assert native_precision(torch.device("cuda")) == dtype


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_learns_and_keeps_float32_logits(tmp_path, monkeypatch, dtype):
    """The GPU's casts and loss scaling, which the CPU emulates."""
    full = trained(tmp_path, objective="cross_entropy")[0]
    if DEVICE.type == "cuda" and dtype not in (torch.float16, native_precision(DEVICE)):
        pytest.skip("this card has no bfloat16")
    use_precision(monkeypatch, lambda *_: dtype)
    rows, losses = trained(tmp_path, objective="cross_entropy")
    assert losses[-1] < 0.8 * losses[0]
    assert rows.logits.dtype == np.float32
    assert not np.array_equal(rows.logits, full.logits)
    assert (torch.tensor(rows.logits).to(dtype).float().numpy() != rows.logits).mean() > 0.9


def test_the_loss_predictor_learns_a_signal_on_new_rows():
    features = np.random.default_rng(0).normal(size=(1200, 4))
    losses = features[:, 2] > 0.5
    predictor = fit_loss_predictor(features[:800], losses[:800], 0, 20, 64, 1e-3)
    assert np.mean((predictor(features[800:]) - losses[800:]) ** 2) < losses.var() / 2


def test_confidnet_learns_the_probability_of_the_true_class():
    features = np.random.default_rng(0).normal(size=(900, 4))
    logits = np.column_stack([2 * features[:, 0], np.zeros(900)])
    rows = Predictions(np.arange(900), np.zeros(900, int), logits, features=features)
    score = confidnet(rows.take(np.arange(600)), 10, 64, 1e-3)(rows.take(np.arange(600, 900)))
    assert np.abs(expit(score) - expit(logits[600:, 0])).mean() < 0.03
