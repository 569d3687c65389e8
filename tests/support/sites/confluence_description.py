"""Confluence Cloud's API as confluence.js describes it, from npm, and a check of exchanges against that.

Running this module fetches it. It is kept in the tests' cache folder.
"""

import json
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import jsonschema_rs
import pytest
from filelock import FileLock

from tests.support.embedder import CACHE

VERSION = "3.2.0"


def fetched():
    path = CACHE / f"confluence-js-{VERSION}.json"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(dir=CACHE) as folder:
        if not path.exists():
            if not (npm := shutil.which("npm")):
                pytest.skip("Confluence's description is fetched with npm.")
            install = [npm, "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix", folder]
            subprocess.run([*install, f"confluence.js@{VERSION}", "zod@4.6.7"], check=True)
            script = shutil.copy(Path(__file__).with_suffix(".mjs"), folder)
            # This makes its schemas refuse fields and values that are not documented.
            strict = os.environ | {"AUDIT_SCHEMAS": "true"}
            with Path(folder, "whole").open("wb") as whole:
                subprocess.run(["node", script], cwd=folder, env=strict, stdout=whole, check=True)
            Path(folder, "whole").replace(path)
    return path


@cache
def _operations():
    return json.loads(fetched().read_bytes())


@cache
def _validator(name):
    return jsonschema_rs.validator_for(_operations()[name]["reply"])


def faults(request, template, reply):
    """How an exchange departs from the description."""
    name = f"{request.method} /wiki{template}"
    if (operation := _operations().get(name)) is None:
        return [f"{name} is not described"]
    found = [
        f"{error.instance_path}: {error.message[-200:]}" for error in _validator(name).iter_errors(reply)
    ]
    for key, text in request.query.items():
        if key not in operation["query"]:
            found.append(f"{key} is not described")
            continue
        schema = operation["parameters"]["properties"][operation["query"][key].strip("{}")]
        value = {"number": int, "array": lambda text: text.split(",")}.get(schema.get("type"), str)(text)
        if not jsonschema_rs.is_valid(schema, value):
            found.append(f"{key} cannot be {text}")
    return [f"{name}: {fault}" for fault in found]


if __name__ == "__main__":
    fetched()
