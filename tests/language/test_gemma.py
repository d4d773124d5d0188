"""A random Gemma 3 4B that is thin, but has the real layers, heads, window and names of weights."""

import re

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from selgap.language.first_token import extract
from selgap.language.lora import fine_tune
from selgap.language.networks import load_model
from selgap.language.prompts import Prompter

import tiny_models as tiny
from device import DEVICE
from device import exact as exact

LAYERS, WINDOW = 34, 1024
SHOTS, QUESTIONS = tiny.questions(25, "shot"), tiny.questions(3)


@pytest.fixture(scope="module")
def gemma(tmp_path_factory):
    folder = tiny.gemma(tmp_path_factory.mktemp("gemma"))
    settings = transformers.AutoConfig.from_pretrained(folder).to_dict()
    del settings["text_config"]["layer_types"]  # as published, every sixth layer sees everything
    settings["text_config"] |= {
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 8,
        "num_key_value_heads": 4,
        "head_dim": 4,
        "sliding_window": WINDOW,
    }
    torch.manual_seed(0)
    thin = transformers.Gemma3ForConditionalGeneration(transformers.Gemma3Config(**settings))
    thin.config.save_pretrained(folder)
    # The published files use these names, whatever the library calls its modules today.
    names = {
        r"^model\.language_model\.": "language_model.model.",
        r"^model\.vision_tower\.(vision_model\.)?": "vision_tower.vision_model.",
        r"^model\.multi_modal_projector\.": "multi_modal_projector.",
    }
    published = {
        re.sub(old, new, name): weight.bfloat16()
        for name, weight in thin.state_dict().items()
        for old, new in names.items()
        if re.match(old, name)
    }
    save_file(published, folder / "model.safetensors", {"format": "pt"})
    return folder


def test_the_published_names_load_and_the_output_layer_is_tied(gemma):
    stored, model = load_file(gemma / "model.safetensors"), load_model(gemma, DEVICE)
    assert not [name for name in stored if "lm_head" in name]
    embeddings = stored["language_model.model.embed_tokens.weight"].float()
    assert torch.equal(model.get_output_embeddings().weight.float().cpu(), embeddings)
    kinds = model.config.text_config.layer_types
    assert [at for at, kind in enumerate(kinds, 1) if kind == "full_attention"] == [
        6,
        12,
        18,
        24,
        30,
    ]


def test_shots_that_overflow_the_window_give_the_logits_of_a_plain_pass(gemma):
    model, prompter = load_model(gemma, DEVICE), Prompter(gemma, chat=True)
    shots = SHOTS * 2
    assert len(prompter.tokens(QUESTIONS[0], shots)) > WINDOW + 100
    rows = extract(model, prompter, QUESTIONS, shots, 5, 2048)
    for question, logs in zip(QUESTIONS[:2], rows.logits, strict=False):
        with torch.no_grad():
            tokens = torch.tensor([prompter.tokens(question, shots)], device=DEVICE)
            plain = model(input_ids=tokens).logits[0, -1].log_softmax(dim=0).cpu()
        np.testing.assert_allclose(logs[:3], plain[prompter.letters(3)], atol=2e-3)
    assert abs(rows.logits[0, :3] - rows.logits[1, :3]).max() > 0.02


def test_lora_reaches_seven_projections_in_each_text_layer_and_no_other(gemma, tmp_path):
    prompter = Prompter(gemma, chat=True)
    examples = [(prompter.tokens(own), prompter.letters(3)[own.answer]) for own in QUESTIONS]
    recipe = {"rank": 2, "alpha": 4, "epochs": 1, "batch_size": 3, "learning_rate": 1e-3}
    adapted, _ = fine_tune(
        load_model(gemma, DEVICE), examples, 0, 2048, tmp_path / "state", np.inf, **recipe
    )
    moved = [
        name for name, weight in adapted.named_parameters() if "lora_B" in name and weight.any()
    ]
    assert len(moved) == 7 * LAYERS
    assert not [
        name for name, _ in adapted.named_parameters() if "lora" in name and "vision" in name
    ]
