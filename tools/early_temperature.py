"""How the stored CIFAR-10 runs' test ECE changes when the fit of the temperature stops early.

The code of Guo et al. (2017), github.com/gpleiss/temperature_scaling, starts at 1.5 and takes 50
steps of L-BFGS at a rate of 0.01. Run `make reference` first.
"""

from pathlib import Path

import torch

import selgap
from selgap.predictions import Predictions


def stopped_early(logits: torch.Tensor, labels: torch.Tensor) -> float:
    temperature = torch.tensor(1.5, requires_grad=True)
    search = torch.optim.LBFGS([temperature], lr=0.01, max_iter=50)

    def loss() -> torch.Tensor:
        search.zero_grad()
        value = torch.nn.functional.cross_entropy(logits / temperature, labels)
        value.backward()
        return value.detach()

    search.step(loss)
    return temperature.item()


def main() -> None:
    for path in sorted(Path("runs/predict").glob("cifar10-cnn-cross_entropy-*/validation.npz")):
        validation, test = map(Predictions.load, (path, path.with_name("test.npz")))
        rows = torch.tensor(validation.logits), torch.tensor(validation.labels)
        fits = {"converged": selgap.fit_temperature(*rows), "stopped early": stopped_early(*rows)}
        for name, temperature in fits.items():
            confidence, predicted = (torch.tensor(test.logits) / temperature).softmax(1).max(1)
            ece = selgap.ece(confidence, predicted.numpy() == test.labels)
            print(f"{path.parent.name}, {name}: temperature {temperature:.2f}, ECE {ece:.4f}")


if __name__ == "__main__":
    main()
