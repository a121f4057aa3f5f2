"""Builds and loads the C++ side of the device. It must match the user's PyTorch, so it is built at its first use."""

import ctypes
import fcntl
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

PACKAGE = Path(__file__).absolute().parent
TOOLKIT = PACKAGE.parents[1]
TORCH = Path(torch.__file__).parent
OLDEST_TORCH = (2, 5)

runtime = ctypes.CDLL(str(TOOLKIT / "lib64/libptosim_host.so"))
runtime.aclrtGetSocName.restype = ctypes.c_char_p


def compiler_flags() -> list[str]:
    abi = int(torch.compiled_with_cxx11_abi())
    # In a wheel as in conda's package, the headers lie beside the folder that really holds the libraries.
    headers = (TORCH / "lib/libc10.so").resolve().parents[1] / "include"
    flags = ["-std=c++20", "-O1", "-fPIC", f"-D_GLIBCXX_USE_CXX11_ABI={abi}", "-isystem", str(headers)]
    return [*flags, "-I", str(TOOLKIT / "include"), "-I", str(PACKAGE / "include")]


def build(library: Path, sources: list[Path]) -> None:
    print(f"ptosim: building the npu device for PyTorch {torch.__version__}, once", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        # One unit reads PyTorch's headers once, and they take most of the time.
        unit, draft = Path(scratch, "device.cpp"), Path(scratch, library.name)
        unit.write_text("".join(f'#include "{source.name}"\n' for source in sources if source.suffix == ".cpp"))
        command = [os.environ.get("PTOSIM_CXX") or "c++", *compiler_flags(), "-I", str(PACKAGE / "csrc"), "-shared"]
        command += [str(unit), "-L", str(TORCH / "lib"), "-lc10", "-ltorch_cpu", "-L", str(TOOLKIT / "lib64")]
        done = subprocess.run([*command, "-lptosim_host", "-o", str(draft)], capture_output=True, errors="replace")
        if done.returncode != 0:
            raise ImportError(f"ptosim cannot build its npu device for PyTorch {torch.__version__}:\n{done.stderr}")
        draft.replace(library)


def load() -> None:
    """Loads the library, which registers the device with PyTorch."""
    if torch.__version__ < OLDEST_TORCH:
        raise ImportError(f"ptosim's npu device needs PyTorch 2.5 or later, and this is {torch.__version__}")
    sources = sorted((PACKAGE / "csrc").glob("*.?pp"))
    digest = hashlib.sha256(repr([torch.__version__, torch.version.git_version, compiler_flags()]).encode())
    headers = [*sorted((PACKAGE / "include/torch_npu").rglob("*.h")), TOOLKIT / "include/ptosim/framework.h"]
    for file in [*sources, *headers]:
        digest.update(file.read_bytes())
    library = TOOLKIT / f"npu-{digest.hexdigest()[:32]}.so"
    with open(library.with_suffix(".lock"), "w") as lock:
        # Parallel workers wait for the one that builds it.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            build(library, sources)
    ctypes.CDLL(str(library))
    # The vendor's libtorch_npu.so brings this library in, so extensions use it without linking it.
    ctypes.CDLL(str(TORCH / "lib/libtorch_python.so"), os.RTLD_GLOBAL)
