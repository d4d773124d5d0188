import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn.metrics import average_precision_score, roc_auc_score

import selgap as library
from selgap.analysis.curves import evaluate_loss
from selgap.auditing.advice import HELPED
from selgap.readers.answers.judges import anls

from command import NAMES, audit, frame, model, refusal, saved, selgap
from workflow import ROOT

FOUR = pd.DataFrame({"confidence": [0.9, 0.8, 0.7, 0.6], "correct": [1, 0, 1, 0]})


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fixes(audited):
    return [advice["fix"] for advice in audited["advice"]]


def test_hand_worked_json_and_nothing_written():
    audited = audit(saved(FOUR, "a.csv"))
    assert (audited["n"], audited["accuracy"], list(audited["scores"])) == (4, 0.5, ["confidence"])
    expected = {"aurc": 1 / 3, "eaurc": 1 / 8, "augrc": 3 / 16, "auroc": 3 / 4, "ece": 0.45}
    assert {key: audited["scores"]["confidence"][key] for key in expected} == approx(expected)
    assert audited["budget"] is None
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


@pytest.mark.parametrize("correct", [[1] * 4, [0] * 4, [1]])
def test_what_is_undefined_is_null(correct):
    path = saved(FOUR[: len(correct)].assign(correct=correct), "a.csv")
    assert selgap("audit", path, "--risk", 0.1)[0] == 0
    own = json.loads(Path("selgap-audit/audit.json").read_text())["scores"]["confidence"]
    assert (own["eaurc"], own["auroc"]) == (0, None)


def test_row_order_changes_nothing():
    table = frame(300)
    first = audit(saved(table, "a.csv"), "--risk", 0.2)
    assert audit(saved(table.sample(frac=1, random_state=0), "a.csv"), "--risk", 0.2) == first


def test_it_needs_nothing_of_the_pipeline():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'snakemake', 'yaml']));"
        "from selgap.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "audit", saved(frame(120), "a.csv"), "--risk", "0.3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "Advice" in done.stdout, done.stderr


def test_overconfidence_and_a_better_score_are_found():
    logits, labels = model(3000)
    np.savez("hot.npz", logits=3 * logits, labels=labels)
    audited = audit("hot.npz")
    assert audited["calibration"]["temperature"] == approx(3, rel=0.1)
    assert "Calibration" in fixes(audited)
    assert audited["recoverable"]["value"] < 0.002
    # Predictions of the first class are secretly unreliable.
    flipped = (logits.argmax(axis=1) == 0) & (np.arange(3000) % 2 == 0)
    np.savez("biased.npz", logits=logits, labels=np.where(flipped, 1, labels))
    audited = audit("biased.npz")
    assert fixes(audited)[0] == "A better score"
    assert audited["recoverable"]["interval"][0] > 0.01


def test_the_advice_names_only_remedies_that_measurably_helped():
    table = pd.read_csv(ROOT / "results/reference/remedies/tables/remedies.csv")
    changes = table[table.metric == "eaurc_change"].set_index(["model", "method"]).high
    advice, plain = (
        " ".join(item["text"] for item in audit(saved(frame(1000), "a.csv"), *flags)["advice"])
        for flags in (["--images"], [])
    )
    assert "views" not in plain
    for remedies in HELPED.values():
        for cell, words in remedies.items():
            assert changes.sort_index().loc[[cell]].max() < 0
            assert words in advice


def test_the_budget_is_that_of_the_library():
    logits, labels = model(200)
    votes = np.random.default_rng(0).multinomial(20, softmax(logits, axis=1))
    np.savez("a.npz", logits=logits, labels=labels)
    np.save("votes.npy", votes)
    audited = audit("a.npz", "--votes", "votes.npy")["budget"]
    budget = library.decompose(softmax(logits, 1).max(1), logits.argmax(1), labels, votes=votes)
    for term in ("noise", "capacity", "ranking"):
        assert audited[term]["value"] == approx(budget.areas[term])
        assert audited[term]["bracket"] == approx(budget.bounds[term])


def test_groups():
    table = pd.DataFrame({"confidence": np.arange(10) / 10, "correct": [0, 0, 0] + [1] * 7})
    groups = audit(saved(table.assign(site=list("aaaabbbbbb")), "a.csv"))["groups"]["columns"]
    a, b = groups["site"]["groups"].values()
    assert [a[key]["value"] for key in ("accuracy", "deferred", "risk")] == [1 / 4, 1 / 4, 2 / 3]
    assert (b["n"], b["deferred"]["value"], b["risk"]["value"]) == (6, 0, 0)


