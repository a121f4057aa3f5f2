import re
import zlib

import numpy as np
import pytest

from kernel import Kernel, Tile
from table import OPS

np.seterr(all="ignore")


@pytest.fixture
def op(claim):
    return claim[0].op


@pytest.fixture
def dtype(claim):
    return claim[0].dtype


@pytest.fixture
def k(claim, tmp_path, request):
    """A kernel for the test to write. Afterwards the test must have done what it claims to cover."""
    kernel = Kernel(claim[0].arch, tmp_path, zlib.crc32(request.node.name.encode()))
    failures = request.session.testsfailed
    yield kernel
    if request.session.testsfailed > failures:
        return
    assert kernel.reports, "the kernel never ran"
    assert kernel.has_expectations or kernel.reports[-1]["findings"] or kernel.reports[-1].get("printed")
    for row in claim:
        if row.op is not None:
            assert re.search(rf"pto\.{re.escape(row.op)}(?![\w.])", kernel.text), f"{row.op} is not in the kernel"
        if row.dtype is not None:
            require_partial_use(kernel, row)


def require_partial_use(kernel, row):
    most_operands = len(OPS[row.op]["forms"][row.form]["operands"])
    for issued in kernel.issued:
        tiles = [operand for operand in issued.operands if isinstance(operand, Tile)]
        if (
            issued.op == row.op
            and len(issued.operands) <= most_operands
            and any(getattr(operand, "dtype", None) == row.dtype for operand in issued.operands)
            and (not tiles or any(tile.is_partial for tile in tiles))
        ):
            return
    pytest.fail(f"no {row.op} on {row.dtype} has a partial valid shape")
