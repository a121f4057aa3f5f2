"""The package's functions. Each is one call of the library that the command line uses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from ._errors import InputError, KernelError
from ._requests import AnyPath, Args, Options, encoded, is_text, listed, request_for, set_arguments, set_options, whole
from ._results import Result
from .lib import _core

if TYPE_CHECKING:
    from typing_extensions import Unpack

Schedule = Literal["eager", "lazy", "random"]


def _process(request: _core.Request, args: Args | None, options: Options, computes: bool = False) -> Result:
    __tracebackhide__ = True
    set_options(request, options)
    forms = set_arguments(request, args)
    kernels = [Result(report, forms, computes) for report in _core.process(request)]
    result = max(kernels, key=lambda kernel: (kernel.status == "error", not kernel.ok, bool(kernel.findings)))
    if len(kernels) > 1:
        result = Result(result._report, forms, computes, kernels)
    if result.status == "error":
        is_invalid = any(finding.kind == "invalid-ir" for finding in result.findings)
        raise (KernelError if is_invalid else InputError)(*result.findings)
    return result


def run(
    kernel: AnyPath,
    args: Args | None = None,
    *,
    data: bool = True,
    trap_nan: bool = False,
    schedule: Schedule = "eager",
    l2: Literal["cold", "warm"] = "cold",
    l2_bypass: str | Sequence[str] = (),
    max_cycles: int | None = None,
    baseline: AnyPath | None = None,
    **options: Unpack[Options],
) -> Result:
    """Executes, checks and times a kernel: the path of IR, C++ or a case, or the text of IR or C++.

    `args` are in the order of the parameters, or by name, and are never changed. A finding does not raise: see
    `Result.findings`. Raises `KernelError` or `InputError` if the kernel cannot be run.
    """
    __tracebackhide__ = True
    if trap_nan and not data:
        raise ValueError("trap_nan needs the data")
    if l2 not in ("cold", "warm"):
        raise ValueError(f"l2 is {l2!r}; expected one of cold, warm")
    request = request_for("run", kernel)
    request.warm_l2 = l2 == "warm"
    request.l2_bypass = listed(l2_bypass)
    if max_cycles is not None:
        request.set_max_cycles(whole("max_cycles", max_cycles))
    request.no_data = not data
    request.traps_nan = bool(trap_nan)
    request.set_schedule(schedule)
    if baseline is not None:
        request.set_baseline(encoded(baseline))
    return _process(request, args, options, data)


def check(
    kernel: AnyPath,
    args: Args | None = None,
    *,
    raises: bool = True,
    schedule: Schedule = "eager",
    baseline: AnyPath | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Looks for races, deadlocks and bad accesses, as fast as possible.

    Unless `raises` is false, an error among the findings raises `CheckFailed`, which is an `AssertionError`.
    For a file of several kernels or parts, the result is the worst one's, and `Result.kernels` holds them all.
    `threads` is the size of an NVVM kernel's block.
    """
    __tracebackhide__ = True
    request = request_for("check", kernel)
    if threads is not None:
        request.set_threads(whole("threads", threads))
    request.set_schedule(schedule)
    if baseline is not None:
        request.set_baseline(encoded(baseline))
    result = _process(request, args, options)
    return result.assert_ok() if raises else result


def golden(
    kernel: AnyPath,
    out: AnyPath,
    args: Args | None = None,
    *,
    layout: Literal["ptoas", "pto-isa"] = "ptoas",
    overwrite: bool = False,
    force: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Writes the inputs, goldens and case.json of a board test into the folder `out`.

    Unless `force` is true, an error among the findings raises `CheckFailed`, and nothing is written.
    """
    __tracebackhide__ = True
    if is_text(kernel):
        raise ValueError("a case refers to its kernel's file, so golden takes a path and not text")
    request = request_for("golden", kernel)
    request.set_folder(encoded(out), layout)
    request.overwrites = bool(overwrite or force)
    request.ignores_findings = bool(force)
    result = _process(request, args, options)
    return result if force else result.assert_ok()
