"""Three checks on why the stored runs' ECEs differ from the paper's. Run `make reference` first."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit

import selgap
from selgap.analysis.calibrators import Calibration, temperature
from selgap.analysis.crossfit import CrossFit
from selgap.analysis.scores import confidence
from selgap.pipeline.results import read_split
from selgap.predictions import Predictions

DRAWS = 1000


def stopped_early(known: Predictions) -> Calibration:
    """Temperature scaling that stops after 50 steps of L-BFGS from 1.5, at a rate of 0.01.

    That is how the code of Guo et al. (2017) fits it: github.com/gpleiss/temperature_scaling.
    """
    logits, labels = torch.tensor(known.need_logits()), torch.tensor(known.labels)
    fitted = torch.tensor(1.5, requires_grad=True)
    search = torch.optim.LBFGS([fitted], lr=0.01, max_iter=50)

    def loss() -> torch.Tensor:
        search.zero_grad()
        value = torch.nn.functional.cross_entropy(logits / fitted, labels)
        value.backward()
        return value.detach()

    search.step(loss)
    return lambda rows: replace(rows, logits=rows.need_logits() / fitted.item())


def ece(rows: Predictions, factor: float | np.ndarray = 1.0) -> float:
    return selgap.ece(confidence(rows) * factor, rows.correct)


def by_chance(scores: np.ndarray) -> np.ndarray:
    """The middle 95% of the ECEs, if each prediction is right as often as its score says."""
    rng = np.random.default_rng(0)
    draws = [selgap.ece(scores, rng.random(len(scores)) < scores) for _ in range(DRAWS)]
    return np.quantile(draws, [0.025, 0.975])


def check_temperature(test: Predictions) -> None:
    cross_fit = CrossFit(test)
    converged = cross_fit.calibration(temperature)(test)
    print(f"  converged: ECE {ece(converged):.4f}")
    print(f"  stopped early: ECE {ece(cross_fit.calibration(stopped_early)(test)):.4f}")
    low, high = by_chance(confidence(converged))
    print(f"  perfectly calibrated: ECE {low:.4f} to {high:.4f}")


def check_abstention(test: Predictions) -> None:
    print(f"  softmax without the abstention output: ECE {ece(test):.4f}")
    print(f"  with it: ECE {ece(test, expit(test.scores['keep_odds'])):.4f}")


def main() -> None:
    checks = {"cross_entropy": check_temperature, "sat": check_abstention}
    for runs, check in checks.items():
        files = sorted(Path("runs/predict").glob(f"cifar*_all-cnn-{runs}-seed*/test.npz"))
        if not files:
            raise SystemExit("There are no predictions in runs/. Run `make reference` first.")
        for path in files:
            print(path.parent.name)
            check(read_split(path.parent, "test"))


if __name__ == "__main__":
    main()
