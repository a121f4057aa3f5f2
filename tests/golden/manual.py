"""Runs what a page of the manual shows, in a copy of the examples."""

import doctest
import os
import re
import shutil
import sys
from pathlib import Path

from shell import EXAMPLES, PTOSIM, ROOT, Shell


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language} block"
    return found


def among_examples(folder):
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    shell = Shell(folder)
    shell.env["PATH"] = os.pathsep.join(
        [str(Path(PTOSIM).parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    return shell


def run_commands(page, shell):
    """Each `$` line must print the lines after it, where `...` stands for any text."""
    for block in blocks(page, "console"):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, shown = step.split("\n", 1)
            printed = shell.start("bash", "-c", f"exec 2>&1; {command}").stdout
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"$ {command}\n{printed}"