def test_models_are_compared_in_pairs_or_ensembled():
    first = frame(200)
    second = frame(200, seed=1).assign(label=first.label)
    paths = saved(first, "a.csv"), saved(second.iloc[::-1, ::-1], "b.csv")
    same = audit(paths[0], saved(first[::-1], "same.csv"))["comparisons"][0]
    assert same["eaurc"]["change"] == {"value": 0, "interval": [0, 0]}
    assert audit(*paths)["comparisons"][0]["accuracy"]["change"]["interval"][1] < 0
    mean = (first.iloc[:, :3] + second.iloc[:, :3]).to_numpy() / 2
    expected = library.evaluate(mean.max(axis=1), NAMES[mean.argmax(axis=1)] == first.label)
    assert "no better than chance" in refusal("audit", *paths, "--ensemble")
    audited = audit(*paths, "--ensemble", "--trust-reading")["scores"]
    assert audited["msp"]["eaurc"] == approx(expected.eaurc, abs=1e-4)
    assert {"mutual_information", "variation_ratio"} < set(audited)
    assert "lacks the id" in refusal("audit", paths[0], saved(second[1:], "short.csv"))


def test_shift():
    reference = saved(frame(600, seed=1), "reference.csv")
    shifted = audit(saved(frame(600, scale=0.7), "a.csv"), "--reference", reference)
    assert shifted["shift"]["eaurc"]["change"]["interval"][0] > 0
    assert "Shift" in fixes(shifted)
    assert "Shift" not in fixes(audit(saved(frame(600), "a.csv"), "--reference", reference))


def test_unequal_costs():
    # Risks 0, 2, 4/3, 5/4 against the oracle's 0, 0, 1/3, 5/4.
    assert evaluate_loss(np.array([4, 3, 2, 1]), np.array([0, 4, 0, 1])).eaurc == approx(3 / 4)
    by_column = audit(saved(FOUR.assign(paid=[0, 4, 0, 1]), "a.csv"), "--loss", "paid")
    assert by_column["loss"]["confidence"]["eaurc"]["value"] == approx(3 / 4)
    Path("b.csv").write_text("prob_a,prob_b,label\n.95,.05,a\n.8,.2,b\n.3,.7,b\n.4,.6,a\n")
    Path("costs.csv").write_text(",a,b\nb,4,0\na,0,1\n")
    by_matrix = audit("b.csv", "--costs", "costs.csv")["loss"]
    assert by_matrix["msp"]["eaurc"]["value"] == approx(3 / 4)
    assert by_matrix["expected_cost"]["eaurc"]["value"] == approx(0)


def test_zero_one_loss_is_the_plain_case():
    rng = np.random.default_rng(0)
    scores, correct = rng.integers(5, size=50), rng.random(50) < 0.7
    plain, general = library.evaluate(scores, correct), evaluate_loss(scores, ~correct)
    for area in ("aurc", "eaurc", "naurc"):
        assert getattr(general, area) == approx(getattr(plain, area))


def test_rows_from_outside_the_classes():
    table = frame(150)
    top, outside = table.iloc[:, :3].to_numpy(), np.arange(150) % 4 == 0
    table.loc[outside, "label"] = "fox"
    assert "--outside" in refusal("audit", saved(table, "a.csv"))
    audited = audit("a.csv", "--outside", "fox")
    assert audited["accuracy"] == np.mean(NAMES[top.argmax(axis=1)] == table.label)
    detection = audited["outside"]["scores"]["msp"]
    assert detection["auroc"]["value"] == approx(roc_auc_score(outside, -top.max(axis=1)))
    assert detection["aupr"]["value"] == approx(average_precision_score(outside, -top.max(axis=1)))


def test_generated_answers():
    answers = [" PARIS", "kitten", "None", "no"]
    references = [["Lyon", "Paris"], ["sitting"], ["none"], ["yes"]]
    assert list(map(anls, answers, references)) == approx([1, 4 / 7, 1, 0])
    table = FOUR[["confidence"]].assign(answer=answers, references=references)
    table.to_json("a.jsonl", orient="records", lines=True)
    for path in ("a.jsonl", saved(table, "a.csv")):
        assert [audit(path, *j)["accuracy"] for j in ([], ["--judge", "anls"])] == [0.5, 0.75]


@pytest.mark.parametrize("score", [None, "msp", "temp", "p_norm", "learned"])
def test_a_policy_keeps_its_risk_on_new_rows(score):
    def biased(rows, seed):
        table = frame(rows, seed, "logit", scale=4)
        table.loc[(table.label == "cat") & (table.index % 5 == 0), "label"] = "dog"
        if score == "p_norm":  # which helps where the logits' size means nothing
            table.iloc[:, :3] *= np.random.default_rng(seed).lognormal(0, 1, (rows, 1))
        return table

    chosen = ["--policy-score", score] if score else []
    audit(saved(biased(3000, 0), "a.csv"), "--risk", 0.25, "--delta", 0.01, *chosen)
    policy, new = library.Policy.load("selgap-audit/policy.json"), biased(5000, 1)
    assert policy.score == (score or "learned")
    saved(new.drop(columns="label").iloc[:, ::-1], "new.csv")
    printed = pd.read_csv(
        io.StringIO(selgap("apply", "selgap-audit/policy.json", "new.csv")[1]),
        keep_default_na=False,
    )
    accepted = (printed.decision == "accept").to_numpy()
    assert accepted.mean() == approx(policy.guarantee["coverage"], abs=0.04)
    assert (printed.predicted != new.label)[accepted].mean() < 0.25
    assert list(policy.accept(new.iloc[:, :3].to_numpy(), classes=NAMES)) == list(accepted)
    for given in (new, "new.csv"):
        assert list(policy.accept(given)) == list(accepted)
    assert list(policy.accept(new[:1])) == list(accepted[:1])


