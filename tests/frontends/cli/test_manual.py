"""These tests run the commands that the manual and --help show, and check the manual's links and options."""

import doctest
import re

import pytest

from support.manual import DOCS, PAGES, blocks
from support.shell import EXAMPLES, ROOT

pytestmark = pytest.mark.usefixtures("ptosim_on_path")

README = ROOT / "README.md"
PAGES_WITH_COMMANDS = [page for page in PAGES if "```console" in page.read_text()]
assert PAGES_WITH_COMMANDS, "no page of the manual has a console block"


def name_of(page):
    return str(page.relative_to(ROOT))


def run_commands(page, shell):
    """Each `$` line must print the lines after it, where `...` stands for any text."""
    for block in blocks(page, "console"):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, shown = step.split("\n", 1)
            printed = shell.start("bash", "-c", f"exec 2>&1; {command}").stdout
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"$ {command}\n{printed}"


def commands_of(shell):
    commands = re.findall(r"^  (\S+)  ", shell.text("--help").split("Subcommands:")[1], re.MULTILINE)
    assert "merge" in commands
    return commands


@pytest.mark.parametrize("page", PAGES_WITH_COMMANDS, ids=name_of)
def test_the_commands_of_the_page_print_what_it_shows(shell, examples, page):
    run_commands(page, shell)


def test_the_commands_of_the_readme_print_what_it_shows(shell):
    shell.copy(EXAMPLES, "docs/examples")
    run_commands(README, shell)


def test_the_examples_of_the_help_run(shell, examples):
    for command in commands_of(shell):
        shown = shell.text(f"{command} --help").split("Examples:\n")[1].strip().splitlines()
        assert shown
        # That one needs measurements, and has tests of its own.
        for line in shown if command != "calibrate" else []:
            done = shell.start("bash", "-c", line)
            assert done.returncode in (0, 1), f"{line}\n{done.stderr}"


def test_the_reference_has_every_command_and_option(shell):
    text = "".join((DOCS / page).read_text() for page in ("cli.md", "golden-data.md", "calibration.md"))
    for command in commands_of(shell):
        assert f"`ptosim {command}" in text
        options = set(re.findall(r"^  (?:-\w,)?(--[a-z0-9-]+)", shell.text(f"{command} --help"), re.MULTILINE))
        assert {option for option in options if not re.search(rf"{option}\b(?!-)", text)} == set()


@pytest.mark.parametrize("page", [README, *PAGES], ids=name_of)
def test_every_link_leads_somewhere(page):
    text = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], path
