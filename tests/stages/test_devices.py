"""The `meta` device stands for a GPU, to catch tensors on mixed devices without one."""

from contextlib import nullcontext

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from selgap.runtime import devices
from selgap.vision import batches

import miniatures as mini
import tiny_language as tiny
from workflow import computed, config, one_table

pytestmark = pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")
CARD, aten = torch.device("meta"), torch.ops.aten
# A GPU takes these with their indices, or their source, on the CPU.
ACROSS = (aten.index.Tensor, aten.index_put_.default, aten.copy_.default)
METHODS = config().methods
TRAININGS = ["sat", "gamblers", "selective_net", "selective_net_bn", "dynamics", "confidnet"]
REMEDIES = [name for name in METHODS if name.startswith("with_") and name != "with_tta34"]


class StandIn(TorchDispatchMode):
    """Applies CUDA's rule on devices. A value that is read back from the card is made up."""

    def __init__(self):
        super().__init__()
        self.on_card = 0

    def __torch_dispatch__(self, operation, types, arguments=(), named=None):
        named = named or {}
        tensors = [own for own in tree_leaves((arguments, named)) if isinstance(own, torch.Tensor)]
        if not any(own.is_meta for own in tensors):
            return operation(*arguments, **named)
        if operation.overloadpacket is aten.to:  # which arrives whole in inference mode
            with self:
                return operation.decompose(*arguments, **named)
        self.on_card += 1
        first = tensors[0]
        if operation is aten._local_scalar_dense.default:
            return first.dtype != torch.bool and 1
        if operation is aten._to_copy.default and named.get("device", CARD) != CARD:
            return torch.rand(first.shape).to(named.get("dtype", first.dtype))
        is_allowed = operation in ACROSS and first.is_meta
        if not is_allowed and any(own.ndim and not own.is_meta for own in tensors):
            raise RuntimeError(f"{operation} got tensors on two devices.")
        return operation(*arguments, **named)


@pytest.fixture
def card(here, monkeypatch):
    plain = torch.optim.SGD
    monkeypatch.setattr(
        devices, "require", lambda name: CARD if name == "cuda" else torch.device(name)
    )
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    monkeypatch.setattr(torch.optim, "SGD", lambda *given, fused, **named: plain(*given, **named))
    with StandIn() as stand_in:
        yield stand_in


def test_the_stand_in_refuses_what_a_gpu_would(card):
    on_card = torch.ones(3, device=CARD)
    assert (on_card[torch.arange(2)] * torch.tensor(2)).is_meta
    for mistake in (lambda: torch.ones(3)[on_card.long()], lambda: on_card @ torch.ones(3)):
        with pytest.raises(RuntimeError, match="two devices"):
            mistake()


@pytest.mark.parametrize("resident", [True, False])
def test_vision(card, here, monkeypatch, resident):
    monkeypatch.setattr(batches, "_RESIDENT_BYTES", resident << 30)
    mini.cifar10(here / "cifar")
    methods = TRAININGS + REMEDIES if resident else ["sat", "with_tent", "with_swa"]
    select = {"datasets": ["cifar10"], "models": ["both"], "methods": methods}
    view = {} if resident else {"padding": 0, "scale": [0.08, 1]}
    both = {
        "backbone": "selgap.vision.models:simple_cnn",
        "options": {"dropout": 0.1, "batch_norm": True},
    }
    settings = {
        "device": "cuda",
        "sources": {"small": {"path": "cifar"}},
        "datasets": {"cifar10": {"source": "small", "view": view}},
        "models": {"both": {"title": "", **both}},
        "training": {"epochs": 2, "history": 2},
        "methods": {"confidnet": {"options": {"epochs": 1}}},
    }
    plan = computed(config(one_table(select), settings), "own")
    assert card.on_card
    assert all(
        (job.folder / "test.npz").exists()
        for job in plan.jobs.values()
        if job.stage == "predict" and not job.settings.training_rows
    )


def test_language(here, request):
    tiny.arc(here / "arc")
    weights = {"huggingface": None, "path": str(tiny.gemma(here / "lm"))}
    settings = {
        "device": "cuda",
        "sources": {"small": {"path": "arc"}},
        "questions": {
            "arc": {"source": "small", "options": {"counts": tiny.ARC_COUNTS}, "shots": 2}
        },
        "language_models": {"gemma3_4b": {"weights": weights}},
    }
    card = request.getfixturevalue("card")
    select = {"datasets": ["arc"], "models": ["gemma3_4b"], "methods": ["msp", "lora"]}
    plan = computed(config(one_table(select), settings), "own")
    assert card.on_card
    assert all(
        (job.folder / "test.npz").exists() for job in plan.jobs.values() if job.stage == "gather"
    )
