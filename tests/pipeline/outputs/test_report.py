import csv
import io
import re
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from pytest import approx

from selgap.analysis.bootstrap import Bootstrap
from selgap.analysis.intervals import Estimate
from selgap.analysis.measure import Measurement
from selgap.analysis.scores import msp
from selgap.pipeline.outputs import comparison, document, figures, tables
from selgap.pipeline.outputs.claims import judge
from selgap.pipeline.outputs.conclusions import budget_paragraphs
from selgap.pipeline.outputs.series import estimate
from selgap.pipeline.planning.outputs import (
    Cell,
    Claim,
    ClaimRows,
    DrawFigure,
    MetricRows,
    Panel,
    Series,
    WriteReport,
    WriteTable,
)
from selgap.pipeline.results import Result
from selgap.predictions import Predictions
from selgap.report import latex, rendering
from selgap.report.style import STYLE

HOSTILE = "=1+1 <script>alert(1)</script> \\input{x} 5% $a_b$ | [x](y)"
NOISE = np.random.default_rng(0).normal(size=1000)


@pytest.fixture
def series(tmp_path):
    def stored(results, runs=None, **titles):
        folders = [tmp_path / f"{len(list(tmp_path.iterdir()))}-{n}" for n in range(len(results))]
        for result, folder in zip(results, folders, strict=True):
            result.save(folder)
        names = {"dataset": "d", "model": "m", "method": "msp", "split": "test"} | titles
        return Series(
            Cell(**names, evaluate_on=None),
            names,
            "decompose",
            seeds=[[seed] for seed in range(len(results))],
            runs=runs or [[str(folder)] for folder in folders],
            results=list(map(str, folders)),
        )

    return stored


def gaps(values, spread=0.001):
    return [Result(10, {"eaurc": value}, {"eaurc": value + spread * NOISE}) for value in values]


def verdict(expect, before, after):
    return judge(before, after, "eaurc", expect, 0.1).verdict


def measured(seed=0):
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=(300, 3))
    votes = rng.multinomial(3, np.exp(logits) / np.exp(logits).sum(1, keepdims=True))
    rows = Predictions(
        np.arange(300), votes.argmax(1), logits + rng.normal(size=(300, 3)), votes=votes
    )
    measurement = Measurement(rows, msp(rows), 10, Bootstrap(rows.ids, 30))
    return Result(300, measurement.metrics(), measurement.draws(), measurement.curves())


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


def test_a_negative_metric_can_be_unchanged(series):
    assert verdict("unchanged", series(gaps([-0.1] * 3)), series(gaps([-0.102] * 3))) == "holds"


def test_seeds_are_paired_only_where_the_runs_are_the_same(series):
    values, runs = np.array([0.1, 0.2, 0.3]), [["a"], ["b"], ["c"]]
    before = series(gaps(values), runs)
    assert verdict("lower", before, series(gaps(values - 0.01), runs)) == "holds"
    assert verdict("lower", before, series(gaps(values - 0.01))) == "undecided"


def test_the_verdict_on_a_lone_ensemble_allows_for_its_seeds(series):
    rng, runs = np.random.default_rng(0), [[name] for name in "abcde"]

    def judged(gain):
        members = 0.1 + rng.normal(0, 0.01, 5)
        value = 0.1 - gain + rng.normal(0, 0.01 / np.sqrt(5))
        ensemble = replace(series(gaps([value]), [list("abcde")]), seeds=[list(range(5))])
        return verdict("lower", series(gaps(members), runs), ensemble)

    assert sum(judged(0) != "undecided" for _ in range(60)) <= 4
    assert judged(0.05) == "holds"


def test_few_errors_hide_no_large_change_and_invent_none(series):
    rng = np.random.default_rng(0)

    def model(rate):
        scores, correct = rng.random(500), rng.random(500) > rate
        gap = Bootstrap(np.arange(500), 200).areas(scores, correct)["eaurc"]
        metrics = {"eaurc": gap.value, "accuracy": correct.mean()}
        return series([Result(500, metrics, {"eaurc": gap.draws})])

    assert verdict("higher", model(0), model(0.2)) == "holds"
    assert sum(verdict("higher", model(0.006), model(0.006)) != "undecided" for _ in range(40)) <= 2


def test_a_lone_model_gets_its_interval_from_rows(series):
    gap = estimate(series(gaps([0.5], spread=0.01)), "eaurc")
    assert (gap.low, gap.high) == approx((0.5 - 0.0196, 0.5 + 0.0196), abs=0.002)
    assert gap.over == "rows"


