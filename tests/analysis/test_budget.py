import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import selgap
from selgap.analysis.slack import rank_distance
from selgap.data import moons

TERMS = ("noise", "capacity", "ranking")
seeds = st.integers(0, 10_000)


def problem(seed):
    rng = np.random.default_rng(seed)
    rows, classes = rng.integers(1, 40), rng.integers(2, 5)
    votes = rng.multinomial(rng.integers(1, 8, rows), rng.dirichlet(np.ones(classes), rows))
    scores = rng.integers(5, size=rows).astype(float)
    return scores, rng.integers(classes, size=rows), rng.integers(classes, size=rows), votes


def known(votes, as_votes):
    return {"votes": votes} if as_votes else {"posterior": votes / votes.sum(1, keepdims=True)}


def test_hand_worked_budget():
    # The score prefers row 0, where the prediction is the less likely class.
    budget = selgap.decompose([2, 1], [1, 0], [0, 0], posterior=[[0.6, 0.4], [0.9, 0.1]])
    expected = {
        "eps_bayes": [0.4, 0.25],
        "eps_approx": [0.2, 0.1],
        "eps_rank": [0.5, 0],
        "noise": [0.1, 0],
        "ranking": [0.4, 0],
        "capacity": [0.1, 0],
        "expected_gap": [0.6, 0],
        "gap": [1, 0],
        "residual": [0.4, 0],
        "eps_stat": np.sqrt(np.log(120) / np.array([2, 4])),
    }
    for term, curve in expected.items():
        assert budget.curves[term] == approx(curve), term
        assert budget.areas[term] == approx(np.mean(curve)), term
    assert not budget.bounds


@given(seeds, st.booleans())
def test_the_budget_adds_up(seed, as_votes):
    *rows, votes = problem(seed)
    budget = selgap.decompose(*rows, **known(votes, as_votes))
    for parts in (budget.curves, budget.areas):
        assert sum(parts[t] for t in (*TERMS, "residual")) == approx(parts["gap"], abs=1e-9)
        assert np.min([parts["noise"], parts["ranking"]]) >= 0
    curves = budget.curves
    bound = curves["eps_bayes"] + curves["eps_approx"] + curves["eps_rank"]
    assert (curves["expected_gap"] <= bound + 1e-9).all()
    assert budget.areas["gap"] == selgap.evaluate(rows[0], rows[1] == rows[2]).eaurc
    for term, (low, high) in budget.bounds.items():
        assert low - 1e-9 <= budget.areas[term] <= high + 1e-9


@given(seeds, st.booleans())
def test_row_order_and_increasing_maps_change_nothing(seed, as_votes):
    scores, predicted, labels, votes = problem(seed)
    order = np.random.default_rng(seed).permutation(len(scores))
    first = selgap.decompose(scores, predicted, labels, **known(votes, as_votes))
    moved = np.exp(scores[order]), predicted[order], labels[order]
    second = selgap.decompose(*moved, **known(votes[order], as_votes))
    assert second.areas == approx(first.areas, abs=1e-12)
    for term, bracket in first.bounds.items():
        assert second.bounds[term] == approx(bracket, abs=1e-12)


@given(seeds)
def test_a_one_hot_posterior_halves_the_gap(seed):
    scores, predicted, labels, votes = problem(seed)
    areas = selgap.decompose(scores, predicted, labels, np.eye(votes.shape[1])[labels]).areas
    assert [areas[t] for t in TERMS] == approx([0, areas["gap"] / 2, areas["gap"] / 2], abs=1e-9)


def test_one_label_a_row_invents_no_terms():
    assert set(selgap.decompose([2, 1], [0, 0], [1, 0]).areas) == {"gap", "eps_stat"}


@pytest.mark.parametrize("count", [3, 10, 50])
@pytest.mark.parametrize("sigma", [0.33, 0.66])
def test_brackets_hold_the_true_values(count, sigma):
    rng = np.random.default_rng(0)
    points, labels = moons.sample(2000, sigma, rng)
    posterior = moons.posterior(points, sigma)
    margin = 0.3 * points[:, 0] - points[:, 1] + 0.1
    rows = abs(margin), (margin > 0).astype(int), labels
    truth = selgap.decompose(*rows, posterior=posterior).areas
    draws = [selgap.decompose(*rows, votes=rng.multinomial(count, posterior)) for _ in range(40)]
    assert set(TERMS) < set(draws[0].bounds)
    for term in draws[0].bounds:
        ends = np.array([draw.bounds[term] for draw in draws])
        (low, high), error = ends.mean(axis=0), 3 * ends.std(axis=0) / np.sqrt(len(draws))
        assert low - error[0] <= truth[term] <= high + error[1], term
        assert high - low < 1 / count, term  # one vote moves a share by no more


