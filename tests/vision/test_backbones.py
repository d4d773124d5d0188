import json
from dataclasses import replace

import pytest
import torch
from pytest import approx

from selgap.errors import InputError
from selgap.pipeline.planning.settings import FetchWeights
from selgap.runtime.records import Network
from selgap.vision import models
from selgap.vision.classifier import Encoder


@pytest.mark.parametrize(
    ("backbone", "side", "parameters", "width"),
    [
        (models.simple_cnn, 32, 896 + 18_496 + 524_416, 128),
        # torchvision's counts, less the ImageNet head, and at 32 pixels with a 3 x 3 stem
        (lambda s: models.resnet(s, "resnet18"), 32, 11_689_512 - 513_000 - 9408 + 1728, 512),
        (lambda s: models.resnet(s, "wide_resnet50_2"), 224, 68_883_240 - 2_049_000, 2048),
    ],
)
def test_architectures(backbone, side, parameters, width):
    with torch.device("meta"):
        model = backbone((3, side, side))
        assert model(torch.empty(2, 3, side, side)).shape == (2, width)
    assert sum(p.numel() for p in model.parameters()) == parameters


def test_an_image_model_refuses_a_table():
    with pytest.raises(InputError, match="takes images"):
        models.simple_cnn((12,))


@pytest.mark.parametrize("name", ["resnet18", "squeezenet1_1", "mobilenet_v3_small"])
def test_torchvision_backbones_load_their_weights(server, tmp_path, monkeypatch, name):
    from torchvision.models import get_model, get_model_weights

    from selgap.pipeline.store.job import Job
    from selgap.stages import fetch_weights

    original = get_model(name).eval()
    torch.save(original.state_dict(), server.folder / "weights.pth")
    monkeypatch.setattr(get_model_weights(name).DEFAULT.value, "url", f"{server.url}/weights.pth")
    monkeypatch.chdir(tmp_path)
    job = Job(name, FetchWeights(torchvision=name))
    fetch_weights.run(job)
    images = torch.rand(2, 3, 64, 64)
    model = Network("selgap.vision.pretrained:Torchvision", {})
    encoder = Encoder(model, images, job.folder / "files").eval()
    assert encoder(images).shape == (2, 1024 if "mobile" in name else 512)
    assert torch.equal(next(encoder.parameters()), next(original.parameters()))
    assert encoder.mean.flatten().tolist() == approx([0.485, 0.456, 0.406])


@pytest.mark.parametrize("family", ["ViT", "ResNet"])
def test_hugging_face_backbones_give_their_heads_features(tmp_path, family):
    import transformers

    sizes = {
        "ViT": {
            "hidden_size": 24,
            "num_hidden_layers": 1,
            "image_size": 32,
            "intermediate_size": 8,
        },
        "ResNet": {"hidden_sizes": [8, 24], "depths": [1, 1]},
    }[family]
    settings = getattr(transformers, f"{family}Config")(**sizes)
    original = getattr(transformers, f"{family}ForImageClassification")(settings).eval()
    original.save_pretrained(tmp_path)
    statistics = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(statistics))
    images = torch.rand(2, 3, 32, 32)
    model = Network("selgap.vision.pretrained:HuggingFace", {})
    features = Encoder(model, images, tmp_path).eval()(images)
    torch.testing.assert_close(original.classifier(features), original((images - 0.5) * 4).logits)


def test_a_timm_backbone_gives_its_head_s_features(tmp_path):
    import timm
    from timm.models._hub import save_for_hf

    original, parts = (
        timm.create_model("test_resnet").eval(),
        Network("selgap.vision.pretrained:Timm", {}),
    )
    save_for_hf(original, tmp_path, safe_serialization=True)
    images, settings = torch.rand(2, 3, 32, 32), original.pretrained_cfg
    mean, spread = (torch.tensor(settings[key]).view(3, 1, 1) for key in ("mean", "std"))
    features = Encoder(parts, images, tmp_path).eval()(images)
    torch.testing.assert_close(original.fc(features), original((images - mean) / spread))
    assert (
        Encoder(replace(parts, options={"name": "test_resnet"}), images, None)(images).shape
        == features.shape
    )
    with pytest.raises(InputError, match="list_models"):
        Encoder(replace(parts, options={"name": "test_resnot"}), images, None)
