"""Applying a policy: to stated predictions, rounded values and edited files, without damage."""

import csv
import io
import json
import os
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from selgap import InputError, Policy, evaluate

from command import audit, frame, refusal, saved, selgap

POLICY = "selgap-audit/policy.json"
FIRST_VERSION = Path(__file__).parents[2] / "formats/policy-1"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("selgap.auditing.display.page.render", lambda _: "")


def certified(table, *flags, risk=0.1):
    audit(saved(table, "a.csv"), "--risk", risk, "--policy-score", "msp", *flags)
    return Policy.load(POLICY)


def applied(table, policy=POLICY):
    status, out, err = selgap("apply", policy, saved(table, "new.csv"))
    assert status == 0, err
    return list(csv.DictReader(io.StringIO(out))), err


def tuned(rows, seed=0):
    rng = np.random.default_rng(seed)
    prob = rng.beta(0.3, 0.6, rows)
    return pd.DataFrame(
        {"y_prob": prob, "y_pred": 1 * (prob > 0.2), "y_true": 1 * (rng.random(rows) < prob)}
    )


def test_a_stated_prediction_is_judged_by_its_own_probability():
    table = tuned(2000)
    own = audit(saved(table, "a.csv"))["scores"]["msp"]
    confidence = np.where(table.y_pred, table.y_prob, 1 - table.y_prob)
    assert own["eaurc"] == approx(evaluate(confidence, table.y_pred == table.y_true).eaurc)
    policy, new = certified(table), tuned(5000, 1)
    rows, warned = applied(new.drop(columns="y_true"))
    assert [int(row["predicted"]) for row in rows] == list(new.y_pred)
    assert 0.05 < (new.y_pred != new.y_true)[policy.accept(new)].mean() < 0.1
    assert "Warning" not in warned
    with pytest.raises(InputError, match="column `predicted`"):
        policy.accept(new.y_prob)


def test_a_first_version_policy_decides_by_the_likeliest_class_and_warns():
    logits = pd.DataFrame([[9.0, 0, 0], [0, 9, 0]], columns=["logit_0", "logit_1", "logit_2"])
    rows, warned = applied(logits.assign(predicted=[0, 2]), FIRST_VERSION / "msp.json")
    assert [(row["predicted"], row["decision"]) for row in rows] == [
        ("0", "accept"),
        ("1", "accept"),
    ]
    assert "in 1 rows the stated prediction is not the likeliest" in warned


def test_rounded_probabilities_bring_a_warning():
    policy, new = certified(frame(4000, scale=4), risk=0.01), frame(3000, 1, scale=4)
    assert "Warning" not in applied(new)[1]
    assert "rounded to 2 decimals" in applied(new.round(2))[1]
    with pytest.warns(UserWarning, match="rounded to 2 decimals"):
        policy.accept(new.round(2))
    certified(frame(4000, scale=4).round(2), risk=0.05)
    assert "Warning" not in applied(new.round(2))[1]


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "2.000", "3,000", "1e5", "12345678901234567890"],
        ["2.0", "2", "+1", "-3.50", "2"],
        ["1.0", "2.0", "3.0", "4.0", "5.0"],
    ],
)
def test_ids_come_back_as_they_were_written(ids):
    certified(frame(200))
    assert [row["id"] for row in applied(frame(5).assign(id=ids))[0]] == ids


def test_two_numbers_are_never_two_decisions():
    policy = certified(tuned(500).drop(columns="y_pred"))
    with pytest.raises(InputError, match="one row or two"):
        policy.accept([0.6, 0.4])
    assert len(policy.accept([[0.6, 0.4]])) == 1


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("msp", "threshold", float("nan")),
        ("msp", "threshold", "high"),
        ("msp", "score", "os.system"),
        ("msp", "guarantee.coverage", "most"),
        ("msp", "input.members", 0),
        ("msp", "input.classes", 3),
        ("msp", "input.kind", "confidence"),
        ("msp", "input.layout", {"colour": 1}),
        ("temp", "parameters.temperature", 0),
        ("temp", "parameters", {}),
        ("learned", "parameters.weights", [1]),
        ("learned", "parameters.quantiles", {"msp": [1]}),
    ],
)
def test_an_edited_policy_names_the_field(name, place, value):
    policy = inner = json.loads((FIRST_VERSION / f"{name}.json").read_text())
    *path, key = place.split(".")
    for part in path:
        inner = inner[part]
    inner[key] = value
    Path("edited.json").write_text(json.dumps(policy))
    assert f"`{place}" in refusal("apply", "edited.json", saved(frame(3), "new.csv"))


def test_links_and_pipes_are_written_through():
    certified(frame(200))
    Path("real.csv").touch(0o600)
    Path("link.csv").symlink_to("real.csv")
    selgap("apply", POLICY, "a.csv", "--out", "link.csv")
    assert (Path("link.csv").is_symlink(), Path("real.csv").stat().st_mode & 0o777) == (True, 0o600)
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_text()), daemon=True)
    reader.start()
    selgap("apply", POLICY, "a.csv", "--out", "pipe")
    reader.join(10)
    assert Path("pipe").is_fifo()
    assert received == [Path("real.csv").read_text()]


def test_an_audit_never_overwrites_its_input():
    frame(50).to_json("audit.json", orient="records")
    before = Path("audit.json").read_text()
    assert "overwrite the input" in refusal("audit", "audit.json", "--out", ".")
    assert Path("audit.json").read_text() == before


def test_an_earlier_policy_is_mentioned_in_the_json():
    certified(frame(200))
    assert "from an earlier audit" in audit("a.csv", "--out", "selgap-audit")["warnings"][-1]