def test_hand_worked_leave_one_out():
    # Leaving out a vote for 0 leaves a tie, right half the time; leaving out the 1 is wrong.
    budget = selgap.decompose([0], [0], [0], votes=[[2, 1]])
    assert budget.bounds["eps_bayes"] == approx((1 / 3, 2 / 3))


def test_the_papers_approximation_term_is_no_bound():
    posterior, ones = np.tile([0.9, 0.1], (100, 1)), np.ones(100, int)
    at = {k: v[9] for k, v in selgap.decompose(ones, ones, ones, posterior).curves.items()}
    papers_approx = abs(posterior[:, 1] - 0.1).mean()
    assert at["expected_gap"] == approx(0.9)
    assert at["eps_bayes"] + papers_approx + at["eps_rank"] == approx(0.1)
    assert at["eps_bayes"] + at["eps_approx"] + at["eps_rank"] == approx(0.9)


def test_the_papers_ranking_bounds_need_the_coverage():
    own = np.where(np.arange(100) < 2, 0, 0.99)
    scores, zeros = np.where(own == 0, 1, 0.99), np.zeros(100, int)
    eps_rank = selgap.decompose(scores, zeros, zeros, np.c_[own, 1 - own]).curves["eps_rank"][1]
    (distance,) = rank_distance(scores, own, np.array([2]))
    advantage = np.mean((own - scores) ** 2)
    assert (eps_rank, distance, np.sqrt(2 * advantage)) == approx((0.99, 0.04, 0.2))
    assert eps_rank <= distance / (2 * 0.02)
    assert eps_rank <= np.sqrt(2 * advantage / 0.02)


@pytest.mark.parametrize(
    ("given_", "message"),
    [
        ({"posterior": [[0.5, 0.5], [0.5, 0.2]]}, "posterior: row 1"),
        ({"votes": [[1, 1], [0, 0]]}, "votes: row 1"),
        ({"votes": [[1, 1], [0.5, 0.5]]}, "votes: row 1, column 0"),
        ({"votes": [[1, 1]]}, "votes has 1 rows"),
        ({"votes": [[1], [1]]}, "labels: row 1"),
        ({"votes": [[1, 1]] * 2, "posterior": [[1, 0]] * 2}, "not both"),
    ],
)
def test_bad_input(given_, message):
    with pytest.raises(ValueError, match=message):
        selgap.decompose([1, 2], [0, 0], [0, 1], **given_)


def test_the_moons_posterior():
    points = np.array([[0.5, 0.25], [0, 0.5], [0, 0]])
    assert moons.posterior(points, 0.33)[:, 1] == approx([0.5, 0.523764, 0.955811], abs=1e-6)
    assert moons.posterior(np.array([[-90.0, 90.0]]), 0.1)[0] == approx([1, 0])


@pytest.mark.parametrize(("sigma", "error"), [(0.33, 0.103), (0.66, 0.223), (1.5, 0.344)])
def test_the_moons_bayes_error(sigma, error):
    points, labels = moons.sample(60_000, sigma, np.random.default_rng(0))
    posterior = moons.posterior(points, sigma)
    assert posterior.min(axis=1).mean() == approx(error, abs=0.002)
    assert np.mean(posterior.argmax(axis=1) != labels) == approx(error, abs=0.006)


def test_the_readme_example():
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    (code,), names = re.findall(r"```python\n(.*?)```", readme, re.S), {}
    exec(code, names)
    stated = re.findall(r"^(selgap\..*)  # ([\d.]+\d)", code, re.M)
    assert len(stated) == 3
    for call, value in stated:
        assert eval(call, names) == approx(float(value), abs=1e-3)


def test_classes_may_be_names():
    scores, predicted, labels = [0.9, 0.8, 0.7, 0.6], np.array([0, 1, 1, 0]), np.array([0, 0, 1, 1])
    votes, names = np.array([[5, 0], [4, 1], [1, 4], [2, 3]]), np.array(["cat", "dog"])
    expected = selgap.decompose(scores, predicted, labels, votes=votes).areas
    named = scores, names[predicted], names[labels]
    for table in (votes, pd.DataFrame(votes[:, ::-1], columns=names[::-1])):
        assert selgap.decompose(*named, votes=table).areas == approx(expected)
    assert selgap.decompose(*named).areas["gap"] == expected["gap"]
    with pytest.raises(selgap.InputError, match="sorted order"):
        selgap.decompose(*named, votes=votes[:, ::-1])
