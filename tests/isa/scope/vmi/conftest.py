"""The fixture through which the tests of VMI's ops write their kernels."""

import numpy as np
import pytest

from support.logical_vectors import LogicalScope


@pytest.fixture
def v(shell, claim, request):
    """Gives the test a scope to fill with VMI ops. The test must end with `v.check()`."""
    scope = LogicalScope(shell, request.node.name)
    failures = request.session.testsfailed
    with np.errstate(all="ignore"):
        yield scope
    if request.session.testsfailed == failures:
        assert (shell / "out").exists(), "the kernel never ran"
        scope.require_claim(claim)
