"""The page of the three papers, against the commands that it names and the pages that it quotes."""

import re

import pytest

from benchmarks.catalogue import BENCHMARKS
from rotortwin.models.card import card_of
from rotortwin.models.catalogue import load_model
from rotortwin.system.text import percent
from tests.test_docs import FENCED, PAGES, ROOT, resolve

PAGE = PAGES[ROOT / "docs/evidence/papers.md"]
ROWS = [line.strip("|").split("|") for line in PAGE.splitlines() if line.startswith("| ")]
OURS = sorted({row[3].strip() for row in ROWS})
LINK = re.compile(r"\[([^\]]*)\]\(([^)#]+)#?([^)]*)\)")
NUMBER = re.compile(r"(?<![\w.,/-])\d+(?:[.,]\d+)*")


def section(page, anchor):
    """Return the text under a heading, up to the next one of its rank. No anchor gives all."""
    text = FENCED.sub("", PAGES[(ROOT / "docs/evidence" / page).resolve()])
    for found in re.finditer(r"(?m)^(#+) (.*)", text):
        if anchor == re.sub(r"[^\w\- ]", "", found[2].lower()).replace(" ", "-"):
            return re.split(rf"(?m)^#{{1,{len(found[1])}}} ", text[found.end() :])[0]
    assert not anchor
    return text


def test_each_of_our_figures_stands_in_a_section_that_its_cell_links_to():
    checked = 0
    for cell in OURS:
        sources = " ".join(section(page, anchor) for _, page, anchor in LINK.findall(cell))
        words = re.sub(r"`[^`]*`", "", LINK.sub(r"\1", cell))
        figures = set(NUMBER.findall(words))
        assert figures <= set(NUMBER.findall(sources)), cell
        checked += len(figures)
    assert checked > 20


@pytest.mark.parametrize("name", ["amb", "amb-cnn"])
def test_a_bearing_models_accuracy_is_that_of_its_file(name):
    accuracy = card_of(load_model(name)).evaluations[0].accuracy
    assert f"[{percent(accuracy)}](models/amb.md#accuracy)" in PAGE


@pytest.mark.parametrize("line", sorted(set(re.findall(r"`(rotortwin [^`]*)`", PAGE))))
def test_a_command_parses(line):
    command, words = resolve(line)
    assert not command.make_context("rotortwin", words).args


def test_each_benchmark_is_one_that_make_bench_runs_with_those_options():
    named = set(re.findall(r"`python -m benchmarks\.([^`]*)`", PAGE))
    assert named and named <= {each.command for each in BENCHMARKS}
