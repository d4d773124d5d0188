"""`selgap.audit` beside the command, the gate for CI, and the page."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib.figure import Figure

import selgap as library
from selgap.auditing.api import audit as function
from selgap.cli.audit import audit as command

from command import audit, frame, model, refusal, saved, selgap
from populations import fraud
from workflow import ROOT


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_flag_is_a_keyword():
    flags = set(command.__annotations__) - {"files", "json"}
    assert flags <= set(function.__annotations__)


def test_every_kind_of_source_gives_the_commands_findings():
    table = frame(400).assign(site=["a", "b"] * 200)
    flags = ("--miss", "cat=0.3", "--group", "site", "--per-group")
    expected = audit(saved(table, "a.csv"), *flags, "--out", "by_command")
    sources = [
        Path("a.csv"),
        table,
        table.set_index("id").astype({"label": "category"}),
        {name: column.to_numpy() for name, column in table.items()},
        table.to_dict("list"),
        table.to_dict("records"),
        pa.Table.from_pandas(table),
    ]
    for source in sources:
        result = library.audit(source, miss={"cat": 0.3}, group="site", per_group=True)
        assert result.to_dict() | {"input": None} == expected | {"input": None}
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "by_command"]
    assert [path.name for path in result.save("out")] == ["audit.html", "audit.json", "policy.json"]
    result.policy.save("again.json")
    assert library.Policy.load("again.json") == library.Policy.load("by_command/policy.json")


def test_further_inputs_may_be_arrays():
    logits, labels = model(200)
    votes = np.random.default_rng(0).multinomial(5, 0.1 + 0.7 * np.eye(3)[labels])
    audited = library.audit(
        {"logits": logits},
        {"logits": logits + np.eye(3)[0]},
        labels=labels,
        votes=votes,
        costs=(1 - np.eye(3)).tolist(),
    ).to_dict()
    assert audited["accuracy"] == (logits.argmax(axis=1) == labels).mean()
    assert audited["loss"]["msp"]["eaurc"]["value"] == pytest.approx(
        audited["scores"]["msp"]["eaurc"]
    )
    assert (audited["budget"]["votes_per_row"], len(audited["comparisons"])) == (5, 1)


def test_the_result_shows_itself():
    result = library.audit(frame(200).assign(site='"><script>'), risk=0.3)
    assert isinstance(figure := result.plot(), Figure)
    assert figure.axes[0].get_ylabel() == "Errors among the accepted, %"
    assert "handled automatically" in repr(result)
    assert result._repr_html_().count("<") == 2


def test_bad_input_is_the_projects_own_error():
    for data, keywords in [
        (frame(20), {"miss": 0.1}),
        (frame(20), {"kind": "odds"}),
        (frame(20).assign(label=[None, "cat"] * 10), {}),
        (frame(0), {}),
        (3, {}),
        ({"confidence": [0.1, 0.2], "correct": [1]}, {}),
    ]:
        with pytest.raises(library.InputError):
            library.audit(data, **keywords)
    with pytest.raises(library.InputError, match="Name it with `label`"):
        library.audit(frame(100).rename(columns={"label": "verdict"}))


def test_requirements_stop_a_build():
    path = saved(
        pd.DataFrame({"confidence": [0.9, 0.8, 0.7, 0.6], "correct": [1, 0, 1, 0]}), "a.csv"
    )
    met = ["--require", "accuracy>=50%", "--require", "E-AURC < 0.13"]
    assert selgap("audit", path, *met)[0] == 0
    status, out, err = selgap(
        "audit", path, *met, "--require", "coverage>0", "--risk", 0.1, "--json"
    )
    assert (status, err) == (
        1,
        "selgap: coverage>0 is not met: the share of rows that the policy accepts is 0.\n",
    )
    assert [check["met"] for check in json.loads(out)["requirements"]] == [True, True, False]
    undefined = library.audit({"confidence": [0.9], "correct": [1]}, require="auroc>0")
    assert undefined.failed[0].endswith("is surer than a wrong one is undefined.")
    for text, message in {
        "accuracy": "put it in quotes",
        "f1>=0.5": "Use: n, accuracy",
        "accuracy>=90": "write 0.9",
        "coverage>=0.5": "needs --risk",
    }.items():
        assert message in refusal("audit", path, "--require", text)


@pytest.mark.parametrize("labels", [None, ["cat", ""]], ids=["absent", "mostly empty"])
def test_shift_needs_no_labels_on_the_new_rows(labels):
    def compared(table):
        table = table.drop(columns="label") if labels is None else table.assign(label=labels * 400)
        return audit(saved(table, "new.csv"), "--reference", "earlier.csv", "--out", "out")

    saved(frame(800, 1), "earlier.csv")
    same, shifted = compared(frame(800)), compared(frame(800, scale=1))
    assert (same["accuracy"], same["advice"][0]["fix"]) == (None, "No sign of shift")
    assert max(shifted["shift"]["mmd_p"], shifted["shift"]["ks_p"]) < 0.01
    assert "without labels" in Path("out/audit.html").read_text()
    assert "lacks labels" in refusal(
        "audit", "new.csv", "--reference", "earlier.csv", "--risk", 0.1
    )


def test_the_tutorial():
    page, names = (ROOT / "docs/deploying.md").read_text(), {}
    for block in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(block, names)
    cleared = names["plain"]["errors"] / names["plain"]["n"]
    assert cleared == pytest.approx(int(re.search(r"# about (\d+)%", page)[1]) / 100, abs=0.05)
    assert set(names["actions"]) == {"block", "clear", "review"}
    (command,) = re.findall(r"`selgap (audit .*?)`", page)
    assert selgap(*shlex.split(command))[0] == 0
    for line, verdict in re.findall(r"^selgap (monitor .*?) +# (\w+)", page, re.M):
        words = [own for w in shlex.split(line) for own in sorted(Path().glob(w)) or [w]]
        assert selgap(*words)[1].startswith(verdict)
    (line,) = re.findall(r"^selgap (renew .*)", page, re.M)
    assert selgap(*(own for w in line.split() for own in sorted(Path().glob(w)) or [w]))[0] == 0
    assert library.Policy.load("renewed.json").guarantee["coverage"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.browser
@pytest.mark.parametrize("width", [375, 1280])
def test_a_manager_first_sees_the_decision(page, width):
    result = library.audit(fraud(np.random.default_rng(0), 5000), miss={"fraud": 0.1}, out="out")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(Path("out/audit.html").resolve().as_uri())
    assert page.locator("table:visible").count() == 1
    assert page.evaluate("document.documentElement.scrollHeight") < 1800
    counts = result.to_dict()["decision"]["by_class"]["fraud"]
    row = page.locator(".decision tr", has_text="fraud")
    expected = [f"{2 * counts[key]:,}" for key in ("n", "accepted", "reviewed", "errors")]
    assert row.locator("td").all_inner_texts() == ["fraud", *expected]
    box = row.bounding_box()
    assert box["y"] + box["height"] < 800
    assert box["x"] + box["width"] <= width
    for summary in page.locator("summary").all():
        summary.click()
    reviewed, _, missed, rule = page.locator("dd").all_inner_texts()
    assert (reviewed, rule) == (f"{2 * result.to_dict()['decision']['reviewed']:,}", "the policy's")
    assert missed == f"{counts['errors'] / counts['n']:.2%}"
    page.locator("#slider").press("End")
    assert page.locator("dd").first.inner_text() == "0"
    assert page.locator("dd").last.inner_text().startswith("prob_fraud <= 0.")
    assert page.get_by_role("region", name="Scores").locator("tbody tr").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.set_viewport_size({"width": 375, "height": 700})


@pytest.mark.parametrize(
    ("classes", "rule"), [(["cat", "dog"], "at least 1"), (["cat"], "prob_cat >= 1")]
)
def test_the_page_names_a_threshold_at_a_probability_of_exactly_one(classes, rule):
    rng = np.random.default_rng(5)
    cat = rng.beta(0.2, 0.2, 6000).round(6)
    chances = {"cat": cat, "dog": 1 - cat}
    rows = {f"prob_{name}": chances[name] for name in classes}
    rows["label"] = np.where(rng.random(len(cat)) < cat, "cat", "dog")
    library.audit(rows, risk=0.02).save("out")
    assert f'{rule}"' in Path("out/audit.html").read_text().replace("\\u003e", ">")
