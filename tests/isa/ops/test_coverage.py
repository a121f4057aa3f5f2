"""This test fails if a row of `ptosim ops --json` has no test that covers it, other than the tests of the corpus."""

import re
import runpy

from support.op_table import COVERED, ops, rows_of
from support.shell import ROOT


def test_every_row_of_the_op_table_has_a_test():
    tests = ROOT / "tests"
    for path in set(tests.rglob("test_*.py")) - set((tests / "corpus").iterdir()):
        # A file's decorators note what it covers as it is loaded.
        if re.search(r"from support\.(op_table|micro_program) import", path.read_text()):
            runpy.run_path(path)
    untested = [row for name in ops() for row in rows_of(name) if row not in COVERED]
    assert not untested, sorted({row.op for row in untested})
