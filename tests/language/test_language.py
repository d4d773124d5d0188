import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from pytest import approx
from safetensors.torch import load_file, save_file

from selgap.language.first_token import extract
from selgap.language.lora import fine_tune
from selgap.language.networks import load_model
from selgap.language.prompts import Prompter, prompt

import tiny_models as tiny
from device import DEVICE, native_precision, use_precision
from device import exact as exact

QUESTIONS = tiny.questions(7) + tiny.questions(4, "other", "maps")
SHOTS = tiny.questions(3, "shot") + tiny.questions(3, "shot", "maps")


@pytest.fixture(scope="module")
def gemma(tmp_path_factory):
    return tiny.gemma(tmp_path_factory.mktemp("gemma"))


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    return tiny.t5(tmp_path_factory.mktemp("t5"))


@torch.no_grad()
def plain_pass(model, prompter, question, shots):
    """One whole prompt alone: no cache, no padding, and the logits of every position."""
    tokens = torch.tensor([prompter.tokens(question, shots)], device=DEVICE)
    start = {"decoder_input_ids": tokens.new_zeros(1, 1)} if prompter.encoder_decoder else {}
    logs = model(input_ids=tokens, **start).logits[0, -1].log_softmax(dim=0)
    absent = [-np.inf] * (5 - len(question.options))
    return [*logs[prompter.letters(len(question.options))].tolist(), *absent]


@pytest.mark.parametrize("shots", [[], SHOTS], ids=["no shots", "shots"])
@pytest.mark.parametrize(
    ("name", "chat"),
    [
        *product(["gemma", "t5"], [False, True]),
        pytest.param("distilgpt2", False, marks=pytest.mark.real_models),  # it has no chat template
    ],
)
def test_cached_and_batched_logits_equal_a_plain_pass(request, name, chat, shots):
    weights = request.getfixturevalue(name)
    model, prompter = load_model(weights, DEVICE), Prompter(weights, chat)
    assert min(len(prompter.tokens(question)) for question in QUESTIONS) > 2 * tiny.WINDOW
    rows = extract(model, prompter, QUESTIONS, shots, 5, 2048)
    expected = np.array([plain_pass(model, prompter, question, shots) for question in QUESTIONS])
    np.testing.assert_allclose(rows.logits, expected, atol=1e-3)
    assert rows.scores["option_mass"] == approx(np.exp(expected).sum(axis=1), rel=1e-2)
    assert np.ptp(expected[:, 0]) > 0.01  # else equality would show nothing


def test_a_subjects_shots_are_computed_once(gemma):
    model, prompter, seen = load_model(gemma, DEVICE), Prompter(gemma), []
    model.get_input_embeddings().register_forward_hook(lambda _, i, __: seen.append(i[0].numel()))
    extract(model, prompter, QUESTIONS, SHOTS, 5, 2048)
    assert sum(seen) < sum(len(prompter.tokens(question, SHOTS)) for question in QUESTIONS) / 2


def test_the_prompt():
    assert prompt(QUESTIONS[0], [SHOTS[0], SHOTS[-1]]) == (
        "The following are multiple choice questions (with answers) about sums.\n\n"
        "Which shot sums number is 0?\nA. 0\nB. 10\nC. 20\nAnswer: A\n\n"
        "Which test sums number is 0?\nA. 0\nB. 10\nC. 20\nAnswer:"
    )


@pytest.mark.parametrize("chat", [False, True])
def test_one_bos_and_letters_in_context(gemma, chat):
    prompter = Prompter(gemma, chat)
    tokens, tokenizer = prompter.tokens(QUESTIONS[0], SHOTS), prompter.tokenizer
    assert (tokens[0], tokens.count(tokenizer.bos_token_id)) == (tokenizer.bos_token_id, 1)
    assert tokenizer.decode(tokens).endswith("model\nAnswer:" if chat else "C. 20\nAnswer:")
    assert [tokenizer.decode([token]) for token in prompter.letters(3)] == [" A", " B", " C"]


def test_letters_that_share_a_first_token(gemma):
    prompter = Prompter(gemma)
    prompter.tokenizer = tiny.tokenizer(merges=False)
    with pytest.raises(ValueError, match="share their first token"):
        prompter.letters(4)


def test_an_overlong_prompt_is_never_cut(gemma):
    prompter = Prompter(gemma, context=len(Prompter(gemma).tokens(QUESTIONS[0])))
    assert [prompter.fits(question, []) for question in QUESTIONS[:2]] == [True, False]
    with pytest.raises(ValueError, match=r"question test1 has \d+ tokens"):
        extract(load_model(gemma, DEVICE), prompter, QUESTIONS, [], 5, 2048)


