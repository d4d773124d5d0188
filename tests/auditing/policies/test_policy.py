"""Applying a policy: to stated predictions, rounded values and edited files, without damage."""

import csv
import io
import json
import os
import re
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax

import selgap as library
from selgap import InputError, Policy, evaluate

from command import audit, frame, model, refusal, saved, selgap
from populations import fraud, rates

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
    assert status < 2, err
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
    assert "Deferred" not in warned
    with pytest.raises(InputError, match="column `predicted`"):
        policy.accept(new.y_prob)


def test_a_first_version_policy_defers_a_prediction_that_it_did_not_certify():
    logits = pd.DataFrame([[9.0, 0, 0], [0, 9, 0]], columns=["logit_0", "logit_1", "logit_2"])
    rows, _ = applied(logits.assign(predicted=[0, 2]), FIRST_VERSION / "msp.json")
    assert [(row["decision"], row["reason"]) for row in rows] == [
        ("accept", ""),
        ("defer", "a prediction that is not the likeliest class"),
    ]


def test_coarser_rows_are_refused_and_finer_ones_rounded():
    policy, new = certified(frame(4000, scale=4), risk=0.01), frame(3000, 1, scale=4)
    with pytest.raises(InputError, match="rounded to 2 decimals"):
        policy.accept(new.round(2))
    policy = certified(frame(4000, scale=4).round(2), risk=0.05)
    assert list(policy.accept(new)) == list(policy.accept(new.round(2)))


def test_one_rounded_row_is_deferred_where_the_rounding_could_decide():
    policy = library.audit(payments(0, share=0.3, distance=3), miss={"fraud": 0.001}).policy
    assert [policy.accept([own])[0] for own in (1.234e-6, 0.0, 1.0)] == [True, False, True]


def test_float32_changes_no_decision_of_a_forest():
    rng = np.random.default_rng(0)
    for trees, promises in [
        (300, {"risk": 0.05}),
        (100, {"miss": {1: 0.1}, "precision": {1: 0.9}}),
    ]:
        prob = rng.binomial(trees, rng.beta(0.3, 0.3, 3000)) / trees
        rows = {"probs": np.column_stack([1 - prob, prob]), "label": 1 * (rng.random(3000) < prob)}
        policy, every = library.audit(rows, **promises).policy, np.arange(trees + 1) / trees
        accepted = policy.accept(table := np.column_stack([1 - every, every]))
        assert 0 < accepted.mean() < 1
        assert list(policy.accept(table.astype(np.float32))) == list(accepted)


def payments(seed, rows=8000, **options):
    return fraud(np.random.default_rng(seed), rows, **options)


@pytest.mark.parametrize(("other", "is_sorted"), [("fine", True), ("legit", False)])
def test_an_unnamed_array_needs_an_order_beyond_doubt(other, is_sorted):
    rows, new = payments(0), payments(1)
    rows["label"] = np.where(rows["label"] == "fraud", "fraud", other)
    policy = library.audit(rows, miss={"fraud": 0.1}).policy
    columns = {"fraud": new["prob_fraud"], other: 1 - new["prob_fraud"]}
    table = np.column_stack([columns[name] for name in sorted(columns)])  # as scikit-learn's
    accepted = policy.accept(table, classes=sorted(columns))
    assert 0.05 < rates(accepted, new)["miss"] < 0.11
    if is_sorted:
        assert list(policy.accept(table)) == list(accepted)
    else:
        with pytest.raises(InputError, match="`classes`"):
            policy.accept(table)


@pytest.mark.parametrize("rows", [1, 500])
def test_a_bare_score_keeps_its_scale(rows):
    confidence = np.random.default_rng(0).random(500)
    correct = confidence > 0.3
    policy = library.audit({"confidence": np.log(confidence), "correct": correct}, risk=0.1).policy
    with pytest.raises(InputError, match="scale of the audited file"):
        policy.accept(confidence[:rows])
    policy = library.audit({"entropy": 1 - confidence, "correct": correct}, risk=0.1).policy
    assert policy.accept([0.1234, 0.9123]).tolist() == [True, False]
    with pytest.raises(InputError, match="no column `entropy`"):
        policy.accept({"confidence": confidence[:rows]})


def test_a_row_that_cannot_be_scored_is_deferred_with_its_reason():
    table = frame(500)
    probs = table.iloc[:, :3]
    bare = table[["label"]].assign(
        confidence=probs.max(axis=1), predicted=probs.idxmax(axis=1).str[5:]
    )
    audit(saved(bare, "a.csv"), "--risk", 0.2)
    new = pd.DataFrame(
        {"confidence": [0.98765, None, 0.98765, 0.98765], "predicted": ["cat", "cat", "fox", ""]}
    )
    assert [(row["decision"], row["reason"]) for row in applied(new)[0]] == [
        ("accept", ""),
        ("defer", "no number in confidence"),
        ("defer", "a class that the audit never saw"),
        ("defer", "no answer"),
    ]
    assert "the policy's classes are" in refusal(
        "apply", POLICY, saved(new.assign(predicted=1), "b.csv")
    )
    policy, sure = certified(table, risk=0.2), [0.9987654, 0.0012345, 1e-7]
    assert policy.accept(
        pd.DataFrame([sure, [*sure[:2], None]], columns=probs.columns)
    ).tolist() == [1, 0]
    assert policy.accept({"probs": [sure, None]}, classes=["cat", "dog", "None"]).tolist() == [1, 0]


