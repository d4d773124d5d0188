"""Measure why a selective classifier falls short of the oracle."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from selgap.analysis.budget import decompose as decompose
    from selgap.analysis.calibration import ece as ece
    from selgap.analysis.certificates import certify as certify
    from selgap.analysis.curves import evaluate as evaluate
    from selgap.analysis.temperature import fit_temperature as fit_temperature
    from selgap.auditing.api import audit as audit
    from selgap.auditing.cascades.api import cascade as cascade
    from selgap.auditing.monitoring.api import monitor as monitor
    from selgap.auditing.monitoring.api import renew as renew
    from selgap.auditing.policies.policy import Policy as Policy
    from selgap.errors import InputError as InputError
    from selgap.estimator import SelectiveClassifier as SelectiveClassifier
    from selgap.pipeline.studies import load_predictions as load_predictions
    from selgap.pipeline.studies import load_results as load_results

_MODULES = {
    "InputError": "errors",
    "Policy": "auditing.policies.policy",
    "SelectiveClassifier": "estimator",
    "audit": "auditing.api",
    "cascade": "auditing.cascades.api",
    "certify": "analysis.certificates",
    "decompose": "analysis.budget",
    "ece": "analysis.calibration",
    "evaluate": "analysis.curves",
    "fit_temperature": "analysis.temperature",
    "load_predictions": "pipeline.studies",
    "load_results": "pipeline.studies",
    "monitor": "auditing.monitoring.api",
    "renew": "auditing.monitoring.api",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    # Imported on first use, so that planning a workflow never loads numpy or scipy.
    if name not in _MODULES:
        raise AttributeError(f"module 'selgap' has no attribute {name!r}")
    return getattr(import_module(f"selgap.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
