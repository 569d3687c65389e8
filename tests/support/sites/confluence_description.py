"""Confluence Cloud's API as confluence.js describes it, from npm, and a check of exchanges against that.

Running this module fetches it. It is kept in the tests' cache folder.
"""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import jsonschema_rs

from tests.support.descriptions import cached, npm_install

VERSION = "3.2.0"


def fetched():
    return cached(f"confluence-js-{VERSION}.json", _fetch)


def _fetch(folder):
    npm_install(folder, f"confluence.js@{VERSION}", "zod@4.6.7")
    script = shutil.copy(Path(__file__).with_suffix(".mjs"), folder)
    # This makes its schemas refuse fields and values that are not documented.
    return subprocess.check_output(["node", script], cwd=folder, env=os.environ | {"AUDIT_SCHEMAS": "true"})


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
