"""The pytest plugin of `ptosim exec`. A finding fails the test that made the launch, and no other."""

from __future__ import annotations

import ctypes
import json
import os
import tempfile
from collections.abc import Callable, Generator
from typing import Any

import pytest

LOG_VARIABLE = "PTOSIM_LAUNCH_LOG"
LIBRARY = os.path.join(os.path.dirname(os.path.dirname(__file__)), "lib64", "libptosim_host.so")
Report = dict[str, Any]

# The runtime then leaves it to this plugin to show findings.
os.environ["PTOSIM_PYTEST_PID"] = str(os.getpid())


class Session:
    """What the plugin knows of one pytest session."""

    def __init__(self, config: pytest.Config) -> None:
        self.outer_log = os.environ[LOG_VARIABLE]
        self.stray_reports: list[str] = []
        self.runtime: ctypes.CDLL | None = None
        # The workers of pytest-xdist inherit the log of their session.
        if not hasattr(config, "workerinput"):
            descriptor, path = tempfile.mkstemp(".jsonl", dir=os.path.dirname(self.outer_log))
            os.close(descriptor)
            os.environ[LOG_VARIABLE] = path
        self.log = os.environ[LOG_VARIABLE]

    def load_runtime(self, mode: int) -> ctypes.CDLL:
        if self.runtime is None:
            self.runtime = ctypes.CDLL(LIBRARY, mode)
            self.runtime.ptosimTakeFindings.restype = self.runtime.ptosimSummarise.restype = ctypes.c_char_p
        return self.runtime

    def take(self, ends_test: bool = False) -> list[Report]:
        """Returns the reports with findings since the last call."""
        try:
            # Loading the runtime before PyTorch could give that an older C++ library than it needs.
            runtime = self.load_runtime(os.RTLD_NOLOAD)
        except OSError:
            return []
        reports: list[Report] = json.loads(runtime.ptosimTakeFindings(ends_test))
        return reports

    def take_failures(self, ends_test: bool) -> list[str]:
        return [report["text"] for report in self.take(ends_test) if report["failed"]]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self) -> None:
        self.stray_reports += self.take_failures(ends_test=True)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        # pytest's own hooks then treat the finding as any other failure, such as under xfail.
        failures = self.take_failures(ends_test=call.when == "teardown")
        own_error = call.excinfo
        if failures:
            if own_error is None:
                ending = f"Apart from that, the test's {call.when} raised nothing."
            else:
                place = own_error.traceback[-1]
                ending = f"The test also raised, at {place.path}:{place.lineno + 1}:\n{own_error.exconly()}"
            try:
                pytest.fail("".join(failures) + ending, pytrace=False)
            except pytest.fail.Exception:
                call.excinfo = pytest.ExceptionInfo.from_current()
        yield

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.stray_reports += getattr(node, "workeroutput", {}).get("ptosim_stray_reports", [])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.stray_reports += self.take_failures(ends_test=True)
        getattr(session.config, "workeroutput", {})["ptosim_stray_reports"] = self.stray_reports
        if self.stray_reports and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.stray_reports:
            terminalreporter.section("ptosim: findings outside any test", red=True)
            terminalreporter.write("".join(dict.fromkeys(self.stray_reports)))
        if os.path.getsize(self.log) > 0:
            terminalreporter.section("ptosim")
            terminalreporter.write(self.load_runtime(os.RTLD_LOCAL).ptosimSummarise(os.fsencode(self.log)).decode())

    def pytest_unconfigure(self) -> None:
        os.environ[LOG_VARIABLE] = self.outer_log


SESSION = pytest.StashKey[Session]()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.stash[SESSION] = Session(config)
    config.pluginmanager.register(config.stash[SESSION], "ptosim-session")


@pytest.fixture
def ptosim_findings(request: pytest.FixtureRequest) -> Callable[[], list[Report]]:
    """A function that returns the test's findings so far, as the JSON result has them. They no longer fail the test."""
    return lambda: [finding for report in request.config.stash[SESSION].take() for finding in report["findings"]]
