import shutil

import pytest

from shell import EXAMPLES, ROOT, Shell


@pytest.fixture
def shell(tmp_path):
    """Among the examples and tiny.pto, with a temporary folder of its own in tmp."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "tests/bench/kernels/tiny.pto", tmp_path)
    (tmp_path / "tmp").mkdir()
    shell = Shell(tmp_path)
    shell.env["TMPDIR"] = str(tmp_path / "tmp")
    return shell
