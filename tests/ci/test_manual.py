"""The manual's commands, its links, and the examples of --help."""

import re

import pytest

from manual import among_examples, run_commands
from shell import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def shell(tmp_path):
    return among_examples(tmp_path)


def commands_of(shell):
    commands = re.findall(r"^  (\S+)  ", shell.text("--help").split("Subcommands:")[1], re.MULTILINE)
    assert "merge" in commands
    return commands


@pytest.mark.parametrize(
    "page",
    ["tutorial.md", "ci.md", "limits.md", "cli.md", "cpp.md", "synchronization.md", "counted-barriers.md",
     "extending.md"],
)
def test_the_commands_of_the_page_print_what_it_shows(shell, page):
    run_commands(page, shell)


def test_the_commands_of_the_readme_print_what_it_shows(tmp_path):
    shell = among_examples(tmp_path / "docs/examples")
    shell.folder = tmp_path
    run_commands("../README.md", shell)


def test_the_examples_of_the_help_run(shell):
    for command in commands_of(shell):
        examples = shell.text(f"{command} --help").split("Examples:\n")[1].strip().splitlines()
        assert examples
        # That one needs measurements, and has tests of its own.
        for line in examples if command != "calibrate" else []:
            done = shell.start("bash", "-c", line)
            assert done.returncode in (0, 1), f"{line}\n{done.stderr}"


def test_the_reference_has_every_command_and_option(shell):
    text = "".join((ROOT / "docs" / page).read_text() for page in ("cli.md", "golden-data.md", "calibration.md"))
    for command in commands_of(shell):
        assert f"`ptosim {command}" in text
        options = set(re.findall(r"^  (?:-\w,)?(--[a-z0-9-]+)", shell.text(f"{command} --help"), re.MULTILINE))
        assert {option for option in options if not re.search(rf"{option}\b(?!-)", text)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    text = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], path
