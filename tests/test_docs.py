import csv
import doctest
import re
import shlex

import pytest
import yaml
from snakemake.cli import get_argument_parser

import selgap
from selgap.files import FORMATS
from selgap.pipeline.config import schema
from selgap.pipeline.planning.plan import plans

from workflow import ROOT, config

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("results/reference/*.md")]
SECTIONS = [
    value
    for value in vars(schema).values()
    if isinstance(value, type) and schema.Section in value.__mro__[1:]
]


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.__name__)
def test_the_config_reference_has_every_key_and_its_default(section):
    page = (ROOT / "docs/config.md").read_text()
    text = page.split(f"\n## {section.__name__.removesuffix('Config') or 'Config'}\n")[1].split(
        "\n## "
    )[0]
    rows = re.findall(r"^\| `(\w+)` \|([^|]*)", text, re.M)
    listed = {key: default.strip("` ") for key, default in rows}
    assert set(listed) == set(section.model_fields) - set(section.__base__.model_fields)
    whole = config()
    shipped = {type(part): part for part in (whole, whole.training, whole.loss_predictor)}
    for key, stated in listed.items():
        field = section.model_fields[key]
        default = getattr(shipped[section], key) if section in shipped else field.default
        if stated:
            assert yaml.safe_load(stated) == (list(default) if type(default) is tuple else default)
        elif section not in shipped:
            assert field.is_required() or isinstance(default, schema.Section), key


def test_every_format_and_public_name_is_documented():
    page = (ROOT / "docs/architecture.md").read_text()
    assert {k: int(v) for k, v in re.findall(r"^\| (\w+) \| (\d+) \|", page, re.M)} == FORMATS
    assert [name for name in selgap.__all__ if f"`{name}`" not in page] == []


@pytest.mark.parametrize("name", selgap.__all__)
def test_every_public_name_has_an_example_that_runs(name, request, monkeypatch):
    assert f"::: selgap.{name}\n" in (ROOT / "docs/api.md").read_text()
    if name.startswith("load_"):
        monkeypatch.chdir(request.getfixturevalue("project").folder)
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(getattr(selgap, name), globs={}):
        runner.run(example)
    assert runner.tries
    assert not runner.failures


def test_the_study_of_the_tutorial_plans_four_trainings():
    (study,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/study.md").read_text(), re.S)
    plan, *_ = plans(config(yaml.safe_load(study)))
    assert plan.name == "first"
    assert sum(job.stage == "train" for job in plan.jobs.values()) == 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [title.lower().replace(".", "").replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_option_swallows_the_target_of_a_command(page):
    presets = config().presets
    targets = {*presets, *(name for p in presets.values() for name in (*p.figures, *p.tables))}
    for command in re.findall(r"(?:^|`)(?:snakemake|selgap run) ([^`\n]*)", page.read_text(), re.M):
        words = shlex.split(command, comments=True)
        assert targets & set(words) <= set(get_argument_parser().parse_args(words).targets or ())


def test_the_rule_graph_has_every_edge_that_a_preset_uses():
    drawn = re.findall(r"(\w+) --> (.*)", (ROOT / "docs/architecture.md").read_text())
    edges = {(source, target) for source, targets in drawn for target in targets.split(" & ")}
    jobs = [job for plan in plans(config()) if not plan.preset.pilot for job in plan.jobs.values()]
    assert {
        (path.split("/")[1], job.stage) for job in jobs for path in job.inputs.values()
    } <= edges


def test_the_readmes_table_is_the_pipelines():
    with (ROOT / "results/reference/columns/tables/comparison.csv").open() as file:
        cells = [
            f"{float(row['published']):.3f}, {float(row['value']):.4f}: {row['verdict']}"
            for row in csv.DictReader(file)
            if row["status"] == "measured"
        ]
    shown = re.findall(r"\| (0\.\d+, 0\.\d+: \w+)", (ROOT / "README.md").read_text())
    assert sorted(shown) == sorted(cells)
