"""What the package raises, besides TypeError and ValueError for a call that is wrong in itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._findings import Finding

if TYPE_CHECKING:
    from ._results import Result


class Error(Exception):
    """The kernel could not be loaded or run."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = list(findings)

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


class KernelError(Error):
    """The IR is not valid, or the C++ does not build."""


class InputError(Error):
    """A file, a case or an argument is missing, or does not suit the kernel."""


class CheckFailed(AssertionError):
    """The kernel ran, and has a finding or misses its goldens."""

    result: Result  # It stays behind when the exception passes to another process.

    def __reduce__(self) -> tuple[type[CheckFailed], tuple[object, ...]]:
        return type(self), self.args
