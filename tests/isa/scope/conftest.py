"""The fixture through which the tests of register ops write their kernels."""

import numpy as np
import pytest

from support.registers import Scope


@pytest.fixture
def s(shell, claim, request):
    """Gives the test a vector scope to fill. The test must end with `s.check()`."""
    scope = Scope(shell, request.node.name)
    failures = request.session.testsfailed
    with np.errstate(all="ignore"):
        yield scope
    if request.session.testsfailed == failures:
        assert (shell / "out").exists(), "the kernel never ran"
        scope.require_claim(claim)
