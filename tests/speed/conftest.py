import shutil

import pytest

from shell import EXAMPLES, ROOT, Shell


@pytest.fixture
def shell(tmp_path):
    """Among the examples and the benchmarks' kernels, with a temporary folder of its own in tmp."""
    for folder in (EXAMPLES, ROOT / "tests/bench/kernels"):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "tmp").mkdir()
    shell = Shell(tmp_path)
    shell.env["TMPDIR"] = str(tmp_path / "tmp")
    return shell
