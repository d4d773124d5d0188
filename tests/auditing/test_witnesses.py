"""The budget from witnesses, the stacked score, and the rows that make the gap."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

import selgap as library
from selgap.analysis import stack
from selgap.analysis.fitted import folds
from selgap.analysis.neighbours import Neighbourhood
from selgap.analysis.witnessed import TERMS, contributions

from command import NAMES, audit, model, refusal, saved, selgap

POLICY = "selgap-audit/policy.json"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("selgap.auditing.display.page.render", lambda _: "")


def models(rows, seed=0, noise=(2, 1)):
    """The labels, and a blurred view of the true logits for each level of noise."""
    truth, labels = model(rows, seed, scale=3)
    rng = np.random.default_rng(seed + 1000)
    return labels, *(truth + rng.normal(0, level, truth.shape) for level in noise)


def terms(rows, **keywords):
    audited = library.audit(rows, **keywords).to_dict()["witnessed"]
    return {term: audited[term]["value"] for term in TERMS}


def test_the_weights_minimise_the_likelihood():
    labels, *tables = models(3000)

    def loss(weights):
        return -log_softmax(np.tensordot(weights, tables, 1), 1)[np.arange(3000), labels].sum()

    assert stack.fit_weights(tables, labels) == approx(minimize(loss, [1, 0]).x, abs=0.005)


def test_the_verdict_is_the_softmax_of_the_weighted_sum():
    _, own, other = models(200)
    shares, answers = softmax(0.3 * own + 0.8 * other, axis=1), own.argmax(axis=1)
    verdict = stack.verdict([own, other], [0.3, 0.8], answers)
    assert 1 / (1 + np.exp(-verdict.own_odds)) == approx(shares[np.arange(200), answers])
    assert 1 / (1 + np.exp(-verdict.best_odds)) == approx(shares.max(axis=1))
    assert list(verdict.best) == list(shares.argmax(axis=1))


def test_no_verdict_depends_on_its_own_folds_labels():
    labels, own, other = models(500)
    parts, near = list(folds(own[:, 0], 5)), Neighbourhood.of(other)
    changed = labels.copy()
    changed[held_out := parts[0][1]] = 0
    before, after = (
        stack.cross_fitted([own, other], own.argmax(axis=1), known, parts, near)[0].own_odds
        for known in (labels, changed)
    )
    assert list(before[held_out]) == list(after[held_out])
    assert not np.allclose(before, after)


def test_the_terms_add_up_to_the_models_own_gap():
    labels, own, other = models(3000)
    audited = library.audit({"logits": own, "labels": labels}, witness={"logits": other}).to_dict()
    values = {term: audited["witnessed"][term]["value"] for term in TERMS}
    assert values.pop("gap") == approx(sum(values.values())) == audited["scores"]["msp"]["eaurc"]
    assert audited["witnessed"]["ranking"]["interval"][0] > 0.01
    assert audited["budget"] is None


def test_a_copy_or_noise_removes_no_more_than_temperature():
    labels, own = models(6000, noise=[1])
    rows, noise = (
        {"logits": 3 * own, "labels": labels},
        np.random.default_rng(7).normal(size=own.shape),
    )
    scores = library.audit(rows).to_dict()["scores"]
    by_temperature = scores["msp"]["eaurc"] - scores["temp"]["eaurc"]
    for witness in (3 * own, noise):
        audited = terms(rows, witness={"logits": witness}, trust_reading=True)
        assert audited["gap"] - audited["left"] < by_temperature + 0.01 * audited["gap"]


def test_the_intervals_cover(monkeypatch):
    monkeypatch.setattr("selgap.auditing.sections.thresholds", lambda _: [])
    monkeypatch.setattr("selgap.auditing.scoring.names", lambda _: ["msp", "stacked"])

    def witnessed(rows, seed):
        labels, own, other = models(rows, seed)
        result = library.audit({"logits": own, "labels": labels}, witness={"logits": other})
        return result.to_dict()["witnessed"]

    truth, draws = witnessed(200_000, 999), [witnessed(600, seed) for seed in range(100)]
    for term in TERMS:
        ends = np.array([draw[term]["interval"] for draw in draws])
        assert (
            (ends[:, 0] <= truth[term]["value"]) & (truth[term]["value"] <= ends[:, 1])
        ).mean() >= 0.92


def test_votes_and_features_are_witnesses():
    labels, own, truth = models(3000, noise=(2, 0))
    rows = {"logits": own, "labels": labels}
    assert library.audit(rows).to_dict()["witnessed"] is None
    assert "give a witness" in str(library.audit(rows))
    votes = np.random.default_rng(0).multinomial(30, softmax(truth, axis=1))
    numbered = {f"feature_{at}": truth[:, at] for at in range(3)}
    for audited in (
        terms(rows, votes=votes),
        terms(rows | {"features": truth}),
        terms(rows | numbered),
    ):
        assert audited["left"] < 0.6 * audited["gap"]
    with_votes = library.audit(rows, votes=votes, risk=0.1)
    assert "stacked" not in with_votes.to_dict()["scores"]
    unasked = library.audit(rows | {"features": truth}, risk=0.1).policy
    library.audit(rows | {"features": truth}, risk=0.1, policy_score="stacked").policy.save(
        "p.json"
    )
    labels, own, truth = models(10_000, 1, noise=(2, 0))
    accepted = library.Policy.load("p.json").accept({"logits": own, "features": truth})
    assert (own.argmax(axis=1) != labels)[accepted].mean() < 0.11
    assert accepted.mean() > unasked.accept(own).mean() + 0.1
    with pytest.raises(library.InputError, match="features"):
        library.Policy.load("p.json").accept(own)


def as_table(logits, kind):
    values = softmax(logits, axis=1) if kind == "prob" else logits
    table = pd.DataFrame(values, columns=[f"{kind}_{name}" for name in NAMES])
    return table.assign(id=[f"r{row}" for row in range(len(table))])


def test_a_witness_is_joined_by_id_and_class_and_needs_no_labels():
    labels, own, other = models(600)
    path = saved(as_table(own, "logit").assign(label=NAMES[labels]), "a.csv")
    plain = terms({"logits": own, "labels": labels}, witness={"logits": other})
    for table in (
        as_table(other, "prob").iloc[::-1, ::-1],
        as_table(other, "logit").assign(label=NAMES[labels]),
    ):
        audited = audit(path, "--witness", saved(table, "b.csv"))["witnessed"]
        assert audited["left"]["value"] == approx(plain["left"], rel=1e-3)
    bare = as_table(other, "prob")[["id"]].assign(
        predicted=NAMES[other.argmax(axis=1)], confidence=softmax(other, 1).max(1)
    )
    assert (
        audit(path, "--witness", saved(bare, "b.csv"))["witnessed"]["left"]["value"]
        < 0.8 * plain["gap"]
    )
    assert "labels differ" in refusal(
        "audit", path, "--witness", saved(table.assign(label="cat"), "b.csv")
    )
    assert "lacks the id" in refusal("audit", path, "--witness", saved(table[1:], "b.csv"))
    leaked = as_table(9.0 * np.eye(3)[labels], "logit")
    assert "built from them" in refusal("audit", path, "--witness", saved(leaked, "b.csv"))


def test_without_classes_a_stronger_witness_shows_the_model_and_not_the_labels():
    rng = np.random.default_rng(0)
    ease = rng.normal(size=4000)
    small, large = (
        {"confidence": 1 / (1 + np.exp(-skill - ease - rng.normal(0, 0.5, 4000)))}
        | {"correct": skill + ease + rng.normal(0, 0.7, 4000) > 0}
        for skill in (0, 1.5)
    )
    result = library.audit(small, witness=large, risk=0.05)
    split = result.to_dict()["witnessed"]
    risk = {term: own["value"] for term, own in split["risk"].items()}
    assert risk["ranking"] + risk["model"] + risk["left"] == approx(risk["aurc"])
    assert risk["aurc"] == approx(library.evaluate(*small.values()).aurc)
    assert risk["left"] == approx(library.evaluate(*large.values()).aurc, rel=0.2)
    assert risk["model"] > 0.7 * risk["aurc"]
    assert "alone certifies more" in repr(result).splitlines()[2]
    unjudged = library.audit(small, witness={"confidence": large["confidence"]})
    assert unjudged.to_dict()["witnessed"]["capacity"] is None
    assert "not measurable" in repr(unjudged)


def test_a_stacked_policy_asks_for_its_witness_and_gains_coverage():
    def files(rows, seed):
        labels, own, other = models(rows, seed)
        table = as_table(own, "logit").assign(label=NAMES[labels])
        return (
            saved(table, "a.csv"),
            "--witness",
            saved(as_table(other, "prob")[::-1], "b.csv"),
            table,
        )

    audited = audit(*files(4000, 0)[:3], "--risk", 0.1)["policy"]
    assert audited["score"] == "stacked"
    assert audited["coverage"] > audited["coverage_without_witnesses"] + 0.15
    *arguments, new = files(10_000, 1)
    decided = pd.read_csv(
        io.StringIO(selgap("apply", POLICY, *arguments)[1]), keep_default_na=False
    )
    accepted = decided.decision == "accept"
    assert accepted.mean() == approx(audited["coverage"], abs=0.04)
    assert (decided.predicted != new.label)[accepted].mean() < 0.11
    assert list(library.Policy.load(POLICY).accept("a.csv", witness="b.csv")) == list(accepted)
    assert "--witness" in refusal("apply", POLICY, "a.csv")
    assert selgap("monitor", POLICY, "a.csv", "b.csv")[1].startswith("steady")


def test_contributions_by_hand_and_over_every_order_of_a_tie():
    # An error in place 2 of 4 costs (1/2 + 1/3 + 1/4) / 4, and in place 3 only (1/3 + 1/4) / 4.
    assert contributions(np.array([4, 3, 2, 1]), np.array([1, 0, 1, 0], bool)) == approx(
        [0, 1 / 8, 0, 0]
    )
    scores, correct = np.array([3, 2, 2, 2, 1, 1]), np.array([1, 0, 0, 1, 0, 1], bool)
    orders = [np.array(order) / 10 for order in itertools.permutations(range(6))]
    expected = np.mean([contributions(scores + order, correct) for order in orders], axis=0)
    assert contributions(scores, correct) == approx(expected)
    assert expected.sum() == approx(library.evaluate(scores, correct).eaurc)


def test_the_gap_is_located_and_planted_label_errors_are_found():
    labels, own, other = models(3000, noise=(0.3, 0.3))
    planted = np.argsort(-own[:, 0] + own[:, 1:].max(axis=1))[:20]
    labels[planted] = 2
    site = np.where(np.isin(np.arange(3000), planted), "careless", "careful")
    rows = {"logits": own, "labels": labels, "site": site, "id": np.arange(3000)}
    audited = library.audit(rows, witness={"logits": other}).to_dict()
    sources, gap = audited["gap_sources"], audited["scores"]["msp"]["eaurc"]
    for parts in (sources["by_class"], sources["by_group"]["site"]):
        assert sum(part["gap"] for part in parts.values()) == approx(gap)
    assert next(iter(sources["by_class"])) == "2"
    assert {(row["id"], row["suggested"]) for row in sources["rows"]} == {
        (at, "0") for at in planted
    }
    assert set(planted) <= {row["id"] for row in sources["relabel"]}
