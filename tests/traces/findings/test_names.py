"""These tests check that the names of a user's files and kernels stay plain text in every report and command."""

import json
import os
import re
from html.parser import HTMLParser

import pytest

from support.reports import junit_suite, place, sarif_run

pytestmark = pytest.mark.usefixtures("examples")

NAMES = [
    "<script>alert(1)<\\script> & <!-- ]]>",
    "it's \"quoted\", with  spaces",
    "$(touch owned) `touch owned`; touch owned $HOME",
    "-o owned",
    "@options",
    "100% {0} [x](y) #1?a:b 内核",
]


def check(shell, *arguments, status=1):
    files = "--json --sarif r.sarif --junit r.xml --report r.html --trace t.json".split()
    done = shell.run("run", *files, *arguments, status=status)
    assert not list(shell.folder.rglob("owned*"))
    return json.loads(done.stdout)["kernels"][0]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, attributes))

    def handle_data(self, text):
        self.texts.append(text)


def strings_in(value):
    if isinstance(value, (dict, list)):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return {text for part in parts for text in strings_in(part)}
    return {value} if isinstance(value, str) else set()


def assert_the_page_has_only_its_own_markup(shell, name):
    page = Page((shell / "r.html").read_text())
    shell.text("run double_buffer_broken.pto --report plain.html", 1)
    assert page.tags == Page((shell / "plain.html").read_text()).tags
    (data,) = [json.loads(text) for text in page.texts if text.lstrip().startswith("{")]
    assert any(name in text for text in strings_in(data))


@pytest.mark.parametrize("source", ["double_buffer_broken.pto", "double_buffer.cpp"])
@pytest.mark.parametrize("name", NAMES)
def test_the_name_of_a_file(shell, name, source):
    name += os.path.splitext(source)[1]
    (shell / "options.cpp").write_text("-o owned")
    (shell / name).write_text((shell / source).read_text())
    kernel = check(shell, "-DBROKEN", "--", name)
    assert kernel["file"] == name and os.path.normpath(kernel["findings"][0]["locations"][0]["file"]) == name
    assert place(sarif_run(shell / "r.sarif")["results"][0]["locations"][0])[0] == name
    (case,) = junit_suite(shell / "r.xml")
    assert case.get("name") == name and name in case.find("failure").text
    assert any(name in text for text in strings_in(json.loads((shell / "t.json").read_text())))
    assert_the_page_has_only_its_own_markup(shell, name)


@pytest.mark.parametrize("name", [*NAMES, "</script><script>alert(1)</script>"])
def test_the_name_of_a_kernel(shell, name):
    literal = "".join(f"\\{byte:02X}" for byte in name.encode())
    (shell / "k.pto").write_text((shell / "double_buffer_broken.pto").read_text().replace("@silu", f'@"{literal}"'))
    assert check(shell, "k.pto", f"--entry={name}")["entry"] == [name]
    assert sarif_run(shell / "r.sarif")["results"][0]["properties"]["entry"] == [name]
    assert_the_page_has_only_its_own_markup(shell, name)
    check(shell, "k.pto", "--entry=other", status=2)
    assert junit_suite(shell / "r.xml").find("*/error").get("message").endswith(name)
    message = sarif_run(shell / "r.sarif")["results"][0]["message"]["text"]
    assert not re.search(r"\]\(|(?<!\{)\{0\}", message)


@pytest.mark.parametrize("name", NAMES)
def test_the_compiler_gets_each_name_as_one_word(shell, name):
    spy = '#!/bin/bash\nprintf "%s\\0" "$@" >> words\nexec c++ "$@"\n'
    shell.env["PTOSIM_CXX"] = shell.save_script("spy", spy)
    (shell / name).mkdir()
    (shell / name / "own.h").write_text("#define VALUE 7")
    (shell / name / "k.cpp").write_text("#include <own.h>\n__global__ AICORE void k(__gm__ int* x) { *x = VALUE; }")
    case = {"schema": 1, "kernel": f"{name}/k.cpp", "include_dirs": [name], "defines": [f"UNUSED={name}"]}
    (shell / "case.json").write_text(json.dumps(case))
    check(shell, "case.json", "--out", "out", status=0)
    assert list(shell.read("out/v1.bin", "i32")) == [7]
    words = (shell / "words").read_text().split("\0")
    assert {f"-I{name}", f"-DUNUSED={name}"} <= set(words) and f"{name}/k.cpp" in map(os.path.normpath, words)


def test_bytes_that_are_no_text_leave_every_report_well_formed(shell):
    name = os.fsdecode(b"a\x01\x1b\n\xff\xef\xbf\xbe.pto")
    (shell / name).write_text((shell / "double_buffer_broken.pto").read_text())
    assert check(shell, name)["file"] == "a\x01\x1b\n\ufffd\ufffe.pto"
    assert junit_suite(shell / "r.xml")[0].get("name") == "a\ufffd\ufffd\n\ufffd\ufffd.pto"
    assert sarif_run(shell / "r.sarif")["results"]
