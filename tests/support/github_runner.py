"""This module plays GitHub's runner for action.yml.

Steps that use another action are left out, so the cache is always cold.
"""

import os
import re

import yaml


def run_action(shell, folder, **given):
    """Returns the process of the last step that ran."""
    action = yaml.safe_load((folder / "action.yml").read_text())
    assert set(given) <= set(action["inputs"])
    values = {f"inputs.{name}": given.get(name, entry.get("default")) for name, entry in action["inputs"].items()}
    temporary = shell / "runner"
    temporary.mkdir(exist_ok=True)
    (temporary / "path").write_text("")
    files = {"GITHUB_OUTPUT": temporary / "output", "GITHUB_PATH": temporary / "path"}
    outer = {**shell.env, **files, "GITHUB_ACTION_PATH": folder, "RUNNER_TEMP": temporary}

    def holds(condition):
        tests = re.findall(r"(\S+) (==|!=) '(\w+)'", condition)
        return all((values.get(name) == value) == (relation == "==") for name, relation, value in tests)

    for step in action["runs"]["steps"]:
        if "run" not in step or not holds(step.get("if", "")):
            continue
        assert "${{" not in step["run"], "an expression in a script would be read as shell code"
        own = {name: values[re.fullmatch(r"\$\{\{ (\S+) }}", text)[1]] for name, text in step.get("env", {}).items()}
        own["PATH"] = os.pathsep.join([*(temporary / "path").read_text().splitlines(), outer["PATH"]])
        done = shell.start("bash", "-eo", "pipefail", "-c", step["run"], env={**outer, **own})
        if done.returncode != 0:
            break
    return done
