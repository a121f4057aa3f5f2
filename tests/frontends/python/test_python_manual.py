"""These tests run the examples of docs/python.md."""

import doctest
import sys

import pytest

from support.manual import blocks

pytestmark = pytest.mark.usefixtures("examples", "ptosim_on_path")


def test_the_prompts_of_the_page_give_what_it_shows(shell, monkeypatch):
    monkeypatch.setenv("PTOSIM_CACHE", shell.env["PTOSIM_CACHE"])
    monkeypatch.chdir(shell.folder)
    prompts = doctest.DocTestParser().get_doctest("\n".join(blocks("python.md", "pycon")), {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(prompts)
    assert attempted > 0 and failed == 0


def test_the_tests_of_the_page_pass(shell):
    (shell / "test_kernels.py").write_text("\n".join(blocks("python.md", "python")))
    done = shell.start(sys.executable, "-m", "pytest", "test_kernels.py")
    assert done.returncode == 0, done.stdout