def test_optimisation_slack_is_above_the_best_seed(series):
    runs = series([Result(1, {"training_loss": loss}) for loss in (0.3, 0.2, 0.7)])
    assert estimate(runs, "optimisation_slack").value == approx(0.2)


def test_the_findings_give_one_budget_of_the_risk(series):
    terms = {"aurc": 0.2, "witnessed_ranking": 0.05, "risk_of_model": 0.12, "risk_left": 0.03}
    of_votes = {"noise": 0.01, "noise_low": 0.005}
    rows = MetricRows([series([Result(1, terms | of_votes)])], ["risk_left"])
    (text,) = budget_paragraphs([WriteTable("", rows)]).values()
    assert text.endswith(
        "a better score removes 25% of it and a better model 60%, and 15% is left."
    )


def test_a_shared_note_stands_once_below_the_table(series):
    noted = [replace(result, notes=["Too few rows."]) for result in gaps([0.1, 0.2])]
    group = [series(noted, model="a"), series(gaps([0.1]), model="b"), series(noted, model="c")]
    table = tables.build("t", WriteTable("Mine.", MetricRows(group, ["eaurc"])))
    assert (table.caption, table.notes[-1]) == ("Mine.", "a; c: Too few rows.")
    source = latex.to_latex(table)
    assert (
        source.index(r"\caption{Mine.}") < source.index(r"\end{tabular}") < source.index("Too few")
    )


@pytest.mark.parametrize(("cell", "wraps"), [("0.1234 0.5678", False), ("A sentence. " * 5, True)])
def test_a_wide_table_wraps_its_sentences_but_never_its_numbers(cell, wraps):
    table = rendering.Table("t", "", [dict.fromkeys("abcdefghijkl", cell)])
    assert ("longtable" in latex.to_latex(table)) == wraps


def test_users_text_stays_text(series, tmp_path):
    group = [series([measured()], model=HOSTILE), series([], model="other")]
    settings = WriteTable(HOSTILE, MetricRows(group, ["noise", "eaurc"]))
    table = tables.build("t", settings)
    rows = list(csv.DictReader(io.StringIO(rendering.to_csv(table))))
    assert rows[0]["model"] == f"'{HOSTILE}"
    assert [(row["status"], row["value"]) for row in rows[2:]] == [("not run", "")] * 2
    source = latex.to_latex(table)
    assert r"\textbackslash{}input\{x\} 5\% \$a\_b\$" in source
    assert r"\input" not in source
    assert r"\<script\>" in rendering.to_markdown(table)
    assert r"\| [x\](y)" in rendering.to_markdown(table)

    figures.save(DrawFigure("", [[Panel("curves", None, group)]]), [tmp_path / "f.png"])
    claims = WriteTable("", ClaimRows([Claim(HOSTILE, "ece", "lower", 0.1, [(group[1],) * 2])]))
    shown = {"claims": claims, "t": settings}
    report = WriteReport("p", HOSTILE, {"f": HOSTILE}, shown, {"a": HOSTILE}, [], "")
    html = document.render(report, tmp_path, [])
    assert "<script>" not in html
    assert html.count("&lt;script&gt;") >= 7


@pytest.mark.parametrize("is_asked", [True, False])
def test_a_report_lists_the_claims_only_if_its_preset_tests_one(series, tmp_path, is_asked):
    tests = [(series([]), series([], model="other"))] * is_asked
    claims = WriteTable("", ClaimRows([Claim("It helps.", "ece", "lower", 0.1, tests)]))
    report = WriteReport("p", "", {}, {"claims": claims}, {}, [], "")
    assert ("It helps." in document.render(report, tmp_path, [])) == is_asked


@pytest.mark.parametrize(
    ("plot", "columns"), [("curves", 4), ("reliability", 4), ("budget", 3), ("bound", 3)]
)
def test_nothing_in_a_figure_overlaps(series, plot, columns):
    names = ["SimpleCNN", "ResNet-18", "WideResNet-50-2"][: 3 if columns == 4 else 1]
    group = [series([measured()], dataset="CIFAR-10, 80% of train", model=name) for name in names]
    with mpl.rc_context(STYLE):
        others = [series([measured()], model=name + " 2") for name in names]
        rows = [
            [Panel(plot, None, own) for own in [group] * (columns - 1) + [last]]
            for last in (group, others)
        ]
        figure, _ = figures.draw(DrawFigure("", rows))
        FigureCanvasAgg(figure).draw()
        boxes = [
            part.get_tightbbox()
            for axes in figure.axes
            for part in (axes.patch, axes._left_title, axes.get_legend(), axes.xaxis.label)
            if part
        ]
        boxes += [own.get_tightbbox() for part in (figure, *figure.subfigs) for own in part.legends]
    assert not [(a, b) for number, a in enumerate(boxes) for b in boxes[:number] if a.overlaps(b)]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("form", ["accuracy", "risk"])