def test_the_certifying_half_is_never_fitted_on():
    logits, labels = model(400)
    np.savez("a.npz", logits=logits, labels=labels)
    audited = audit("a.npz", "--risk", 0.2, "--policy-score", "temp")["policy"]
    policy = library.Policy.load("selgap-audit/policy.json")
    assert audited["rows"] == 200
    assert policy.parameters["temperature"] != approx(library.fit_temperature(logits, labels))


def test_a_policy_takes_bare_arrays_of_the_audited_scale():
    def certified(table, *flags):
        audit(saved(table, "a.csv"), "--risk", 0.3, "--id", "key", *flags)
        return library.Policy.load("selgap-audit/policy.json")

    table = frame(200, kind="logit").rename(columns={"id": "key"}).assign(mine=1.0)
    policy, logits = certified(table, "--score", "mine", "--policy-score", "msp"), table.iloc[:, :3]
    assert list(policy.accept(logits.to_numpy(), classes=NAMES)) == list(
        policy.accept(table.drop(columns=["mine", "key"]))
    )
    with pytest.raises(ValueError, match="look like probabilities"):
        policy.accept(softmax(logits.to_numpy(), axis=1), classes=NAMES)
    sure = pd.Series(np.arange(200) / 200)
    policy = certified(pd.DataFrame({"key": range(200), "confidence": sure, "correct": sure > 0.5}))
    assert 0.5 < policy.accept(sure).mean() < 0.72
    with pytest.raises(ValueError, match="from 0 to 1"):
        policy.accept(100 * sure)


def test_an_uncertified_policy_defers_all():
    assert "More validation rows" in fixes(audit(saved(FOUR, "a.csv"), "--risk", 0.02))
    assert not library.Policy.load("selgap-audit/policy.json").accept([1.0, 0.5]).any()


def test_apply_refuses_other_outputs_and_keeps_text_as_text():
    table = frame(40)
    audit(saved(table, "a.csv"), "--risk", 0.5, "--policy-score", "msp")
    command = ("apply", "selgap-audit/policy.json")
    assert "probabilities" in refusal(*command, saved(frame(5, kind="logit"), "logits.csv"))
    assert "same classes" in refusal(
        *command, saved(table.rename(columns={"prob_cat": "prob_x"}), "b.csv")
    )
    assert "overwrite" in refusal(*command, "a.csv", "--out", "a.csv")
    assert "not a selgap policy" in refusal("apply", "a.csv", "a.csv")
    selgap(*command, saved(table[:1].assign(id="=1+1"), "c.csv"), "--out", "out.csv")
    assert next(csv.DictReader(Path("out.csv").read_text().splitlines()))["id"] == "'=1+1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "no such file"),
        (["a.csv", "--risk", "5"], "2% is 0.02"),
        (["a.csv", "--risk", "much"], "--risk"),
        (["a.csv", "--ensemble"], "two files"),
        (["a.csv", "--group", "site"], "no column `site`"),
        (["a.csv", "--out", "a.csv"], "is a file"),
    ],
)
def test_bad_input_is_one_line(arguments, message):
    saved(FOUR, "a.csv")
    assert message in refusal("audit", *arguments)


@pytest.mark.browser
def test_the_page(page):
    attack = "<script>console.error(1)</script>" + "x" * 80
    table = FOUR.assign(site=[attack, "=1+1"] * 2, id=["a", attack, "c", "d"])
    assert selgap("audit", saved(table, "<img src=x>.csv"))[0] == 0
    page.goto(Path("selgap-audit/audit.html").resolve().as_uri())
    # The group in two tables, and the surest error.
    assert page.locator("td").get_by_text(attack).count() == 3
    assert page.evaluate("document.images[0].naturalWidth") > 500
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    readouts = []
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
        readouts.append(page.locator("dd").all_inner_texts())
    assert readouts == [
        ["7,500", "0", "confidence >= 0.9"],
        ["5,000", "2,500", "confidence >= 0.8"],
        ["2,500", "2,500", "confidence >= 0.7"],
    ]
