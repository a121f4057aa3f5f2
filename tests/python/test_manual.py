import doctest
import sys

from manual import among_examples, blocks


def test_the_prompts_of_the_page_give_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.setenv("PTOSIM_CACHE", among_examples(tmp_path).env["PTOSIM_CACHE"])
    monkeypatch.chdir(tmp_path)
    prompts = doctest.DocTestParser().get_doctest("\n".join(blocks("python.md", "pycon")), {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(prompts)
    assert attempted > 0 and failed == 0


def test_the_tests_of_the_page_pass(tmp_path):
    shell = among_examples(tmp_path)
    (shell / "test_kernels.py").write_text("\n".join(blocks("python.md", "python")))
    done = shell.start(sys.executable, "-m", "pytest", "test_kernels.py")
    assert done.returncode == 0, done.stdout
