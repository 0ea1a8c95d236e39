"""The manual against the product: its links, commands and files."""

import json
import re
import shlex
import shutil
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from typer.main import get_command
from typer.testing import CliRunner

from rotortwin import api
from rotortwin.cli.app import app
from rotortwin.cli.summaries import summarise
from rotortwin.firmware.export import link_library, write_project
from rotortwin.scenarios.machines import builtin_machines
from tests.cli.command import rotortwin

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PRIVATE_WORDS = re.compile(
    r"\b(?:exams?|examine[ds]?|rush(?:e[ds]|ing)?|sits?|sitting|sat|bears|misconduct|sealed)\b",
    re.IGNORECASE,
)
CLI = get_command(app)

MOTOR = builtin_machines()["induction-1.1kw"].read_text("utf-8")
PLAIN = """port: COM5
baud: 460800
plain:
  channels: {ia: 4 A}
  rate: 1 kHz
  window: 1 s
  latency: 1 s
"""
# What completes an example that shows one section of a file, by the example's first key.
AROUND = {
    "circuit": MOTOR,
    "other_fits": MOTOR,
    "sensors": MOTOR,
    "timeline": "machine: induction-1.1kw\nduration: 60 s\n",
    "plain": "port: COM5\n",
    "send": PLAIN,
}


def found(find):
    return [
        pytest.param(page, each, id=f"{page.relative_to(ROOT)}-{number}")
        for page, text in PAGES.items()
        for number, each in enumerate(find(text))
    ]


def blocks(text, language):
    return [code for its, code in FENCED.findall(text) if its == language]


def examples_to_check(text):
    """Those that need a model or an image to be built have tests of their own, which build it."""
    return [code for code in blocks(text, "yaml") if not re.search(r"\.(onnx|fmu|elf)\b", code)]


def links(page):
    """Return the file and the anchor of each link within the project."""
    targets = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", FENCED.sub("", PAGES[page]))
    return [((page.parent / file).resolve() if file else page, at) for file, at in targets]


def prose(page):
    """Return a page without its code and the targets of its links."""
    return re.sub(r"`[^`]*`|\]\([^)]*\)", "", FENCED.sub("", PAGES[page]))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolve(line):
    """Return the command that a line names, and the rest of its words."""
    command, words = CLI, shlex.split(line, comments=True)[1:]
    while hasattr(command, "commands") and words and re.fullmatch(r"[a-z][\w-]*", words[0]):
        command = command.commands[words.pop(0)]
    return command, words


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_manual_and_the_examples_import_only_the_api():
    texts = [*PAGES.values(), *(f.read_text("utf-8") for f in ROOT.glob("examples/**/*.py"))]
    imports = re.findall(r"(?:from|import) (rotortwin\.[\w.]+|rotortwin import .*)", "".join(texts))
    assert set(imports) == {"rotortwin.api", "rotortwin import api"}
    assert set(re.findall(r"\bapi\.(\w+)", "".join(texts))) <= set(api.__all__)


def test_the_readme_leads_to_the_index_and_the_index_lists_every_page():
    readme, index = ROOT / "README.md", ROOT / "docs/README.md"
    assert index in {target for target, _ in links(readme)}
    assert not set(PAGES) - {readme, index} - {target for target, _ in links(index)}


def test_the_manual_has_no_private_words():
    used = [
        f"{page.relative_to(ROOT)}: {word}"
        for page in PAGES
        for word in PRIVATE_WORDS.findall(prose(page))
    ]
    assert not used


def test_the_pages_that_the_code_names_exist():
    sources = [*ROOT.glob("rotortwin/**/*.py"), *ROOT.glob("benchmarks/*.py")]
    named = {
        n for file in sources for n in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8"))
    }
    assert named and not [name for name in named if ROOT / name not in PAGES]


@pytest.mark.parametrize(("page", "line"), found(re.compile(r"(?m)^    (rotortwin .*)").findall))
def test_a_command_line_parses(page, line, monkeypatch):
    monkeypatch.setattr(
        "rotortwin.system.cluster.on_cluster", nullcontext
    )  # or parsing would connect
    command, words = resolve(line)
    assert not command.make_context("rotortwin", words).args


