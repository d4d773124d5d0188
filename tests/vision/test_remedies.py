"""Each piece of a training against an answer worked out another way."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx
from torch import nn
from torch.nn import functional

from selgap.errors import NotApplicableError
from selgap.runtime.records import Distillation, Framing, Network, Objective, Recipe
from selgap.vision import augmentations
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier
from selgap.vision.objectives import Bootstrapped, Smoothed
from selgap.vision.optimisers import plateau
from selgap.vision.steps import sam
from selgap.vision.training import Targets, train

from device import DEVICE, SHIPPED, images, shipped
from device import exact as exact

LINEAR = Network("selgap.vision.models:linear", {})
PLAIN = Objective("selgap.vision.objectives:CrossEntropy", {})
VECTORS = torch.randn(20, 3, generator=torch.manual_seed(0)).to(DEVICE)
CLASSES = torch.arange(20, device=DEVICE) % 2
ONE_BATCH = Recipe(8, 20, 0.5, 0.9, 0.1, [], 0, False)
LABELS = np.arange(48) % 3
IMAGES = images(LABELS, 8)


def on_one_batch(folder, teacher=None, **changes):
    """A trained linear model, and a copy of it from before."""
    model = Classifier(LINEAR, PLAIN, VECTORS, 2, 20, None)
    before, data = copy.deepcopy(model), Batches(VECTORS.cpu().numpy(), None, DEVICE)
    train(model, data, CLASSES, replace(ONE_BATCH, **changes), 0, folder, 99, teacher)
    return model, before


def by_hand(model, optimiser, schedule=None, loss=functional.cross_entropy):
    """The head's weights after each of eight steps."""
    weights = []
    for _ in range(8):
        optimiser.zero_grad()
        loss(model(VECTORS), CLASSES).backward()
        optimiser.step()
        if schedule:
            schedule.step()
        weights.append(model.objective.head.weight.detach().clone())
    return weights


def sgd(model):
    return torch.optim.SGD(model.parameters(), 0.5, 0.9, weight_decay=0.1, nesterov=True)


CONSTANT = shipped("schedules", "constant")


def test_adamw_with_warm_up_matches_torch_s_schedulers(tmp_path):
    ours, model = on_one_batch(tmp_path, optimiser=shipped("optimisers", "adamw"), warm_up=0.5)
    optimiser, kinds = torch.optim.AdamW(model.parameters(), 0.5, weight_decay=0.1), torch.optim
    rise = kinds.lr_scheduler.LinearLR(optimiser, 1 / 4, total_iters=3)
    fall = kinds.lr_scheduler.CosineAnnealingLR(optimiser, 4)
    weights = by_hand(
        model, optimiser, kinds.lr_scheduler.SequentialLR(optimiser, [rise, fall], [4])
    )
    torch.testing.assert_close(ours.objective.head.weight, weights[-1])


def test_the_plateau_by_hand():
    assert [plateau(step, 8, 0.5, 0.2) for step in (0, 2, 4, 7)] == approx([1, 0.6, 0.2, 0.2])


def test_one_sam_step_by_hand():
    """The loss 1.5 a² + 2 b² has the gradient (3, 4) at (1, 1), so uphill lies (1.3, 1.4)."""
    model = nn.BatchNorm1d(1)
    nn.init.ones_(model.bias)

    def backward():
        model.zero_grad()
        model(torch.tensor([[1.0], [3.0]]))
        (loss := (1.5 * model.weight**2 + 2 * model.bias**2).sum()).backward()
        return loss.detach()

    assert sam(model, backward, radius=0.5) == approx(3.5)
    assert [model.weight.grad.item(), model.bias.grad.item()] == approx([3.9, 5.6])
    assert [model.weight.item(), model.bias.item()] == [1, 1]
    assert model.running_mean.item() == approx(0.2)  # one step of a tenth towards 2, and not two


