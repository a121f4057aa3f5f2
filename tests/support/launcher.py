"""A Launcher runs the kernels of a file's op tests in one ptosim process, and hands each test its result.

Starting ptosim takes ten times as long as running one of these kernels. So before the first test, each test is called
once only to learn what it launches first. Any launch that was not foreseen gets a process of its own.
"""

import contextlib
import inspect
import itertools
import zlib
from collections import defaultdict, namedtuple
from pathlib import Path

import numpy as np
import pytest

from support.edits import write_case
from support.kernel_builder import Kernel

# `outputs` maps the name of each buffer that the kernel wrote to its file.
Result = namedtuple("Result", "report outputs")


class Foreseen(Exception):
    """Stops a test at its first launch."""


def not_batched(test_function):
    """Marks a test that takes longer to write its kernel than ptosim takes to start, so that it is called only once."""
    test_function.is_batched = False
    return test_function


def kernel_for(test, launch):
    """Returns an empty kernel whose random numbers depend only on the test's name."""
    return Kernel(test.callspec.params["claim"][0].arch, launch, zlib.crc32(test.name.encode()))


def first_launch_of(test):
    """Returns None if the test launches nothing, needs other fixtures, or fails. Its real call then reports why."""
    row = test.callspec.params["claim"][0]

    def stop(launch):
        raise Foreseen(launch)

    known = {"k": kernel_for(test, stop), "op": row.op, "dtype": row.dtype, **test.callspec.params}
    with contextlib.suppress(Exception, pytest.skip.Exception, pytest.fail.Exception), np.errstate(all="ignore"):
        try:
            test.function(**{name: known[name] for name in inspect.signature(test.function).parameters})
        except Foreseen as foreseen:
            return foreseen.args[0]
    return None


class Launcher:
    def __init__(self, shell, tests):
        self.shell = shell
        self.numbers = itertools.count()
        self.results = {}
        by_options = defaultdict(list)
        batched = [test for test in tests if getattr(test.function, "is_batched", True)]
        for launch in filter(None, map(first_launch_of, batched)):
            by_options[launch.options].append(launch)
        for launches in by_options.values():
            self.results.update(zip(launches, self._run_together(launches), strict=True))

    def result_of(self, launch):
        return self.results.get(launch) or self._run_together([launch])[0]

    def _run_together(self, launches):
        cases = [self._save(launch) for launch in launches]
        options = ("--out", f"out{next(self.numbers)}", *launches[0].options)
        reports = self.shell.json("run", *cases, *options, status=None)["kernels"]
        return [
            Result(report, {Path(path).stem: self.shell / path for path in report.get("written", [])})
            for report in reports
        ]

    def _save(self, launch):
        name = f"k{next(self.numbers)}"
        args = [{"file": self.shell.save(f"{name}_v{i}.bin", data)} for i, data in enumerate(launch.inputs, 1)]
        write_case(self.shell, f"{name}.json", self.shell.save(f"{name}.pto", launch.text), args=args)
        return f"{name}.json"
