"""The manual's links lead somewhere, and its references leave nothing out."""

import re

import pytest
import typer
from docs_pages import FENCE, PAGES, ROOT, read

import roadster
from roadster.cli import COMMANDS, app
from roadster.engine.codes import EVENT_KINDS
from roadster.scenario.metrics import METRICS


def prose(page):
    return FENCE.sub("", read(page))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_words(text):
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", text))))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]+`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(ROOT / "README.md")] == []


def test_the_site_lists_every_page_once():
    listed = re.findall(r"^ +- (\S+\.md)$", read(ROOT / "mkdocs.yml"), re.MULTILINE)
    assert sorted(listed) == sorted(page.name for page in PAGES[1:])


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_exactly_its_options(name):
    section = re.search(rf"^### `{name}`\n(.*?)(?=^#+ |\Z)", read("commands.md"), re.MULTILINE | re.DOTALL)[1]
    parameters = typer.main.get_command(app).commands[name].params
    options = {option for parameter in parameters for option in (*parameter.opts, *parameter.secondary_opts)}
    assert set(re.findall(r"--\w[\w-]*", section)) == {option for option in options if option.startswith("--")}


def test_every_public_name_is_documented():
    members = {name for name in dir(roadster.Result) if not name.startswith("_")}
    assert {*roadster.__all__, *members} - code_words(prose("python.md")) == set()


def test_every_event_and_metric_is_documented():
    result = roadster.simulate("drop")
    assert {*EVENT_KINDS, *result.events[0]._fields} - code_words(prose("results.md")) == set()
    assert set(METRICS) - code_words(prose("scenarios.md")) == set()


@pytest.mark.parametrize("example", ["roll", "ramp", "flight-aero", "flight", "jack"])
def test_every_column_is_documented_with_its_unit(example):
    units, columns = {}, prose("results.md").partition("## Events")[0]
    for names, unit in re.findall(r"^\| (`[^|]*`) \|([^|]*)\|", columns, re.MULTILINE):
        for name in re.findall(r"`([^`]+)`", names):
            pattern = re.sub("[A-Z]+", r"\\w+", name)
            units[pattern] = unit.strip().replace("·", "*").replace("²", "^2")
    result = roadster.simulate(example)
    for column in result.columns:
        short = re.sub(f"^({'|'.join(result.scenario.bodies)})_", "", column)
        assert result.unit(column) in [unit for name, unit in units.items() if re.fullmatch(name, short)], column
