"""Three checks on why the stored runs' ECEs differ from the paper's. Run `make reference` first."""

from pathlib import Path

import numpy as np
import torch
from scipy.special import expit, softmax

import selgap
from selgap.pipeline.results import read_split
from selgap.predictions import Predictions

DRAWS = 1000


def stopped_early(rows: Predictions) -> float:
    """The temperature after 50 steps of L-BFGS from 1.5, at a rate of 0.01.

    That is how the code of Guo et al. (2017) fits it: github.com/gpleiss/temperature_scaling.
    """
    logits, labels = torch.tensor(rows.need_logits()), torch.tensor(rows.labels)
    temperature = torch.tensor(1.5, requires_grad=True)
    search = torch.optim.LBFGS([temperature], lr=0.01, max_iter=50)

    def loss() -> torch.Tensor:
        search.zero_grad()
        value = torch.nn.functional.cross_entropy(logits / temperature, labels)
        value.backward()
        return value.detach()

    search.step(loss)
    return temperature.item()


def confidence(rows: Predictions, temperature: float = 1.0) -> np.ndarray:
    return np.asarray(softmax(rows.need_logits() / temperature, axis=1).max(axis=1))


def ece(rows: Predictions, scores: np.ndarray) -> float:
    return selgap.ece(scores, rows.correct)


def by_chance(scores: np.ndarray) -> np.ndarray:
    """The middle 95% of the ECEs, if each prediction is right as often as its score says."""
    rng = np.random.default_rng(0)
    draws = [selgap.ece(scores, rng.random(len(scores)) < scores) for _ in range(DRAWS)]
    return np.quantile(draws, [0.025, 0.975])


def check_temperature(folder: Path) -> None:
    validation, test = (read_split(folder, split) for split in ("validation", "test"))
    converged = selgap.fit_temperature(validation.need_logits(), validation.labels)
    for name, value in {"converged": converged, "stopped early": stopped_early(validation)}.items():
        print(f"  {name}: temperature {value:.2f}, ECE {ece(test, confidence(test, value)):.4f}")
    low, high = by_chance(confidence(test, converged))
    print(f"  perfectly calibrated: ECE {low:.4f} to {high:.4f}")


def check_abstention(folder: Path) -> None:
    test = read_split(folder, "test")
    without = confidence(test)
    print(f"  softmax without the abstention output: ECE {ece(test, without):.4f}")
    print(f"  with it: ECE {ece(test, without * expit(test.scores['keep_odds'])):.4f}")


def main() -> None:
    for recipe, check in {"cross_entropy": check_temperature, "sat": check_abstention}.items():
        files = sorted(Path("runs/predict").glob(f"cifar*[0y]-cnn-{recipe}-seed*/test.npz"))
        if not files:
            raise SystemExit("There are no predictions in runs/. Run `make reference` first.")
        for path in files:
            print(path.parent.name)
            check(path.parent)


if __name__ == "__main__":
    main()