def test_a_figure_has_the_text_width_and_its_numbers(series, tmp_path, form):
    def result(accuracy):
        points = {"coverage": [0.5, 1], "accuracy": accuracy, "oracle": [1, accuracy[1]]}
        return Result(2, {"eaurc": 0.1}, {}, {key: np.array(own) for key, own in points.items()})

    panel = Panel("curves", None, [series([result([0.9, 0.6]), result([0.7, 0.5])])])
    settings = DrawFigure("", [[panel, panel]], width=4, curve_form=form)
    figures.save(settings, [tmp_path / "f.pdf"])
    pdf = (tmp_path / "f.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 288 " in pdf
    assert b"/FontFile2" in pdf
    rows = csv.DictReader(io.StringIO((tmp_path / "f.csv").read_text()))
    first = next(row for row in rows if row["quantity"] == form)
    expected = {"accuracy": [0.5, 0.8, 0.7, 0.9], "risk": [0.5, 0.2, 0.1, 0.3]}[form]
    assert [float(first[key]) for key in ("x", "y", "low", "high")] == approx(expected)
    with mpl.rc_context(STYLE):
        figure, _ = figures.draw(settings)
    assert min(text.get_fontsize() for text in figure.findobj(mpl.text.Text)) >= 7
    (shared,) = figure.subfigs[0].legends
    assert [text.get_text() for text in shared.get_texts()] == ["m: 0.1000, 0.1000"]
    keys = [text.get_text() for text in figure.legends[0].get_texts()]
    assert keys == ["oracle", "gap", "lowest to highest seed"]


@pytest.fixture
def methods(series):
    values = {"worse": [0.2, 0.21, 0.22], "best": [0.1, 0.11, 0.12], "close": [0.09, 0.12, 0.13]}
    return [series(gaps(own), method=name) for name, own in values.items()]


def test_bold_is_for_the_best_mean_among_comparable_rows(series, methods):
    easier = series(gaps([0.01, 0.011]), dataset="easy", method="best")
    table = tables.build("t", WriteTable("", MetricRows([*methods, easier], ["eaurc"])))
    assert re.findall(r"textbf\{(.*?)\}", latex.to_latex(table)) == ["0.1100"]
    assert re.findall(r"\*\*(.*?)\*\*", rendering.to_markdown(table)) == ["0.1100"]
    assert r"\label{tab:t}" in latex.to_latex(table)
    terms = [series([Result(1, {"noise": value})], method=str(value)) for value in (0.1, 0.2)]
    assert not tables.build("t", WriteTable("", MetricRows(terms, ["noise"]))).best


def test_scale_spread_and_arrangement_leave_the_csv_alone(methods):
    plain = WriteTable("", MetricRows(methods, ["eaurc"]))
    scaled = replace(plain, spread="sd", scale=1000)
    assert tables.build("t", scaled).rows[0]["E-AURC \xd71000"] == "210.0 \xb1 10.0"
    paper = tables.build("t", replace(scaled, arrangement="paper"))
    assert [row["m: best"] for row in paper.rows] == ["110.0 \xb1 10.0", "3"]
    assert paper.best == {(0, 2)}
    assert r"\multicolumn{3}{c}{m}" in latex.to_latex(paper)
    assert rendering.to_csv(paper) == rendering.to_csv(tables.build("t", plain))


def test_a_leaderboard_is_sorted_for_readers_only(methods):
    board = MetricRows(methods, ["eaurc"], [methods[:1]] * 3, ["eaurc"])
    table = tables.build("t", WriteTable("", board))
    assert [row["Method"] for row in table.rows] == ["best", "close", "worse"]
    assert table.rows[0]["E-AURC minus worse's"].startswith("-0.1000 [")
    assert {row for row, _ in table.best} == {0}
    assert [record["method"] for record in table.records[::2]] == ["worse", "best", "close"]


def test_notes_speak_only_of_what_the_cells_show(series, methods):
    lone = MetricRows([series(gaps([0.1])), series(gaps([0.2]), method="other")], ["eaurc"])
    for rows, has_deviation in ((lone, False), (MetricRows(methods, ["eaurc"]), True)):
        table = tables.build("t", WriteTable("", rows, spread="sd"))
        assert (
            ("standard deviation" in str(table.notes))
            == ("\xb1" in str(table.rows))
            == has_deviation
        )


def test_methods_by_datasets_with_their_mean_rank(series):
    values = {"a": [0.1, 0.3, 0.5], "b": [0.2, 0.3, 0.1], "c": [0.3, 0.2, None]}
    group = [
        series(gaps([value] if value else []), dataset=dataset, method=method)
        for method, own in values.items()
        for dataset, value in zip("xyz", own, strict=True)
    ]
    settings = WriteTable("", MetricRows(group, ["eaurc"]), "sd", arrangement="datasets")
    table = tables.build("t", settings)
    assert rendering.to_grid(table) == [
        ["Method", "x", "y", "z", "Mean rank"],
        ["a", "0.1000", "0.3000", "0.5000", "1.8"],
        ["b", "0.2000", "0.3000", "0.1000", "2.2"],
        ["c", "0.3000", "0.2000", "not run", "2.0"],
    ]
    assert table.best == {(0, 1), (2, 2), (1, 3)}
    assert "over the 2 of 3 columns" in str(table.notes)
    assert "Mean rank" not in tables.build("t", replace(settings, drop=["rank"])).rows[0]


def test_dropped_columns_stay_in_the_csv(methods):
    board = WriteTable("", MetricRows(methods, ["eaurc"], [methods[:1]] * 3, ["eaurc"]))
    table = tables.build("t", replace(board, drop=["seeds", "cost", "eaurc_change"]))
    assert list(table.rows[0]) == ["Method", "E-AURC"]
    assert rendering.to_csv(table) == rendering.to_csv(tables.build("t", board))
    assert "cost" not in str(table.notes)


def test_maths_is_opt_in(series, tmp_path):
    title = r"5% $\ell_p + x^{-1}$"
    group = [series([measured()], method=title), series([measured()], method="b")]
    plain = WriteTable("", MetricRows(group, ["eaurc"]), arrangement="paper")
    assert r"\ell" not in latex.to_latex(tables.build("t", plain))
    table = tables.build("t", replace(plain, maths=True))
    assert r"5\% $\ell_p + x^{-1}$" in latex.to_latex(table)
    assert title in rendering.to_markdown(table)
    for maths in (True, False):
        figure = DrawFigure("", [[Panel("curves", None, group)]], maths=maths)
        figures.save(figure, [tmp_path / f"{maths}.png"])
    assert (tmp_path / "True.png").read_bytes() != (tmp_path / "False.png").read_bytes()


@pytest.mark.parametrize("count", [2, 3])
def test_gaps_are_shaded_only_where_they_can_be_told_apart(series, count):
    group = [series([measured(seed)], model=str(seed)) for seed in range(count)]
    figure, _ = figures.draw(DrawFigure("", [[Panel("curves", None, group)]]))
    assert len(figure.axes[0].collections) == (2 if count == 2 else 0)


def test_only_the_papers_claims_are_attributed_to_it(series, tmp_path):
    tests = [(series(gaps([0.2])), series(gaps([0.1]), model="other"))]
    claims = [
        Claim("Theirs.", "eaurc", "lower", 0.1, [], "Smith"),
        Claim("Mine.", "eaurc", "lower", 0.1, tests),
    ]
    report = WriteReport("p", "", {}, {"claims": WriteTable("", ClaimRows(claims))}, {}, [], "")
    html = document.render(report, tmp_path, [])
    assert "own claims" in html
    assert [word for word in ("Smith", "Theirs", "not run") if word in html] == []


@pytest.mark.parametrize(
    ("published", "ours", "expected"),
    [
        ("0.843", Estimate(0.834, (0.832, 0.836), "seeds"), "differs"),
        ("0.837", Estimate(0.834, (0.832, 0.836), "seeds"), "agrees"),  # 0.002 * sqrt(2) + 0.0005
        ("0.8370", Estimate(0.834, (0.832, 0.836), "seeds"), "differs"),
        ("0.837", Estimate(0.834, (0.832, 0.836), "rows"), "differs"),
        ("0.035", Estimate(0.066, (0.035, 0.097), "seeds"), "undecided"),
    ],
)
def test_the_verdict_on_a_published_value(published, ours, expected):
    assert comparison.verdict(published, ours, 5) == expected
