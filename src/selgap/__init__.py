"""Measure why a selective classifier falls short of the oracle."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from selgap.analysis.budget import decompose
    from selgap.analysis.calibration import ece
    from selgap.analysis.curves import evaluate
    from selgap.analysis.temperature import fit_temperature

__all__ = ["decompose", "ece", "evaluate", "fit_temperature"]

_MODULES = {
    "decompose": "budget",
    "ece": "calibration",
    "evaluate": "curves",
    "fit_temperature": "temperature",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that planning a workflow never loads numpy or scipy.
    if name not in _MODULES:
        raise AttributeError(f"module 'selgap' has no attribute {name!r}")
    return getattr(import_module(f"selgap.analysis.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
