"""The findings as readers see them: sentences and tables, for the terminal and the page alike."""

from typing import Any, NamedTuple

from scipy.special import expit

from selgap.report.text import METRICS, number, with_interval

Findings = dict[str, Any]


class View(NamedTuple):
    title: str
    caption: str
    rows: list[dict[str, str]]


def headline(found: Findings) -> str:
    name, own = next(iter(found["scores"].items()))
    low, high = found["accuracy_interval"]
    return (
        f"{found['n']:,} rows, accuracy {with_interval(found['accuracy'], low, high)}. Ranked by "
        f"`{name}`, the gap to a perfect ranking (E-AURC) is {_metric(own, 'eaurc')}."
    )


def guarantee(found: Findings) -> str | None:
    if not (policy := found["policy"]):
        return None
    risk, sure = f"{100 * policy['risk']:.4g}%", f"{100 * (1 - policy['delta']):.4g}%"
    if (threshold := policy["threshold"]) is None:
        return f"No threshold can be certified at a risk of {risk}, so the policy defers every row."
    odds = policy["score"] in ("msp", "temp")
    return (
        f"Accept where `{policy['score']}` is at least {level(threshold, odds)}. That keeps "
        f"{policy['coverage']:.1%} of the {policy['rows']:,} rows that certified it. With {sure} "
        f"confidence, at most {risk} of accepted new rows like these are wrong."
    )


def level(threshold: float, odds: bool) -> str:
    return f"{expit(threshold):.6g} (log-odds {threshold:.4g})" if odds else f"{threshold:.6g}"


def scores(found: Findings, metrics: tuple[str, ...]) -> View:
    base, *others = found["scores"]
    rows = []
    for name, own in found["scores"].items():
        rows.append({"Score": name} | {METRICS[key]: _metric(own, key) for key in metrics})
        if others:
            rows[-1][f"E-AURC minus {base}'s"] = "" if name == base else _estimate(own["change"])
    caption = "Fitted scores are cross-fitted: no row is scored by a fit to it." * (
        "learned" in others
    )
    return View("Scores", caption, rows)


def budget(found: Findings) -> View:
    if not (terms := found["budget"]):
        recoverable = found["recoverable"]
        caption = "With one label a row, the gap cannot be split into noise, capacity and ranking."
        if recoverable:
            caption += f" The learned score recovers {_estimate(recoverable)} of it."
        return View("Error budget", caption, [])
    rows = [
        {
            "Term": term,
            "Area": _estimate(terms[term]),
            "Bias bracket": " to ".join(map(number, terms[term]["bracket"] or [])),
            "Meaning": meaning,
        }
        for term, meaning in _TERMS.items()
    ]
    caption = (
        f"From {terms['votes_per_row']:.3g} votes a row. Noise, capacity and ranking add up to the "
        "gap against a random annotator. A bracket bounds the bias of estimating from votes."
    )
    return View("Error budget", caption, rows)


_TERMS = {
    "noise": "left by a perfect model and score",
    "capacity": "owed to the model",
    "ranking": "owed to the score",
    "residual": "labels minus votes",
    "gap": "their sum, the E-AURC",
    "eps_bayes": "noise among accepted rows",
    "eps_approx": "what a perfect model buys",
    "eps_rank": "what a perfect score buys",
}


def calibration(found: Findings) -> View:
    if not (eces := found["calibration"]):
        return View(
            "Calibration", "The confidence is no probability, so it has no calibration.", []
        )
    sides = {"before": "as given"}
    if "after" in eces:
        sides["after"] = f"at temperature {eces['temperature']:.3g}"
    rows = [
        {
            "Confidence": title,
            "Mean": number(eces[side]["mean_confidence"]),
            "ECE": _estimate(eces[side]),
        }
        for side, title in sides.items()
    ]
    return View("Calibration", "ECE is over 10 equal bins, and out of sample.", rows)


def ties(found: Findings) -> View:
    part = found["ties"]
    caption = (
        f"The confidence takes {part['distinct']:,} values, and its largest tie has "
        f"{part['largest']:,} rows. The order within ties could move the AURC by "
        f"{number(part['slack'])}."
    )
    caption = caption if part["largest"] > 1 else "No two rows have the same confidence."
    if part.get("saturated"):
        caption += (
            f" In float32 the probability of {part['saturated']:,} rows rounds to 1, and "
            f"{part['saturated_errors']:,} of them are wrong."
        )
    return View("Ties and saturation", caption, [])


def optional(found: Findings) -> list[View]:
    """Those that depend on further flags or files."""
    views = []
    if found["comparisons"]:
        caption = "Each by its own confidence. A change is from the audited model, row for row."
        views.append(View("Other models", caption, _changes(found["comparisons"])))
    if shift := found["shift"]:
        caption = (
            f"The reference's {shift['n']:,} rows, and the change from them to the audited rows. "
            f"The MMD test of their outputs gives p = {shift['mmd_p']:.3f}."
        )
        views.append(View("Shift", caption, _changes([shift])))
    if outside := found["outside"]:
        caption = (
            f"{outside['n']:,} such rows count as errors. This is how well each score finds them."
        )
        views.append(View("Rows from outside the classes", caption, _by_score(outside["scores"])))
    if loss := found["loss"]:
        caption = "Risk is the mean loss, and the oracle accepts rows by ascending loss."
        views.append(View("Unequal costs", caption, _by_score(loss)))
    return views


def groups(found: Findings) -> list[View]:
    views = []
    for column, part in (found["groups"] or {"columns": {}})["columns"].items():
        rows = [
            {"Group": name, "Rows": f"{group['n']:,}"}
            | {title: _estimate(group[title.lower()]) for title in ("Accuracy", "Deferred", "Risk")}
            for name, group in part["groups"].items()
        ]
        caption = f"Who is deferred, and the risk of the rest, where {found['groups']['rule']}."
        caption += f" {part['left_out']:,} smaller groups are left out." * bool(part["left_out"])
        views.append(View(f"By {column}", caption, rows))
    return views


def errors(found: Findings) -> View:
    rows = [
        {key.capitalize(): f"{v:.6g}" if key == "confidence" else str(v) for key, v in row.items()}
        for row in found["confident_errors"]
    ]
    caption = "Check their labels first: some may be wrong." if rows else "There are none."
    return View("The most confident errors", caption, rows)


def _changes(parts: list[Findings]) -> list[dict[str, str]]:
    return [
        {
            "File": part["file"],
            "Metric": METRICS[area],
            "Value": _estimate(part[area]),
            "Change": _estimate(part[area]["change"]),
        }
        for part in parts
        for area in ("accuracy", "aurc", "eaurc")
    ]


def _by_score(parts: Findings) -> list[dict[str, str]]:
    return [
        {"Score": name}
        | {METRICS.get(k, "Risk"): _estimate(v) for k, v in own.items() if k != "curve"}
        for name, own in parts.items()
    ]


def _metric(own: Findings, metric: str) -> str:
    return with_interval(own[metric], *own["intervals"][metric])


def _estimate(part: Findings) -> str:
    return with_interval(part["value"], *part["interval"])
