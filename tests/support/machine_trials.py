"""This module makes pytest tests of the functions that write trials."""

from functools import cached_property

import numpy as np
import pytest

from support.machine import Trial
from support.machine_kernel import Kernel, kind_of
from support.machine_rows import indirect_claims

KERNELS = {}


class Case:
    """One set of arguments for a function that writes a trial."""

    def __init__(self, write, arguments, arch):
        self.write, self.arguments, self.arch = write, arguments, arch
        self.id = "-".join(map(str, [*arguments, arch]))

    @cached_property
    def trial(self):
        trial = Trial(f"{self.write.__name__}[{self.id}]", self.arch)
        # Expected values overflow on purpose.
        with np.errstate(all="ignore"):
            self.write(trial, *self.arguments)
        return trial

    @property
    def group(self):
        """Cases of one group can share a kernel."""
        return self.arch, kind_of(self.trial)


def kernel_for(case, request, shell):
    """Returns the kernel that the case shares with the other selected tests of its file."""
    key = request.module, case.group
    if key not in KERNELS:
        tests = [test for test in request.session.items if test.module is request.module]
        cases = [test.callspec.params["case"] for test in tests if hasattr(test.function, "cases")]
        KERNELS[key] = Kernel(shell, [each.trial for each in cases if each.group == case.group])
    return KERNELS[key]


def check(trial, kernel):
    """Fails unless the trial matches its reference without a finding, and each claimed builtin has a part in that."""
    with np.errstate(all="ignore"):
        assert any(area.changes for area in trial.areas), "the reference expects no change"
        faults = kernel.faults(trial)
        assert not faults, "\n".join(faults)
        for name in indirect_claims(trial):
            assert kernel.faults(trial, omitted=name), f"the trial also passes without {name}"


def trials(arguments=((),), archs=("a3",)):
    """Makes a test of a function that writes a Trial, for each tuple of further arguments on each architecture."""

    def decorate(write):
        tuples = [each if isinstance(each, tuple) else (each,) for each in arguments]
        cases = [Case(write, each, arch) for each in tuples for arch in archs]

        @pytest.mark.parametrize("case", cases, ids=[case.id for case in cases])
        def test(case, request, module_shell):
            check(case.trial, kernel_for(case, request, module_shell))

        test.__doc__, test.cases = write.__doc__, cases
        return test

    return decorate
