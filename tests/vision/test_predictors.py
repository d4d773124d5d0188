"""Each way of predicting against the same thing computed directly."""

import copy

import numpy as np
import pytest
import torch
from scipy.special import softmax
from torch import nn

from selgap.data.dataset import numbered_split
from selgap.definitions import bound
from selgap.errors import InputError, NotApplicableError
from selgap.runtime.records import Framing, Network, Objective, Piece, Scaling
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier
from selgap.vision.extraction import predict
from selgap.vision.own_model import OwnModel

from device import DEVICE, images, shipped
from device import exact as exact

LABELS = np.arange(48) // 16
PIXELS = images(LABELS, 8)
IMAGES = torch.tensor(PIXELS, device=DEVICE).permute(0, 3, 1, 2) / 255


def network(seed=0, **options):
    torch.manual_seed(seed)
    parts = Network("selgap.vision.models:simple_cnn", options)
    objective = Objective("selgap.vision.objectives:CrossEntropy", {})
    model = Classifier(parts, objective, IMAGES, 3, 48, None).eval()
    model.objective.head.weight.data *= 20  # so that the mean softmax is not that of the mean logit
    return model


def predicted(model, *names, flip=True, labels=LABELS, history=(), seed=0, **options):
    pieces = [shipped("predictors", name) for name in names]
    pieces = [Piece(own.definition, own.options | options) for own in pieces]
    batches = Batches(PIXELS, Framing(None, 0, flip, None), DEVICE)
    split = numbered_split("x", PIXELS, labels)
    torch.manual_seed(seed)
    return predict(model, batches, split, {}, list(map(bound, pieces)), history)


def assert_is_the_mean(rows, logits):
    expected = np.mean([softmax(each.detach().cpu().numpy(), axis=1) for each in logits], axis=0)
    np.testing.assert_allclose(softmax(rows.logits, axis=1), expected, atol=1e-5)


def window(top, left):
    padded = np.pad(IMAGES.cpu().numpy(), [(0, 0), (0, 0), (2, 2), (2, 2)])
    return torch.tensor(padded[:, :, top : top + 8, left : left + 8], device=DEVICE)


def test_ten_views_are_five_crops_and_their_mirrors():
    model, crops = network(), [window(*at) for at in ((2, 2), (0, 0), (0, 4), (4, 0), (4, 4))]
    rows = predicted(model, "tta10", shift=0.25)
    assert_is_the_mean(rows, [model(view) for crop in crops for view in (crop, crop.flip(3))])
    np.testing.assert_array_equal(rows.features, predicted(model).features)
    assert_is_the_mean(
        predicted(model, "tta10", shift=0.25, passes=5, flip=False), map(model, crops)
    )


def test_dropout_is_seeded_and_leaves_batch_norm_alone():
    model = network(dropout=0.5, batch_norm=True)
    rows, noisy = predicted(model, "dropout"), copy.deepcopy(model)
    for layer in noisy.modules():
        layer.training = isinstance(layer, nn.Dropout)
    torch.manual_seed(0)
    assert_is_the_mean(rows, [noisy(IMAGES) for _ in range(20)])
    assert not np.allclose(rows.logits, predicted(model, "dropout", seed=1).logits)
    assert (rows.scores["mutual_information"] < 0).all()
    assert not any(layer.training for layer in model.modules())


def test_checkpoints_are_an_ensemble_and_combine_with_views(tmp_path):
    models, files = [network(seed) for seed in range(3)], (tmp_path / "1", tmp_path / "2")
    for model, file in zip(models[1:], files, strict=True):
        model.save(file)
    rows = predicted(models[0], "checkpoints", "tta2", history=files)
    assert_is_the_mean(rows, [model(view) for model in models for view in (IMAGES, IMAGES.flip(3))])


def with_statistics_of_the_images(model):
    """Layer by layer. torch normalises a batch by its plain variance, but stores the unbiased."""
    model = copy.deepcopy(model)
    values = (IMAGES - model.encoder.mean) / model.encoder.spread
    for layer in model.encoder.backbone:
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_var, layer.running_mean = torch.var_mean(values.detach(), dim=(0, 2, 3))
            values = nn.functional.batch_norm(values, None, None, layer.weight, layer.bias, True)
        else:
            values = layer(values)
    return model


