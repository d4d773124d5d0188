"""Generation, against a plain teacher-forced pass."""

from dataclasses import replace

import pytest
import torch
import transformers
from pytest import approx

from selgap.data.questions import OpenQuestion
from selgap.language.answering import answer
from selgap.language.decoding import decode
from selgap.language.equivalence import entailment, grouped, same_text
from selgap.language.networks import load_model
from selgap.language.prompts import Prompter
from selgap.readers.columns.layout import Layout
from selgap.readers.interpreting import read
from selgap.runtime.records import Generation

import tiny_models

CPU = torch.device("cpu")
ASKED = [OpenQuestion(f"q{n}", f"Which {'very ' * n}number?", ["7"]) for n in range(5)]


@pytest.fixture(scope="module", params=[tiny_models.gemma, tiny_models.t5])
def network(request, tmp_path_factory):
    folder = request.param(tmp_path_factory.mktemp("weights"))
    return load_model(folder, CPU), Prompter(folder)


@torch.inference_mode()
def forced(model, prompt, tokens):
    if model.config.is_encoder_decoder:
        outputs = model(input_ids=torch.tensor([prompt]), labels=torch.tensor([tokens]))
        return outputs.logits[0].log_softmax(1)
    logits = model(input_ids=torch.tensor([prompt + tokens])).logits
    return logits[0, len(prompt) - 1 : -1].log_softmax(1)


def test_padded_batches_agree_with_a_teacher_forced_pass(network):
    model, prompter = network
    prompts, stops = [prompter.tokens(question) for question in ASKED], set(range(0, 410, 5))
    draws = torch.rand(5, 3, 6, generator=torch.Generator().manual_seed(0))
    generated = decode(model, prompts, draws, 0.7, stops)
    assert len({len(one.tokens) for own in generated for one in own}) > 2
    for prompt, uniform, own in zip(prompts, draws, generated, strict=True):
        for number, (tokens, logs) in enumerate(own):
            expected = forced(model, prompt, tokens)
            assert logs == approx(expected[range(len(tokens)), tokens].tolist(), abs=1e-4)
            below = (expected / 0.7).softmax(1).cumsum(1) < uniform[number - 1, : len(tokens), None]
            assert tokens == (below.sum(1) if number else expected.argmax(1)).tolist()
            assert not stops & set(tokens[:-1])


def test_samples_depend_on_the_seed_and_not_on_the_shard(network):
    generation, same = Generation(3, 1.0, 4, 0, "normalised", ""), same_text(None, CPU)
    rows, log = answer(*network, ASKED, [], generation, same, 4096)
    _, alone = answer(*network, ASKED[2:3], [], generation, same, 1)
    _, other = answer(*network, ASKED[2:3], [], replace(generation, seed=1), same, 1)
    assert log[2]["samples"] == alone[0]["samples"] != other[0]["samples"]
    model, prompter = network
    chances = forced(model, prompter.check(ASKED[2], log[2]["answer"]), [0])[0].exp()
    assert rows.scores["p_true"][2] == approx(chances[prompter.yes()].sum().item(), rel=1e-3)
    audited = read(log, Layout(judge="normalised")).rows
    assert audited.confidence == approx(rows.confidence)
    assert audited.scores.keys() == rows.scores.keys()
    assert all(audited.scores[name] == approx(own) for name, own in rows.scores.items())


@pytest.mark.parametrize(("favoured", "groups"), [(0, [0, 1, 0]), (1, [0, 0, 0])])
def test_entailment_reads_the_class_of_that_name(tmp_path, favoured, groups):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    settings = transformers.BertConfig(id2label={0: "NEUTRAL", 1: "ENTAILMENT"}, **sizes)
    model = transformers.BertForSequenceClassification(settings)
    model.classifier.bias.data[favoured] = 99
    model.save_pretrained(tmp_path)
    tiny_models.tokenizer().save_pretrained(tmp_path)
    assert grouped("Where?", ["Paris", "Rome", "paris."], entailment(tmp_path, CPU)) == groups
