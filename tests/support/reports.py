"""These functions read ptosim's JSON, SARIF and JUnit reports back, with parsers that are not ptosim's."""

import json
import os
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

SCHEMA = os.environ.get("PTOSIM_SARIF_SCHEMA")
needs_schema = pytest.mark.skipif(not SCHEMA, reason="PTOSIM_SARIF_SCHEMA does not name the schema of SARIF 2.1.0")


def sarif_run(path):
    log = json.loads(path.read_text())
    assert log["version"] == "2.1.0"
    if SCHEMA:
        import jsonschema

        jsonschema.validate(log, json.loads(Path(SCHEMA).read_text()), format_checker=jsonschema.FormatChecker())
    (run,) = log["runs"]
    return run


def place(location):
    physical = location["physicalLocation"]
    return unquote(physical["artifactLocation"]["uri"]), physical.get("region", {}).get("startLine")


def junit_suite(path):
    (suite,) = ElementTree.parse(path).getroot()
    counted = [len(suite.findall(what)) for what in ("testcase", "*/failure", "*/error")]
    assert counted == [int(suite.get(name)) for name in ("tests", "failures", "errors")]
    return suite


def messages(report, kind=None):
    return [finding["message"] for finding in report["findings"] if kind in (None, finding["kind"])]


def kinds(report, key="findings"):
    return [finding["kind"] for finding in report.get(key, [])]
