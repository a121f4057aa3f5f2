#!/usr/bin/env python3
"""The golden.py of any kernel in PTOAS's board harness. It needs ptosim on the PATH, or named in PTOSIM."""

import os
import sys

ptosim = os.environ.get("PTOSIM", "ptosim")
folder = os.path.dirname(os.path.abspath(__file__))
# Options of your own, such as "--arg", "v2=0.5..2", go in this list.
os.execvp(ptosim, [ptosim, "golden", "--harness", folder, "--overwrite", *sys.argv[1:]])
