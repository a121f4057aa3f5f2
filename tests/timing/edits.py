"""Kernels that differ from the examples in one way, and chips that differ from a base."""

import json
import re


def edited(shell, name, *changes, source="double_buffer.pto"):
    text = (shell / source).read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (shell / name).write_text(text)
    return text


def serialised(shell, name="serial.pto"):
    """With a barrier on all pipes after every op, instead of its flags."""
    text = re.sub(r".*(_flag|pto\.barrier).*", "", (shell / "double_buffer.pto").read_text())
    (shell / name).write_text(re.sub(r"( ins\(.*)", r"\1  pto.barrier <PIPE_ALL>", text))


def lengthened(shell, name, parts):
    """It has 18 instructions for each part, and all parts are the same rows."""
    row = ("%row = arith.muli %i, %part_rows", "%row = arith.muli %c0, %part_rows")
    ordered = ("      pto.tstore", "      pto.barrier <PIPE_MTE3>\n      pto.tstore")
    edited(shell, name, ("%parts = arith.constant 16", f"%parts = arith.constant {parts}"), row, ordered)


def chip(shell, path="mine.json", **members):
    (shell / path).write_text(json.dumps({"schema": 1, "name": "mine", "base": "910C", **members}, indent=1))


def line_of(text, words):
    return next(number for number, line in enumerate(text.splitlines(), 1) if words in line)