def test_the_loop_steps_with_sam_s_gradient(tmp_path):
    ours, model = on_one_batch(tmp_path, step=shipped("steps", "sam"), schedule=CONSTANT)
    optimiser = sgd(model)
    for _ in range(8):
        weights = list(model.parameters())
        slopes = torch.autograd.grad(functional.cross_entropy(model(VECTORS), CLASSES), weights)
        length, uphill = (
            torch.cat([slope.flatten() for slope in slopes]).norm(),
            copy.deepcopy(model),
        )
        for weight, slope in zip(uphill.parameters(), slopes, strict=True):
            weight.data += 0.05 * slope / length
        loss = functional.cross_entropy(uphill(VECTORS), CLASSES)
        slopes = torch.autograd.grad(loss, list(uphill.parameters()))
        for weight, slope in zip(weights, slopes, strict=True):
            weight.grad = slope
        optimiser.step()
    torch.testing.assert_close(ours(VECTORS), model(VECTORS))


@pytest.mark.parametrize(
    ("name", "options", "shares"),
    [("swa", {}, [1 / 4] * 4), ("ema", {"decay": 0.5}, [1 / 8, 1 / 8, 1 / 4, 1 / 2])],
)
def test_the_average_of_the_last_steps(tmp_path, name, options, shares):
    average = replace(shipped("averages", name), options={"start": 0.5, **options})
    ours, model = on_one_batch(tmp_path, average=average, schedule=CONSTANT)
    last = by_hand(model, sgd(model))[4:]
    expected = sum(share * weight for share, weight in zip(shares, last, strict=True))
    torch.testing.assert_close(ours.objective.head.weight, expected)


def test_averaged_weights_get_their_own_batch_statistics(tmp_path):
    network = Network("selgap.vision.models:simple_cnn", {"batch_norm": True})
    data = Batches(IMAGES, None, DEVICE)
    inputs = data.get(torch.arange(48))
    model = Classifier(network, PLAIN, inputs, 3, 48, None)
    recipe = Recipe(4, 16, 0.05, 0.9, 0, [], 0, False, average=shipped("averages", "swa"))
    train(model, data, torch.tensor(LABELS), recipe, 0, tmp_path, 99)
    encoder = model.encoder
    pooled = encoder.backbone[:2]((inputs - encoder.mean) / encoder.spread)
    torch.testing.assert_close(encoder.backbone[2].running_mean, pooled.mean(dim=(0, 2, 3)))


def test_distillation_by_hand(tmp_path):
    teacher = torch.randn(20, 2, device=DEVICE)
    ours, model = on_one_batch(
        tmp_path, teacher, distillation=Distillation(4, 0.9), schedule=CONSTANT
    )

    def loss(logits, labels):
        soft = -((teacher / 4).softmax(dim=1) * (logits / 4).log_softmax(dim=1)).sum(dim=1).mean()
        return 0.1 * functional.cross_entropy(logits, labels) + 0.9 * 16 * soft

    expected = by_hand(model, sgd(model), loss=loss)[-1]
    torch.testing.assert_close(ours.objective.head.weight, expected)


@pytest.mark.parametrize("names", [["mixup"], ["cutmix"], ["cutmix", "mixup"]])
def test_a_mixed_row_s_target_is_what_it_shows(names):
    """Image i is lit in channel i alone, so a channel's mean is that image's share of a row."""
    torch.manual_seed(1)
    batch = augmentations.unmixed(torch.eye(4)[:, :, None, None].repeat(1, 1, 16, 16))
    for name in names:
        batch = getattr(augmentations, name)(batch, alpha=4.0)
    shown, outputs = batch.inputs.mean(dim=(2, 3)), torch.randn(4, 4)
    assert (shown.diagonal() < 0.99).all()
    model, rows = Classifier(LINEAR, PLAIN, VECTORS, 4, 4, None), torch.arange(4)
    ours = Targets(rows, None, None).loss(model, outputs, rows, batch.shares, 0)
    torch.testing.assert_close(ours, functional.cross_entropy(outputs, shown))


