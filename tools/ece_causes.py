"""Three checks on why the stored runs' ECEs differ from the paper's. Run `make reference` first."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit, softmax

import selgap
from selgap.pipeline.results import read_split, split_names
from selgap.predictions import Predictions

DRAWS, FOLDS = 1000, 5


def stopped_early(known: np.ndarray, truth: np.ndarray) -> float:
    """The temperature after 50 steps of L-BFGS from 1.5, at a rate of 0.01.

    That is how the code of Guo et al. (2017) fits it: github.com/gpleiss/temperature_scaling.
    """
    logits, labels = torch.tensor(known), torch.tensor(truth)
    temperature = torch.tensor(1.5, requires_grad=True)
    search = torch.optim.LBFGS([temperature], lr=0.01, max_iter=50)

    def loss() -> torch.Tensor:
        search.zero_grad()
        value = torch.nn.functional.cross_entropy(logits / temperature, labels)
        value.backward()
        return value.detach()

    search.step(loss)
    return temperature.item()


def confidence(rows: Predictions, temperature: float | np.ndarray = 1.0) -> np.ndarray:
    return np.asarray(softmax(rows.need_logits() / temperature, axis=1).max(axis=1))


def ece(rows: Predictions, scores: np.ndarray) -> float:
    return selgap.ece(scores, rows.correct)


def by_chance(scores: np.ndarray) -> np.ndarray:
    """The middle 95% of the ECEs, if each prediction is right as often as its score says."""
    rng = np.random.default_rng(0)
    draws = [selgap.ece(scores, rng.random(len(scores)) < scores) for _ in range(DRAWS)]
    return np.quantile(draws, [0.025, 0.975])


def temperatures(folder: Path, fit: Callable[[np.ndarray, np.ndarray], float]) -> np.ndarray:
    """For each test row: from the validation rows, or else from the other folds of the test."""
    if "validation" in split_names(folder):
        known = read_split(folder, "validation")
        return np.array([[fit(known.need_logits(), known.labels)]])
    test = read_split(folder, "test")
    folds = np.arange(len(test)) % FOLDS
    fitted = [fit(test.need_logits()[folds != f], test.labels[folds != f]) for f in range(FOLDS)]
    return np.array(fitted)[folds, None]


def check_temperature(folder: Path) -> None:
    test, converged = read_split(folder, "test"), temperatures(folder, selgap.fit_temperature)
    fits = {"converged": converged, "stopped early": temperatures(folder, stopped_early)}
    for name, own in fits.items():
        print(f"  {name}: temperature {own.mean():.2f}, ECE {ece(test, confidence(test, own)):.4f}")
    low, high = by_chance(confidence(test, converged))
    print(f"  perfectly calibrated: ECE {low:.4f} to {high:.4f}")


def check_abstention(folder: Path) -> None:
    test = read_split(folder, "test")
    without = confidence(test)
    print(f"  softmax without the abstention output: ECE {ece(test, without):.4f}")
    print(f"  with it: ECE {ece(test, without * expit(test.scores['keep_odds'])):.4f}")


def main() -> None:
    for recipe, check in {"cross_entropy": check_temperature, "sat": check_abstention}.items():
        files = sorted(Path("runs/predict").glob(f"cifar*[0yl]-cnn-{recipe}-seed*/test.npz"))
        if not files:
            raise SystemExit("There are no predictions in runs/. Run `make reference` first.")
        for path in files:
            print(path.parent.name)
            check(path.parent)


if __name__ == "__main__":
    main()
