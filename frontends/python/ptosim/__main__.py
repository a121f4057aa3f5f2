"""The command line, which the package carries with it."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).parent / "bin" / "ptosim", ["ptosim", *sys.argv[1:]])


if __name__ == "__main__":
    main()
