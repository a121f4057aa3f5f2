import importlib
from pathlib import Path

import table


def test_every_row_of_the_op_table_has_a_test():
    for path in Path(__file__).parent.glob("test_*.py"):
        importlib.import_module(path.stem)
    untested = [row for name in table.OPS for row in table.rows_of(name) if row not in table.COVERED]
    assert not untested, sorted({row.op for row in untested})
