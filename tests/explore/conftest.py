import pytest

from shell import Shell


@pytest.fixture
def shell(tmp_path, tmp_path_factory):
    shell = Shell(tmp_path)
    shell.env["PTOSIM_CACHE"] = str(tmp_path_factory.getbasetemp() / "cache")
    return shell