def test_adabn_uses_the_statistics_of_the_rows():
    model = network(batch_norm=True, dropout=0.5)
    before = predicted(model).logits
    assert_is_the_mean(predicted(model, "adabn"), [with_statistics_of_the_images(model)(IMAGES)])
    np.testing.assert_array_equal(predicted(model).logits, before)


def test_one_step_of_tent_by_hand():
    """Adam's first step moves each weight by the learning rate, against its gradient's sign."""
    model = network(batch_norm=True)
    stepped = copy.deepcopy(model).train()
    torch.distributions.Categorical(logits=stepped(IMAGES)).entropy().mean().backward()
    for layer in stepped.modules():
        for weight in layer.parameters() if isinstance(layer, nn.BatchNorm2d) else ():
            weight.data -= 0.01 * weight.grad / (weight.grad.abs() + 1e-8)
    rows = predicted(model, "tent", learning_rate=0.01)
    assert_is_the_mean(rows, [with_statistics_of_the_images(stepped.eval())(IMAGES)])


@pytest.mark.parametrize("name", ["adabn", "tent"])
def test_adaptation_is_seeded_sees_no_label_and_shuffles_sorted_rows(name):
    model = network(batch_norm=True)
    rows = predicted(model, name, batch_size=16)
    again = predicted(model, name, batch_size=16, labels=LABELS[::-1])
    np.testing.assert_array_equal(rows.logits, again.logits)
    assert not np.array_equal(rows.logits, predicted(model, name, batch_size=16, seed=1).logits)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("tent", "batch norm"),
        ("adabn", "batch norm"),
        ("dropout", "dropout"),
        ("checkpoints", "kept"),
    ],
)
def test_what_does_not_apply_says_why(name, reason):
    with pytest.raises(NotApplicableError, match=reason):
        predicted(network(), name)


def test_checkpoints_may_not_undo_an_adaptation(tmp_path):
    with pytest.raises(InputError, match="Name them first"):
        predicted(network(batch_norm=True), "adabn", "checkpoints", history=(tmp_path,))


def test_prediction_halves_its_batch_when_memory_runs_out():
    model, sizes = network(), []
    expected = predicted(model, "tta2").logits

    def check(_, inputs):
        sizes.append(len(inputs[0]))
        if sizes[-1] > 20:
            raise torch.OutOfMemoryError

    model.encoder.register_forward_pre_hook(check)
    np.testing.assert_allclose(predicted(model, "tta2").logits, expected, atol=1e-5)
    assert sizes == [48, 48, 32] + [16] * 6


def own_network(shape, classes=3):
    return nn.Sequential(nn.Flatten(), nn.Linear(192, 5), nn.Tanh(), nn.Linear(5, classes))


def own_model(file, classes=3, **options):
    parts = Network(f"{__name__}:own_network", options), Scaling([0.5], [0.2, 0.3, 0.4])
    return OwnModel(*parts, IMAGES[:1], classes, file)


@pytest.mark.parametrize("form", ["plain", "parallel", "lightning", "safetensors"])
def test_a_checkpoint_as_people_save_it(tmp_path, form):
    from safetensors.torch import save_file

    original, file = own_network(None), tmp_path / f"model.{form}"
    state = {
        "parallel": {"epoch": 3, "net": nn.DataParallel(original).state_dict()},
        "lightning": {"state_dict": nn.ModuleDict({"model": original}).state_dict()},
    }.get(form, original.state_dict())
    (save_file if form == "safetensors" else torch.save)(state, file)
    rows, inputs = (
        predicted(own_model(file)),
        (IMAGES.cpu() - 0.5) / torch.tensor([[[0.2]], [[0.3]], [[0.4]]]),
    )
    np.testing.assert_allclose(rows.logits, original(inputs).detach(), atol=1e-5)
    np.testing.assert_allclose(rows.features, original[:3](inputs).detach(), atol=1e-5)


def test_a_checkpoint_that_cannot_serve_is_refused(tmp_path):
    torch.save(own_network(None), file := tmp_path / "model.pt")
    with pytest.raises(InputError, match="runs no code"):
        own_model(file)
    torch.save(own_network(None, classes=4).state_dict(), file)
    with pytest.raises(InputError, match="does not fit"):
        own_model(file)
    parts = Network(f"{__name__}:own_network", {"classes": 4}), Scaling([0], [1])
    with pytest.raises(InputError, match="has 3 classes"):
        OwnModel(*parts, IMAGES[:1], 3, file)
