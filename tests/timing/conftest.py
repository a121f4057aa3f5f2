import shutil

import pytest

from shell import EXAMPLES, ROOT, Shell


@pytest.fixture
def shell(tmp_path):
    """Among the examples, and round.json: a chip of round numbers, on which times can be worked out by hand."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "tests/models/round_chip.json", tmp_path / "round.json")
    return Shell(tmp_path)
