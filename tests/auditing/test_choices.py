"""Help with two choices: which model to ship, and which promise to ask for."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import selgap as library
from selgap.analysis.scores import msp
from selgap.auditing import certifying, consequences
from selgap.auditing.request import Request, readings
from selgap.readers.formats.sources import sheet_of

from command import refusal, saved, selgap
from populations import flags_of


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(sureness, count=4000, seed=0):
    rng = np.random.default_rng(seed)
    confidence = rng.beta(sureness, 0.5, count)
    return pd.DataFrame({"confidence": confidence, "correct": rng.random(count) < confidence})


def test_each_model_is_certified_and_the_answer_leads():
    site = np.where(np.arange(4000) < 400, "north", "south")
    old, new = rows(2).assign(site=site), rows(np.where(site == "north", 0.7, 6), seed=1)
    paths = saved(old, "old.csv"), saved(new, "new.csv")
    status, out, _ = selgap("audit", *paths, "--risk", 0.05, "--require", "coverage>=first+10%")
    assert (status, out.splitlines()[2].startswith("old.csv handles")) == (0, True)
    policies = [library.Policy.load(f"selgap-audit/{name}.json") for name in ("policy", "policy-2")]
    assert [policy.guarantee["delta"] for policy in policies] == [0.05, 0.05]
    gain = 1 * policies[1].accept(new) - policies[0].accept(old)
    (rival,) = json.loads(Path("selgap-audit/audit.json").read_text())["rivals"]
    half = 1.96 * gain.std() / np.sqrt(4000)
    assert rival["change"]["interval"] == approx([gain.mean() - half, gain.mean() + half], abs=1e-3)
    assert [text.partition(",")[0] for text in rival["worse"] if "review" in text] == [
        "In the site `north`"
    ]
    status, _, err = selgap("audit", *paths[::-1], "--require", "accuracy>=first")
    assert (status, f"in old.csv is {old.correct.mean():.6g}" in err) == (1, True)
    assert "further files" in refusal("audit", paths[0], "--require", "accuracy>=first")


@pytest.mark.parametrize("promises", [{}, {"risk": 0.05}])
def test_the_forecast_sees_no_row_that_certifies(promises):
    request = Request([rows(2)], promised=flags_of({"risk": 0.05}), set_aside=True)
    reading = readings(request, [sheet_of(request.files[0], "data")])[0]
    tested = certifying.certified(reading, request, None).rows
    labels = reading.rows.labels.copy()
    labels[tested] = 1
    first, second = (
        consequences.forecast(
            own,
            msp(own.rows),
            certifying.certified(own, request, None) if promises else None,
            0.1,
            False,
        )
        for own in (reading, replace(reading, rows=replace(reading.rows, labels=labels)))
    )
    assert first == second
    assert (first.apart, first.rows + len(tested)) == (bool(promises), 4000)


def test_the_forecast_is_what_more_rows_would_certify():
    ahead = [
        library.audit(rows(2, 4000, seed), risk=0.03).to_dict()["forecast"]["coverage"][
            "--risk 0.03"
        ]
        for seed in range(12)
    ]
    certified = [
        np.mean(
            [
                library.certify(
                    *rows(2, times * 4000, seed).to_dict("list").values(), 0.03
                ).coverage
                for seed in range(40)
            ]
        )
        for times in (1, 2, 4)
    ]
    assert np.mean(ahead, axis=0) == approx(certified, abs=0.04)
