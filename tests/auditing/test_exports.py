"""Files and calls as users really have them, which must not give a false guarantee or verdict."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit, softmax

import selgap as library
from selgap import InputError

from populations import certified

CLASSES = np.array(["cat", "dog", "eel"])


def payments(seed=0, rows=3000):
    rng = np.random.default_rng(seed)
    prob = expit(rng.normal(0, 3, rows))
    label = np.where(rng.random(rows) < prob, "fraud", "legit")
    return pd.DataFrame({"id": seed * 10**6 + np.arange(rows), "prob_fraud": prob, "label": label})


def binary(rows=600):
    table = payments(0, rows)
    return table.prob_fraud.to_numpy(), (table.label == "fraud").to_numpy().astype(int)


def animals(strength=2, rows=600):
    labels = np.random.default_rng(0).integers(3, size=rows)
    noise = np.random.default_rng(strength).normal(size=(rows, 3))
    return softmax(strength * (strength * np.eye(3)[labels] + noise), axis=1), CLASSES[labels]


def generated(strength, rows=3000):
    probs, labels = animals(strength, rows)
    answers = {"answer": CLASSES[probs.argmax(axis=1)], "confidence": probs.max(axis=1)}
    return pd.DataFrame({"id": range(rows), **answers, "references": labels})


def classified(strength, rows=3000):
    probs, labels = animals(strength, rows)
    return pd.DataFrame(probs, columns="prob_" + CLASSES).assign(id=range(rows), label=labels)


def accuracy(*files, **flags):
    return library.audit(*files, **flags).to_dict()["accuracy"]


PROB, LABEL = binary()
SECOND = 2 * logit(PROB) + np.random.default_rng(1).normal(0, 2, 600)
SURE = {"prediction": (PROB > 0.5) * 1, "confidence": np.maximum(PROB, 1 - PROB)}


@pytest.mark.parametrize(
    ("columns", "flags", "cause"),
    [
        ({"logit_lgb": logit(PROB), "logit_xgb": SECOND}, {}, "several models' scores"),
        ({"score": PROB * 1000}, {"kind": "logits"}, "never negative"),
        ({"score": PROB * 1000}, {"kind": "probabilities"}, "Divide a score"),
        ({"prob": PROB, "Split": ["train", "test"] * 300}, {}, "was trained on some"),
        ({"prob": PROB, "is_train": [True, False] * 300}, {}, "was trained on some"),
        ({"prob_0": PROB, "prob_1": 1 - PROB, "prediction": SURE["prediction"]}, {}, "hardly ever"),
        (SURE | {"confidence": (-SURE["confidence"]).argsort().argsort()}, {}, "lower is surer"),
        (SURE | {"label": np.where(np.arange(600) % 10, LABEL, -1)}, {}, "without a label"),
        ({"probs": -np.sort(-animals()[0]), "label": np.arange(600) % 3}, {}, "high to low"),
    ],
)
def test_the_values_object(columns, flags, cause):
    with pytest.raises(InputError, match=cause):
        library.audit({"label": LABEL} | columns, **flags)


def test_scores_that_come_with_their_classes():
    probs, labels = animals()
    order = np.argsort(-probs)
    ranked = [
        (CLASSES[own].tolist(), row[own].tolist()) for row, own in zip(probs, order, strict=True)
    ]
    zero_shot = [{"labels": names, "scores": scores} for names, scores in ranked]
    top_k = [
        {"out": [{"label": a, "score": b} for a, b in zip(*own, strict=True)]} for own in ranked
    ]
    by_name = [{f"confidence({a})": b for a, b in zip(CLASSES, row, strict=True)} for row in probs]
    for records in (zero_shot, top_k, by_name):
        rows = [own | {"gold": str(label)} for own, label in zip(records, labels, strict=True)]
        assert accuracy(rows) == approx(np.mean(CLASSES[order[:, 0]] == labels))


def test_a_whole_number_equals_its_float():
    rows = {"answer": ["10", "3", "1.5"], "references": ["10.0", "30.0", "15.0"]}
    assert accuracy(rows | {"confidence": [0.9, 0.8, 0.7]}) == approx(1 / 3)


def test_requests_without_an_output_are_not_dropped():
    choice = {"text": "a", "logprobs": {"token_logprobs": [-0.1, -0.2]}}
    lines = [{"custom_id": f"q{row}", "response": {"choices": [choice]}} for row in range(8)]
    labels = {"id": [f"q{row}" for row in range(10)], "references": ["a"] * 10}
    with pytest.raises(InputError, match="lacks 2 of the labelled requests"):
        library.audit(lines, labels=labels)


def test_another_models_answer_is_never_the_label():
    small, large = generated(1), generated(3)
    bare, right = large.drop(columns="references"), np.mean(large.answer == large.references)
    assert accuracy(bare, labels=small) == approx(right)
    with pytest.raises(InputError, match="holds a model's answers"):
        library.audit(bare, labels=small.drop(columns="references"))
    flags = {"prices": [1, 20], "regret": 0.02}
    whole, lent = (library.cascade([small, own], **flags).policy for own in (large, bare))
    assert (lent.threshold, lent.guarantee) == (whole.threshold, whole.guarantee)


def test_any_of_several_files_may_give_the_labels_marks_or_clusters():
    small, large = classified(1), classified(2)
    whole, lent = (
        library.audit(small, own).to_dict() for own in (large, large.drop(columns="label"))
    )
    assert lent["comparisons"][0]["accuracy"] == whole["comparisons"][0]["accuracy"]
    flags = {"prices": [1, 9], "review_cost": 50, "risk": 0.1}
    for column in ({"patient_id": small.id // 3}, {"spot_check": small.id % 2}):
        first, last, both = (
            library.cascade(tiers, **flags).policy.guarantee["rows"]
            for tiers in (
                [small.assign(**column), large],
                [small, large.assign(**column)],
                [small.assign(**column), large.assign(**column)],
            )
        )
        assert first == last == both <= 1500


def test_a_tier_that_no_row_reaches_may_be_empty():
    small, large = classified(2), classified(4)
    policy = library.cascade([small, large], prices=[1, 9], review_cost=50, risk=0.05).policy
    easy = small[policy.accept(small, tier=0)]
    assert set(policy.decide(easy, large[:0]).decision) == {"accept"}
    with pytest.raises(InputError, match="Tier 1 has no rows, but"):
        policy.decide(small, large[:0])


def test_one_row_or_one_named_column():
    policy, new = certified(payments(), risk=0.08), payments(1, 200)
    wanted = policy.accept(new).tolist()
    assert [policy.accept(row).item() for row in new.to_dict("records")] == wanted
    assert [policy.accept(row).item() for _, row in new.iterrows()] == wanted
    assert policy.accept(new.prob_fraud).tolist() == wanted
    with pytest.raises(InputError, match="not of the policy's second class"):
        policy.accept((1 - new.prob_fraud).rename("prob_legit"))


@pytest.mark.parametrize("chosen", ["prob_fraud > 0.5", "site == 'a'"])
def test_labels_of_one_predicted_class_or_group_are_no_sample(chosen):
    old, new = (payments(seed).assign(site=["a", "b"] * 1500) for seed in (0, 1))
    with pytest.raises(InputError, match="no random sample"):
        library.monitor(
            certified(old, risk=0.08),
            new.drop(columns="label"),
            labels=new.query(chosen)[["id", "label"]],
        )


@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_overlapping_batches_are_refused_but_chance_is_not(dropped):
    policy, new = certified(payments(), risk=0.08), payments(1).drop(columns=dropped)
    with pytest.raises(InputError, match="about 200 of its rows are in an earlier batch"):
        library.monitor(policy, [new[:600], new[400:1000]])
    coarse = [
        payments(seed).round(1).assign(id=range(3000)).drop(columns=dropped) for seed in range(9)
    ]
    assert library.monitor(certified(coarse[0], risk=0.08), coarse[1:]).n == 24_000


def test_late_labels_whose_ids_match_nothing_are_refused():
    new = payments(1)
    late = new[["label"]].assign(id="T" + new.id.astype(str))
    with pytest.raises(InputError, match="no batch has any of its ids, such as T1000000"):
        library.monitor(certified(payments(), risk=0.08), new.drop(columns="label"), labels=late)


def test_generated_answers_are_monitored_from_their_decisions():
    rows = generated(2)
    policy = certified(rows, risk=0.05)
    decided = policy.decide(rows.drop(columns="references"), spot_check=0.5)
    late = rows[["id"]].assign(references="cat")
    assert library.monitor(policy, decided, labels=late).verdict == "violated"


def test_batches_go_by_their_dates_also_as_excel_counts_them():
    later, earlier = (
        payments(seed, 700).assign(day=start + np.arange(700) // 100)
        for seed, start in ((1, 46034), (2, 46027))
    )
    status = library.monitor(
        certified(payments(), risk=0.08), [later, earlier], date="day", every="week"
    )
    assert [(own.name, own.n) for own in status.batches] == [
        ("2026-01-05", 700),
        ("2026-01-12", 700),
    ]


def worse(table):
    """Half of the rows get the other label, unless the model is very sure."""
    table, other = table.copy(), {"fraud": "legit", "legit": "fraud"}
    is_hit = (table.id % 2 == 0) & table.prob_fraud.between(0.02, 0.98)
    table.loc[is_hit, "label"] = table.label.map(other)
    return table


def test_renewal_with_returning_customers():
    old, *new = (payments(seed).assign(customer_id=np.arange(3000) // 2) for seed in range(4))
    policy = certified(old, risk=0.1)
    renewed = library.renew(policy, list(map(worse, new)))
    assert renewed.guarantee["rows"] == 1000
    assert renewed.threshold > policy.threshold


def test_renewal_does_not_drop_a_group_that_was_promised_coverage():
    old, *new = (payments(seed, 8000).assign(site=["a", "b"] * 4000) for seed in range(4))
    policy = library.audit(old, risk=0.15, coverage=0.5, per_group=True).policy
    new = [own.assign(label=own.label.mask(own.site == "a", "fraud")) for own in new]
    with pytest.raises(InputError, match="no policy for the group `a`"):
        library.renew(policy, new)