def test_mixup_blends_vectors_and_the_others_need_images():
    mixed, shares = augmentations.mixup(augmentations.unmixed(VECTORS), alpha=4.0)
    torch.testing.assert_close(mixed, shares[0] * VECTORS + shares[1] * VECTORS.roll(1, 0))
    with pytest.raises(NotApplicableError, match="changes images"):
        augmentations.cutmix(augmentations.unmixed(VECTORS), alpha=1.0)


def test_rand_augment_draws_for_each_image_as_torchvision_does():
    from torchvision.transforms import v2

    image = torch.tensor(IMAGES[0]).permute(2, 0, 1)
    torch.manual_seed(0)
    expected = torch.stack([v2.RandAugment(2, 9)(image) for _ in range(6)])
    torch.manual_seed(0)
    batch = augmentations.unmixed(image.repeat(6, 1, 1, 1) / 255)
    torch.testing.assert_close(augmentations.rand_augment(batch, 2, 9).inputs, expected / 255)
    assert len(expected.unique(dim=0)) > 3


def test_hand_worked_losses_for_noisy_labels():
    beliefs, label = np.array([0.2, 0.5, 0.3]), torch.tensor([0])
    outputs, logs = torch.tensor(beliefs).log()[None], np.log(beliefs)
    for objective, target in (
        (Smoothed(1, 3, 1, share=0.3), [0.8, 0.1, 0.1]),
        (Bootstrapped(1, 3, 1, beta=0.8, hard=True), [0.8, 0.2, 0]),
        (Bootstrapped(1, 3, 1, beta=0.9, hard=False), [0.92, 0.05, 0.03]),
    ):
        assert objective.loss(outputs, label, label, 0) == approx(-logs @ target)


REMEDIES = {
    "adamw": {"optimiser": shipped("optimisers", "adamw"), "warm_up": 0.9, "learning_rate": 0.001},
    **{
        name: {"augmentations": [shipped("augmentations", name)]}
        for name in SHIPPED["augmentations"]
    },
    **{name: {"average": shipped("averages", name)} for name in SHIPPED["averages"]},
    "sam": {"step": shipped("steps", "sam")},
    "distil": {"distillation": Distillation(4, 0.9)},
    **({"bfloat16": {"bfloat16": True}} if DEVICE.type == "cpu" else {}),
}
REMEDIES["all"] = {key: value for changes in REMEDIES.values() for key, value in changes.items()}


def trained(folder, changes, stop_at=None):
    network = Network("selgap.vision.models:simple_cnn", {"batch_norm": True, "dropout": 0.1})
    data = Batches(IMAGES, Framing(8, 2, True, None), DEVICE)
    torch.manual_seed(0)
    teacher, objective = torch.randn(48, 3), shipped("objectives", "sat")
    model = Classifier(network, objective, data.get(torch.arange(48)), 3, 48, None)
    each, steps = data.each, []

    def counted(*arguments):
        for batch in each(*arguments):
            if len(steps) == stop_at:
                raise KeyboardInterrupt
            steps.append(1)
            yield batch

    data.each, recipe = counted, replace(Recipe(4, 12, 0.02, 0.9, 0, [], 0, False), **changes)
    train(model, data, torch.tensor(LABELS), recipe, 0, folder, 0 if stop_at else 99, teacher)
    return torch.cat([value.flatten().float() for value in model.state_dict().values()]), len(steps)


@pytest.mark.parametrize("name", REMEDIES)
def test_a_remedy_changes_the_weights_and_resumes_exactly(tmp_path, name):
    whole, steps = trained(tmp_path / "whole", REMEDIES[name])
    assert not torch.equal(whole, trained(tmp_path / "plain", {})[0])
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path, REMEDIES[name], stop_at=14)  # within an epoch, and while averaging
    resumed, left = trained(tmp_path, REMEDIES[name])
    assert left == steps - 14
    assert torch.equal(resumed, whole)