def test_witnesses_in_another_order_are_refused():
    logits, labels = model(3000)
    blurred = logits + np.random.default_rng(1).normal(0, 2, logits.shape)
    policy = library.audit({"logits": blurred}, labels=labels, witness=logits, risk=0.1).policy
    assert policy.accept(blurred[:500], witness=logits[:500]).any()
    with pytest.raises(InputError, match="not to be aligned"):
        policy.accept(blurred[:500], witness=logits[500:1000])


def test_apply_fails_where_the_monitor_would_say_shifted():
    library.audit(payments(0), risk=0.02, out="selgap-audit")
    for distance, expected in ((2.5, 0), (1.5, 1)):
        path = saved(pd.DataFrame(payments(1, distance=distance)), "new.csv")
        assert selgap("apply", POLICY, path, "--out", "out.csv")[0] == expected
        assert selgap("monitor", POLICY, "out.csv")[0] == expected


def test_the_rule_is_stated_in_the_users_column():
    prob, is_fraud = payments(0)["prob_fraud"], payments(0)["label"] == "fraud"
    rows = {"is_fraud": is_fraud, "fraud_score": prob, "site": np.where(prob < 0.05, "a", "b")}
    result = library.audit(rows, miss={True: 0.1}, require=["recall:1>=0.99", "precision[1]>0.5"])
    limit = float(re.search(r"`fraud_score\s+<=\s+(.*?)`", repr(result))[1])
    accepted = result.policy.accept({"fraud_score": prob})
    assert list((prob <= limit) | (prob > 0.5)) == list(accepted)
    (failed,) = result.failed
    assert f"true `1` rows that the model finds is {(prob > 0.5)[is_fraud].mean():.6g}" in failed
    group = result.to_dict()["groups"]["columns"]["site"]["groups"]["a"]
    assert (group["failures"]["Missed 1"]["value"], group["over_risk"]) == (1, True)


def test_a_failed_requirement_leaves_the_earlier_policy():
    before = certified(frame(200))
    assert selgap("audit", "a.csv", "--risk", 0.4, "--require", "accuracy>0.99")[0] == 1
    assert Policy.load(POLICY) == before


def test_a_right_prediction_costs_nothing():
    rows = payments(0) | {"amount": np.full(8000, 100)}
    costs = library.audit(rows, loss="amount", review_cost=10).to_dict()["policy"]["costs"]
    errors = (rows["prob_fraud"] > 0.5) != (rows["label"] == "fraud")
    assert costs["accept_all"]["value"] == approx(100 * errors.mean(), rel=0.15)


def test_only_formulas_are_guarded_and_the_guard_is_undone():
    certified(frame(200))
    ids = ["@user0", "-xK9_1", "=A3", "-2+3", "@SUM(A1)", "+cmd|x"]
    rows, _ = applied(frame(6).assign(id=ids))
    written = [row["id"] for row in rows]
    assert written == [*ids[:2], *(f"'{own}" for own in ids[2:])]
    labels = saved(frame(6).assign(id=written)[["id", "label"]][::-1], "labels.csv")
    outputs = frame(6).assign(id=ids).drop(columns="label")
    assert library.audit(outputs, labels=labels).to_dict()["n"] == 6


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


def test_two_numbers_are_read_as_the_audited_rows_were():
    table = tuned(500).drop(columns="y_pred")
    assert len(certified(table).accept([0.6, 0.4])) == 2
    policy = certified(table.rename(columns={"y_prob": "prob_1"}).assign(prob_0=1 - table.y_prob))
    assert len(policy.accept([0.6, 0.4])) == len(policy.accept([[0.6, 0.4]])) == 1
    with pytest.raises(InputError, match="a column for each class"):
        policy.accept([0.6, 0.4, 0.2])
    with pytest.raises(InputError, match="one row or two"):
        Policy.load(FIRST_VERSION.with_name("policy-2") / "msp.json").accept([0.6, 0.4])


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


def test_the_policy_of_an_earlier_rival_is_mentioned():
    certified(frame(200), saved(frame(200), "b.csv"))
    warnings = audit("a.csv", "--risk", "10%")["warnings"]
    assert [text.split()[0] for text in warnings if "earlier audit" in text] == [
        "selgap-audit/policy-2.json"
    ]
    assert Policy.load(POLICY).guarantee["risk"] == 0.1


def test_six_decimals_are_remembered_or_else_named_as_the_cause_of_a_shift():
    def exact(seed, scale):
        logits, labels = model(4000, seed, scale)
        return pd.DataFrame(softmax(logits, axis=1)).add_prefix("prob_").assign(label=labels)

    old, new = exact(0, 12), exact(1, 12)
    certified(old, risk=0.05)
    assert "differ" not in applied(new)[1]
    assert "The cause may be rounding" in applied(new.round(6))[1]
    assert "rounding" not in (said := applied(exact(1, 3))[1])
    assert "differ" in said
    certified(old.round(6), risk=0.05)
    assert "differ" not in applied(new)[1] + applied(new.round(6))[1]
