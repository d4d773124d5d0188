import re
import shlex

import pytest
import yaml
from snakemake.cli import get_argument_parser

import selgap
from selgap.files import FORMATS
from selgap.study import config as schema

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
    text = page.split(f"\n## {section.__name__}\n")[1].split("\n## ")[0]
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [title.lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_option_swallows_the_target_of_a_command(page):
    presets = config().presets
    targets = {*presets, *(name for p in presets.values() for name in (*p.figures, *p.tables))}
    for command in re.findall(r"(?:^|`)(?:snakemake|selgap run) ([^`\n]*)", page.read_text(), re.M):
        words = shlex.split(command, comments=True)
        assert targets & set(words) <= set(get_argument_parser().parse_args(words).targets or ())
