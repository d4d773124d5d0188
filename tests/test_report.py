import csv
import io

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from pytest import approx

from selgap.analysis.measure import Measurement
from selgap.analysis.scores import msp
from selgap.predictions import Predictions
from selgap.report import figures, formats, page, tables
from selgap.report.claims import judge
from selgap.report.findings import budget_findings
from selgap.report.series import estimate
from selgap.report.style import STYLE
from selgap.results import Result

HOSTILE = "=1+1 <script>alert(1)</script> \\input{x} 5% $a_b$ | [x](y)"
NOISE = np.random.default_rng(0).normal(size=1000)


@pytest.fixture
def series(tmp_path):
    def stored(results, runs=None, **titles):
        folders = [tmp_path / f"{len(list(tmp_path.iterdir()))}-{n}" for n in range(len(results))]
        for result, folder in zip(results, folders, strict=True):
            result.save(folder)
        names = {"dataset": "d", "model": "m", "method": "msp", "split": "test"} | titles
        return names | {
            "evaluate_on": None,
            "of": "decompose",
            "titles": names,
            "seeds": [[seed] for seed in range(len(results))],
            "runs": runs or [[str(folder)] for folder in folders],
            "results": list(map(str, folders)),
        }

    return stored


def gaps(values, spread=0.001):
    return [Result(10, {"eaurc": value}, {"eaurc": value + spread * NOISE}) for value in values]


def verdict(expect, before, after):
    return judge({"metric": "eaurc", "expect": expect, "tolerance": 0.1}, before, after).verdict


def measured(seed=0):
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=(300, 3))
    votes = rng.multinomial(3, np.exp(logits) / np.exp(logits).sum(1, keepdims=True))
    rows = Predictions(
        np.arange(300), votes.argmax(1), logits + rng.normal(size=(300, 3)), votes=votes
    )
    measurement = Measurement(rows, msp(rows), 10)
    return Result(300, measurement.metrics(), measurement.headline_draws(30), measurement.curves())


@pytest.mark.parametrize(
    ("expect", "after", "expected"),
    [
        ("lower", [0.05, 0.051], "holds"),
        ("lower", [0.2, 0.21], "fails"),
        ("lower", [0.05, 0.15], "undecided"),
        ("higher", [0.2, 0.21], "holds"),
        ("not_lower", [0.1, 0.1], "holds"),
        ("not_lower", [0.05, 0.05], "fails"),
        ("unchanged", [0.103, 0.097], "holds"),
        ("unchanged", [0.105, 0.115], "undecided"),
        ("unchanged", [0.08, 0.085], "fails"),
        ("lower", [], "not run"),
    ],
)
def test_verdicts(series, expect, after, expected):
    assert verdict(expect, series(gaps([0.1] * 6)), series(gaps(after * 3))) == expected


def test_seeds_are_paired_only_where_the_runs_are_the_same(series):
    values, runs = np.array([0.1, 0.2, 0.3]), [["a"], ["b"], ["c"]]
    before = series(gaps(values), runs)
    assert verdict("lower", before, series(gaps(values - 0.01), runs)) == "holds"
    assert verdict("lower", before, series(gaps(values - 0.01))) == "undecided"
    assert verdict("lower", before, series(gaps([0.19]), [["a", "b", "c"]])) == "holds"


def test_a_lone_model_gets_its_interval_from_rows(series):
    found = estimate(series(gaps([0.5], spread=0.01)), "eaurc")
    assert (found.low, found.high) == approx((0.5 - 0.0196, 0.5 + 0.0196), abs=0.002)
    assert found.interval_over == "rows"


def test_optimisation_slack_is_above_the_best_seed(series):
    runs = series([Result(1, {"training_loss": loss}) for loss in (0.3, 0.2, 0.7)])
    assert estimate(runs, "optimisation_slack").value == approx(0.2)


def test_overlapping_brackets_rank_nothing(series):
    def finding(low):
        terms = dict.fromkeys(["noise", "noise_low", "capacity", "eaurc", "bound"], 0.01)
        terms |= {"noise_high": 0.02, "capacity_high": 0.02, "ranking": 0.28, "ranking_low": low}
        fixes = {"eps_rank": 0.05, "eps_rank_low": low, "eps_rank_high": 0.05, "eps_approx": 0.02}
        result = Result(1, terms | fixes | {"expected_gap": 0.3})
        return budget_findings([{"metrics": ["noise"], "series": [series([result])]}])[0]["text"]

    assert "neither can be ranked" in finding(0.01)
    assert "a perfect score alone would remove 0.0300 to 0.0500" in finding(0.03)
    assert "neither" not in finding(0.03)
    assert "ranking 93%" in finding(0.03)
    assert "%" not in finding(0.01)


def test_users_text_stays_text(series, tmp_path):
    group = [series([measured()], model=HOSTILE), series([], model="other")]
    settings = {
        "kind": "metrics",
        "caption": HOSTILE,
        "metrics": ["noise", "eaurc"],
        "series": group,
    }
    table = tables.build(settings)
    rows = list(csv.DictReader(io.StringIO(formats.to_csv(table))))
    assert rows[0]["model"] == f"'{HOSTILE}"
    assert [(row["status"], row["value"]) for row in rows[2:]] == [("not run", "")] * 2
    latex = formats.to_latex(table)
    assert r"\textbackslash{}input\{x\} 5\% \$a\_b\$" in latex
    assert r"\input" not in latex
    assert r"\<script\>" in formats.to_markdown(table)
    assert r"\| [x\](y)" in formats.to_markdown(table)

    panel = {"plot": "curves", "each": None, "series": group}
    figures.save({"rows": [[panel]]}, [tmp_path / "f.png"])
    claims = {
        "kind": "claims",
        "caption": "",
        "claims": [{"text": HOSTILE, "metric": "ece", "tests": []}],
    }
    report = {
        "preset": "p",
        "description": HOSTILE,
        "figures": {"f": HOSTILE},
        "config": {"a": HOSTILE},
    }
    html = page.render(report | {"tables": {"claims": claims, "t": settings}}, tmp_path, [])
    assert "<script>" not in html
    assert html.count("&lt;script&gt;") >= 7


@pytest.mark.parametrize(
    ("plot", "columns"), [("curves", 4), ("reliability", 4), ("budget", 3), ("bound", 3)]
)
def test_nothing_in_a_figure_overlaps(series, plot, columns):
    names = ["SimpleCNN", "ResNet-18", "WideResNet-50-2"][: 3 if columns == 4 else 1]
    group = [series([measured()], dataset="CIFAR-10, 80% of train", model=name) for name in names]
    with mpl.rc_context(STYLE):
        figure = figures.draw([[{"plot": plot, "each": None, "series": group}] * columns] * 2)
        FigureCanvasAgg(figure).draw()
        boxes = [
            part.get_tightbbox()
            for axes in figure.axes
            for part in (axes.patch, axes._left_title, axes.get_legend(), axes.xaxis.label)
        ]
    assert not [(a, b) for number, a in enumerate(boxes) for b in boxes[:number] if a.overlaps(b)]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
