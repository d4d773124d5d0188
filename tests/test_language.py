import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from huggingface_hub import snapshot_download
from pytest import approx
from safetensors.torch import load_file, save_file

from selgap.data import exams
from selgap.language.extraction import extract
from selgap.language.lora import fine_tune
from selgap.language.models import load_model
from selgap.language.prompts import Prompter, prompt
from selgap.stages import fetch_weights
from selgap.study.job import Job

import tiny_language as tiny

CPU = torch.device("cpu")
QUESTIONS = tiny.questions(7) + tiny.questions(4, "other", "maps")
SHOTS = tiny.questions(3, "shot") + tiny.questions(3, "shot", "maps")


@pytest.fixture(scope="module")
def gemma(tmp_path_factory):
    return tiny.gemma(tmp_path_factory.mktemp("gemma"))


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    return tiny.t5(tmp_path_factory.mktemp("t5"))


@pytest.fixture(scope="module")
def smol():
    from pathlib import Path

    return Path(
        snapshot_download(
            "HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "*.safetensors"]
        )
    )


@torch.no_grad()
def plain_pass(model, prompter, question, shots):
    """One whole prompt alone: no cache, no padding, and the logits of every position."""
    tokens = torch.tensor([prompter.tokens(question, shots)])
    start = {"decoder_input_ids": torch.tensor([[0]])} if prompter.encoder_decoder else {}
    logs = model(input_ids=tokens, **start).logits[0, -1].log_softmax(dim=0)
    absent = [-np.inf] * (5 - len(question.options))
    return [*logs[prompter.letters(len(question.options))].tolist(), *absent]


@pytest.mark.parametrize("shots", [[], SHOTS], ids=["no shots", "shots"])
@pytest.mark.parametrize("chat", [False, True])
@pytest.mark.parametrize(
    "name", ["gemma", "t5", pytest.param("smol", marks=pytest.mark.real_models)]
)
def test_cached_and_batched_logits_equal_a_plain_pass(request, name, chat, shots):
    weights = request.getfixturevalue(name)
    model, prompter = load_model(weights, CPU), Prompter(weights, chat)
    assert min(len(prompter.tokens(question)) for question in QUESTIONS) > 2 * tiny.WINDOW
    rows = extract(model, prompter, QUESTIONS, shots, 5, 2048)
    expected = np.array([plain_pass(model, prompter, question, shots) for question in QUESTIONS])
    np.testing.assert_allclose(rows.logits, expected, atol=1e-3)
    assert rows.scores["option_mass"] == approx(np.exp(expected).sum(axis=1), rel=1e-2)
    assert np.ptp(expected[:, 0]) > 0.01  # else equality would show nothing


def test_a_subjects_shots_are_computed_once(gemma):
    model, prompter, seen = load_model(gemma, CPU), Prompter(gemma), []
    model.get_input_embeddings().register_forward_hook(lambda _, i, __: seen.append(i[0].numel()))
    extract(model, prompter, QUESTIONS, SHOTS, 5, 2048)
    assert sum(seen) < sum(len(prompter.tokens(question, SHOTS)) for question in QUESTIONS) / 2


@pytest.mark.real_models
@pytest.mark.real_data
def test_logits_match_lm_evaluation_harness(smol, real_data):
    (samples,) = (real_data / "lm_eval").glob("samples_mmlu_global_facts_*.jsonl")
    theirs = [json.loads(line) for line in samples.read_text().splitlines()]
    test = exams.mmlu(real_data / "mmlu", {"test": "test"})["test"]
    facts = [question for question in test if question.subject == "global facts"]
    assert [prompt(q) for q in facts] == [row["arguments"]["gen_args_0"]["arg_0"] for row in theirs]
    rows = extract(load_model(smol, CPU), Prompter(smol), facts, [], 4, 2048)
    expected = [[float(log) for log, _ in row["filtered_resps"]] for row in theirs]
    np.testing.assert_allclose(rows.logits, expected, atol=1e-3)
    assert rows.correct.mean() == 0.18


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
        extract(load_model(gemma, CPU), prompter, QUESTIONS, [], 5, 2048)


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
        extract(load_model(tmp_path, CPU), Prompter(tmp_path), QUESTIONS, [], 5, 2048)


def test_a_bfloat16_model_keeps_float32_letter_logits(gemma):
    from selgap.language.models import next_logits

    prompter = Prompter(gemma)
    letters, prompts = prompter.letters(3), [prompter.tokens(q) for q in QUESTIONS]
    logits = next_logits(load_model(gemma, CPU).bfloat16(), prompts, letters)[:, letters]
    assert (logits != logits.bfloat16().float()).float().mean() > 0.9


def adapt(weights, folder, seed, crash_at=None):
    model, prompter = load_model(weights, CPU), Prompter(weights)
    examples = [(prompter.tokens(replace(q, answer=1)), prompter.letters(2)[1]) for q in QUESTIONS]
    calls = iter(range(999))

    def count(*_):
        if next(calls) == crash_at:
            raise KeyboardInterrupt

    model.register_forward_hook(count)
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
    for key, original in load_model(weights, CPU).state_dict().items():
        wrapped = f"base_model.model.{key}"
        kept = first.get(wrapped, first.get(wrapped.replace(".weight", ".base_layer.weight")))
        assert torch.equal(kept, original), key


def test_lora_resumes_exactly(gemma, tmp_path, caplog):
    expected, expected_losses = adapt(gemma, tmp_path / "whole", 0)
    with pytest.raises(KeyboardInterrupt):
        adapt(gemma, tmp_path, 0, crash_at=8)
    with caplog.at_level("INFO"):
        found, losses = adapt(gemma, tmp_path, 0)
    assert "Resuming at step" in caplog.text
    assert losses == expected_losses
    assert all(torch.equal(found[key], expected[key]) for key in expected)


def test_a_gated_model_says_what_to_do(tmp_path, monkeypatch):
    from huggingface_hub.errors import GatedRepoError

    def refuse(*_, **__):
        raise GatedRepoError.__new__(GatedRepoError)

    monkeypatch.setattr("huggingface_hub.model_info", refuse)
    monkeypatch.chdir(tmp_path)
    settings = {"huggingface": "google/gemma-3-4b-it", "revision": "main"}
    job = Job("fetch_weights", "gemma", settings, {}, {}, {"offline": False})
    with pytest.raises(ValueError, match=r"is gated.*HF_TOKEN"):
        fetch_weights.run(job)
    assert not list(job.folder.iterdir())