def test_the_commands_and_options_in_running_text_exist():
    for text in PAGES.values():
        for line in re.findall(r"`(rotortwin [^`]*)`", FENCED.sub("", text)):
            command, _ = resolve(line)
            known = {"--help", *(o for p in command.params for o in (*p.opts, *p.secondary_opts))}
            assert set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", line)) <= known, line


@pytest.mark.parametrize("group", [[], ["train"]])
def test_help_cuts_off_no_command_at_80_columns(group):
    shown = CliRunner().invoke(app, [*group, "--help"], terminal_width=78).output
    assert "..." not in shown.partition("Commands:")[2] != ""


@pytest.mark.parametrize(("page", "example"), found(examples_to_check))
def test_a_yaml_example_is_a_valid_file(page, example, tmp_path):
    for name in re.findall(r"machine: (\S+\.yaml)", example):
        (tmp_path / name).write_text(MOTOR, "utf-8")
    for name in re.findall(r"[\w-]+\.csv", example):
        (tmp_path / name).write_text("ia,ib,ic\n" + "1,2,-3\n-1,-2,3\n" * 2500, "utf-8")
    (tmp_path / "scope.csv").write_text(
        "X,CH1 (V),CH2 (V)\n" + "".join(f"{n / 1e3},1,2\n" for n in range(5000))
    )
    keys = YAML().load(example)
    is_whole = {"machine", "kind", "port", "recording"} & keys.keys()
    file = tmp_path / "example.yaml"
    file.write_text(("" if is_whole else AROUND[next(iter(keys))]) + example, "utf-8")
    assert list(summarise(str(file)))


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_c_detector_of_the_guide_passes_its_scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = PAGES[ROOT / "docs/guide/your-board.md"]
    for code in blocks(page, "c") + blocks(page, "yaml"):
        Path(code.split()[1]).write_text(code, "utf-8")
    write_project(link_library(), Path("rotortwin-link"), False)
    subprocess.run(re.search(r"(?m)^    (cc .*)", page)[1].split(), check=True)
    assert api.run("overload.yaml", "exec:./detector", clock="lockstep", seed=1).outcome == "pass"


def test_the_guide_leads_from_a_nameplate_to_a_datasheet(tmp_path, monkeypatch):
    """Word for word, but for the datasheet's budget."""
    monkeypatch.chdir(tmp_path)
    motor, page = (PAGES[ROOT / f"docs/guide/your-{name}.md"] for name in ("motor", "detector"))
    detector, improvement = blocks(page, "python")
    for code in [*blocks(motor + page, "yaml"), detector]:
        Path(code.split()[1]).write_text(code, "utf-8")
    commands = re.findall(r"(?m)^    rotortwin (.*)", motor + page)
    check, show, _fit, lab, plant, repeat, datasheet = map(shlex.split, commands)

    assert "starting_current" in rotortwin(tmp_path, *check).stdout
    named = re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\|.*", motor)))
    assert set(named) <= set(rotortwin(tmp_path, *show).stdout.split())
    assert rotortwin(tmp_path, *lab).returncode == 0
    failure = rotortwin(tmp_path, *plant).stdout.split()
    quoted = re.search(r"(?ms)^    FAIL.*?\n\n", page)[0].split()
    assert failure[-len(quoted) :] == quoted

    Path("detector.py").write_text(detector + improvement, "utf-8")
    assert rotortwin(tmp_path, *repeat).returncode == 0
    tries = (  # On a slow host, a short budget ends before the first run.
        rotortwin(tmp_path, *datasheet, "--budget", budget, "--workers", "1")
        for budget in ("10 s", "30 s", "5 min")
    )
    assert any(each.returncode == 0 for each in tries)
    sheet = json.loads(Path("sheet/datasheet.json").read_text("utf-8"))
    assert [row["fault"] for row in sheet["limits"]] == ["winding_short/a..c"]
    assert "Shorts" in Path("sheet/datasheet.html").read_text("utf-8")
