"""A promise in words."""

from collections.abc import Sequence

from selgap.decisions.promises import Promise


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def flag(promise: Promise, classes: Sequence[str]) -> str:
    """As it is asked for on the command line."""
    target = f"{classes[promise.target]}=" if promise.kind in ("miss", "precision") else ""
    return f"--{promise.kind} {target}{promise.limit:g}"


def sentence(promise: Promise, classes: Sequence[str]) -> str:
    share, name = percent(promise.limit), classes[promise.target] if classes else ""
    return {
        "risk": f"At most {share} of the accepted predictions are wrong.",
        "miss": f"At most {share} of the true `{name}` cases are accepted as something else.",
        "precision": f"At least {share} of the accepted predictions of `{name}` are right.",
        "coverage": f"At least {share} of all cases are handled without review.",
    }[promise.kind]