@pytest.mark.parametrize(
    ("damage", "message"), [("missing", "lacks 1 weights"), ("nan", "not finite")]
)
def test_broken_weights_are_an_error(gemma, tmp_path, damage, message):
    shutil.copytree(gemma, tmp_path, dirs_exist_ok=True)
    state = load_file(gemma / "model.safetensors")
    name = next(key for key in state if "down_proj" in key)
    weight = state.pop(name)
    state |= {name: weight * np.nan} if damage == "nan" else {}
    save_file(state, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(ValueError, match=message):
        extract(load_model(tmp_path, DEVICE), Prompter(tmp_path), QUESTIONS, [], 5, 2048)


def test_a_bfloat16_model_keeps_float32_letter_logits(gemma):
    from selgap.language.networks import next_logits

    prompter = Prompter(gemma)
    letters, prompts = prompter.letters(3), [prompter.tokens(q) for q in QUESTIONS]
    logits = next_logits(load_model(gemma, DEVICE).bfloat16(), prompts, letters)[:, letters]
    assert (logits != logits.bfloat16().float()).float().mean() > 0.9


def test_the_device_s_own_precision_gives_nearly_the_same(gemma, tmp_path, monkeypatch):
    def logits():
        return extract(load_model(gemma, DEVICE), Prompter(gemma), QUESTIONS, SHOTS, 5, 2048).logits

    expected = logits()
    use_precision(
        monkeypatch, native_precision if DEVICE.type == "cuda" else lambda _: torch.bfloat16
    )
    np.testing.assert_allclose(logits(), expected, atol=0.25)
    losses = adapt(gemma, tmp_path, 0)[1]
    assert np.mean(losses[-3:]) < np.mean(losses[:3]) - 0.3


def limit_memory(model, most_rows):
    def check(_, inputs):
        if most_rows and len(inputs[0]) > most_rows:
            raise torch.OutOfMemoryError

    model.get_input_embeddings().register_forward_pre_hook(check)


def test_running_out_of_memory_changes_no_result(gemma, tmp_path, caplog):
    model, prompter = load_model(gemma, DEVICE), Prompter(gemma)
    expected = extract(model, prompter, QUESTIONS, SHOTS, 5, 2048).logits
    limit_memory(model, 1)
    np.testing.assert_allclose(
        extract(model, prompter, QUESTIONS, SHOTS, 5, 2048).logits, expected, atol=1e-4
    )
    assert "half the batch" in caplog.text
    whole, halved = (adapt(gemma, tmp_path / str(rows), 0, most_rows=rows)[1] for rows in (None, 1))
    assert halved == approx(whole, abs=1e-3)


@pytest.mark.parametrize("name", ["gemma", "t5"])
def test_gradient_checkpointing_keeps_less_and_learns_the_same(
    request, tmp_path, monkeypatch, name
):
    kept, losses = [], []
    for large in (1e9, 0):
        monkeypatch.setattr("selgap.language.lora._LARGE", large)
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda t, to=sizes: to.append(t.numel()) or t, lambda t: t
        ):
            losses.append(adapt(request.getfixturevalue(name), tmp_path / str(large), 0)[1])
        kept.append(sum(sizes))
    assert losses[1] == approx(losses[0], abs=1e-4)
    assert kept[1] < kept[0] / 2


def adapt(weights, folder, seed, crash_at=None, most_rows=None):
    model, prompter = load_model(weights, DEVICE), Prompter(weights)
    examples = [(prompter.tokens(replace(q, answer=1)), prompter.letters(2)[1]) for q in QUESTIONS]
    calls = iter(range(999))

    def count(*_):
        if next(calls) == crash_at:
            raise KeyboardInterrupt

    model.register_forward_hook(count)
    limit_memory(model, most_rows)
    options = {"rank": 4, "alpha": 8, "epochs": 4, "batch_size": 4, "learning_rate": 0.01}
    adapted, losses = fine_tune(model, examples, seed, 2048, folder / f"{seed}.pt", 0, **options)
    return adapted.state_dict(), losses


@pytest.mark.parametrize("name", ["gemma", "t5"])
def test_lora_touches_only_the_language_model_learns_and_differs_by_seed(request, tmp_path, name):
    weights = request.getfixturevalue(name)
    (first, losses), (second, _) = (adapt(weights, tmp_path, seed) for seed in (0, 1))
    assert np.mean(losses[-3:]) < np.mean(losses[:3]) - 0.3
    adapters = [key for key in first if "lora_B" in key]
    assert not any(torch.allclose(first[key], second[key]) for key in adapters if first[key].any())
    if name == "gemma":
        assert len(adapters) == 2 * 7  # q, k, v, o, gate, up and down in each layer
        assert all(".language_model.layers." in key and first[key].any() for key in adapters)
        assert any("vision_tower" in key and "q_proj" in key for key in first)
    for key, original in load_model(weights, DEVICE).state_dict().items():
        wrapped = f"base_model.model.{key}"
        kept = first.get(wrapped, first.get(wrapped.replace(".weight", ".base_layer.weight")))
        assert torch.equal(kept, original), key


def test_lora_resumes_exactly(gemma, tmp_path, caplog):
    expected, expected_losses = adapt(gemma, tmp_path / "whole", 0)
    with pytest.raises(KeyboardInterrupt):
        adapt(gemma, tmp_path, 0, crash_at=8)
    with caplog.at_level("INFO"):
        resumed_weights, losses = adapt(gemma, tmp_path, 0)
    assert "Resuming at step" in caplog.text
    assert losses == expected_losses
    assert all(torch.equal(resumed_weights[key], expected[key]) for key in expected)
