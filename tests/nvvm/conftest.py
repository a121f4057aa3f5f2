import shutil

import pytest

from shell import EXAMPLES, Shell


@pytest.fixture
def shell(tmp_path):
    shutil.copytree(EXAMPLES / "nvvm", tmp_path, dirs_exist_ok=True)
    return Shell(tmp_path)
