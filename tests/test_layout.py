"""The source keeps its layout: each folder includes only those before it, and none grows too large."""
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAX_FILES = 40
# The headers of kernels, and the code that is built with them, are no part of the simulator. Nor is the code that is
# built against the user's PyTorch.
FOR_KERNELS = (
    "frontends/cpp/include/", "frontends/cpp/device/", "models/calibration/kernels/", "frontends/toolkit/python/")
TOP_FOLDERS = ("isa", "sim", "models", "traces", "frontends")


def files_under(*folders):
    return sorted(path.relative_to(ROOT).as_posix() for folder in folders for path in (ROOT / folder).rglob("*")
                  if path.is_file())


def folder_of(path):
    return path.rpartition("/")[0]


SOURCES = [path for path in files_under(*TOP_FOLDERS)
           if path.endswith((".cpp", ".hpp")) and not path.startswith(FOR_KERNELS)]
INCLUDES = {path: [name for name in re.findall(r'^#include "(.+)"', (ROOT / path).read_text(), re.M)
                   if name.startswith(tuple(top + "/" for top in TOP_FOLDERS))] for path in SOURCES}
# The table in the manual is the one place that states the order.
ORDER = re.findall(r"^\| `([a-z0-9/]+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.M)


def headers_reached_from(path):
    reached, pending = set(), [path]
    while pending:
        new = set(INCLUDES[pending.pop()]) - reached
        reached |= new
        pending += new
    return reached


def test_the_manual_lists_each_folder_of_sources_once():
    assert {folder_of(path) for path in SOURCES} <= set(ORDER)
    assert len(ORDER) == len(set(ORDER))
    assert [folder for folder in ORDER if not (ROOT / folder).is_dir()] == []


def test_each_folder_includes_only_those_before_it():
    assert [f"{path} includes {header}" for path in SOURCES for header in INCLUDES[path]
            if ORDER.index(folder_of(header)) > ORDER.index(folder_of(path))] == []


@pytest.mark.parametrize("folder, out_of_reach", [
    ("models/", "sim/(?!api/|support/)"),
    ("traces/", "sim/(?!api/|support/)"),
    ("frontends/", r"sim/check/(?!repair\.hpp)"),
    ("frontends/cpp/", "frontends/ir/"),
    ("frontends/driver/(launch|explore|golden|compare|inspect|accept|timing)/", "frontends/ir/"),
])
def test_a_folder_does_not_depend_on_what_it_has_no_use_for(folder, out_of_reach):
    sources = [path for path in SOURCES if re.match(folder, path)]
    assert sources
    assert [f"{path} reaches {header}" for path in sources for header in headers_reached_from(path)
            if re.match(out_of_reach, header)] == []


def test_no_folder_has_too_many_files():
    folders = [folder_of(path) for path in files_under(*TOP_FOLDERS, "tests")]
    assert {folder for folder in folders if folders.count(folder) > MAX_FILES} == set()


def test_each_header_starts_by_saying_what_it_is():
    assert [path for path in SOURCES if path.endswith(".hpp") and not (ROOT / path).read_text().startswith("// ")] == []


def test_each_folder_of_tests_mirrors_one_of_the_source():
    own = ("tests/support", "tests/corpus", "tests/install", "tests/bench", "tests/fuzz", "tests/sim/oracle")
    folders = {folder_of(path) for path in files_under("tests")
               if re.search(r"(/test_\w+\.py|_test\.cpp)$", path) and not path.startswith(own)}
    assert [folder for folder in folders if not (ROOT / folder.removeprefix("tests").lstrip("/")).is_dir()] == []
