"""These functions write variants of the example kernels, chips and cases, and find lines in a kernel's text."""

import json
import re


def edited(shell, name, *changes, source="double_buffer.pto"):
    """Saves a copy of the source in which each change, a pair of texts, has replaced the first by the second."""
    text = (shell / source).read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (shell / name).write_text(text)
    return text


def serialised(shell, name="serial.pto"):
    """Saves double_buffer.pto with a barrier on all pipes after every op, instead of its flags."""
    text = re.sub(r".*(_flag|pto\.barrier).*", "", (shell / "double_buffer.pto").read_text())
    (shell / name).write_text(re.sub(r"( ins\(.*)", r"\1  pto.barrier <PIPE_ALL>", text))


def lengthened(shell, name, parts):
    """Saves double_buffer.pto with that many parts of 18 instructions each. All parts are the same rows."""
    row = ("%row = arith.muli %i, %part_rows", "%row = arith.muli %c0, %part_rows")
    ordered = ("      pto.tstore", "      pto.barrier <PIPE_MTE3>\n      pto.tstore")
    edited(shell, name, ("%parts = arith.constant 16", f"%parts = arith.constant {parts}"), row, ordered)


def chip(shell, path="mine.json", **members):
    (shell / path).write_text(json.dumps({"schema": 1, "name": "mine", "base": "910C", **members}, indent=1))


def write_case(shell, name, kernel, **members):
    shell.save(name, json.dumps({"schema": 1, "kernel": kernel, **members}))


def lines_with(text, words):
    """Returns the numbers of the lines that hold the words, counted from 1."""
    return [number for number, line in enumerate(text.splitlines(), 1) if words in line]


def line_of(text, words):
    return lines_with(text, words)[0]


def line_of_op(text, op):
    return line_of(text, f"pto.{op} ")
