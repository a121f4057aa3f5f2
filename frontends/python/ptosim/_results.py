"""What a call gives back."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ._arrays import Array, Form, array_from
from ._errors import CheckFailed
from ._findings import Finding, finding_from
from ._requests import AnyPath, encoded
from .lib import _core


class Outputs(Mapping[str, Array]):
    """The buffers that the kernel wrote. Each is found by any of its names, and listed by the one in the source."""

    def __init__(self, buffers: list[_core.Contents], forms: Mapping[str, Form], why_none: str) -> None:
        self._why_none = why_none
        self._arrays: dict[str, Array] = {}
        self._aliases: dict[str, str] = {}
        by_position: dict[int, list[_core.Contents]] = {}
        for buffer in buffers:
            by_position.setdefault(buffer.position, []).append(buffer)
        for ranks in by_position.values():
            names = ranks[0].names
            form = next((forms[name] for name in names if name in forms), None)
            self._arrays[names[-1]] = array_from(ranks, form)
            self._aliases.update(dict.fromkeys(names, names[-1]))

    def __getitem__(self, name: str) -> Array:
        if name not in self._aliases:
            cause = f"the outputs are {', '.join(self)}" if self else self._why_none
            raise KeyError(f"there is no output {name}: {cause}")
        return self._arrays[self._aliases[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return repr(self._arrays)


class Result:
    """One launch. It is true if its status is "ok", and as a string it is the report that the command line prints."""

    def __init__(
        self, report: _core.Report, forms: Mapping[str, Form], computed: bool, kernels: Sequence[Result] = ()
    ) -> None:
        self._kernels = list(kernels)
        self._report = report
        self._forms = forms
        self._computed = computed
        self.report: dict[str, Any] = json.loads(report.json())
        self.status: str = self.report["status"]
        self.findings: list[Finding] = [finding_from(finding) for finding in self.report["findings"]]
        self.accepted: list[Finding] = [finding_from(finding) for finding in self.report.get("accepted", [])]
        self.omitted: int = sum(group["count"] for group in self.report.get("omitted", []) if "by" not in group)
        self.cycles: int | None = self.report.get("cycles")
        self.time_us: float | None = self.report.get("time_us")
        self.printed: str = self.report["printed"]

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def kernels(self) -> list[Result]:
        """The result of each kernel or part of the file that `check` took."""
        return self._kernels or [self]

    @cached_property
    def outputs(self) -> Outputs:
        why_none = "the kernel did not reach its end" if self.cycles is None else "the kernel wrote no buffer"
        return Outputs(self._report.buffers, self._forms, why_none if self._computed else "only run gives data")

    @cached_property
    def trace(self) -> dict[str, Any]:
        """The timeline, in the Trace Event format."""
        trace: dict[str, Any] = json.loads(self._report.trace())
        return trace

    def write_trace(self, path: AnyPath) -> None:
        """Saves the timeline for ui.perfetto.dev or, if the name ends in .vcd, for a waveform viewer."""
        self._report.write_trace(encoded(path), encoded(path))

    def write_report(self, path: AnyPath) -> None:
        """Saves the timeline, the verdict and the findings as one HTML page."""
        self._report.write_trace(encoded(path), b"report.html")

    def assert_ok(self) -> Result:
        """Raises CheckFailed, with the whole report, unless the status is "ok"."""
        __tracebackhide__ = True
        if not self.ok:
            failure = CheckFailed(str(self))
            failure.result = self
            raise failure
        return self

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self._kernels:
            return "\n".join(map(str, self._kernels))
        return self._report.text().decode(errors="replace").rstrip("\n")

    def __repr__(self) -> str:
        return f"<Result of {self.report['file']}: {', '.join([self.status, *map(repr, self.findings)])}>"
