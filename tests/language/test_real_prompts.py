import json
from pathlib import Path

import numpy as np
import pytest

from selgap.data import exams
from selgap.language.first_token import extract
from selgap.language.networks import load_model
from selgap.language.prompts import Prompter, prompt

from device import DEVICE


@pytest.mark.real_models
@pytest.mark.real_data
def test_prompts_and_logits_match_lm_evaluation_harness(real_data, distilgpt2):
    (samples,) = (real_data / "lm_eval").glob("samples_mmlu_global_facts_*.jsonl")
    theirs = [json.loads(line) for line in samples.read_text().splitlines()]
    test = exams.mmlu(real_data / "mmlu", {"test": "test"})["test"]
    facts = [question for question in test if question.subject == "global facts"]
    assert [prompt(q) for q in facts] == [row["arguments"]["gen_args_0"]["arg_0"] for row in theirs]
    rows = extract(load_model(distilgpt2, DEVICE), Prompter(distilgpt2), facts, [], 4, 2048)
    expected = np.loadtxt(Path(__file__).with_name("harness_logits.txt"))
    np.testing.assert_allclose(rows.logits, expected, atol=1e-3)
    assert rows.correct.mean() == 0.18
