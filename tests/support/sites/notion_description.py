"""The types of Notion's own client, from npm, as JSON Schema, and a check of exchanges against them.

Notion's OpenAPI file leaves most replies undescribed. Running this module fetches the types into the tests' cache.
"""

import json
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import jsonschema_rs
import pytest
from filelock import FileLock

from tests.support.embedder import CACHE

VERSION = "5.26.0"
_OPERATIONS = ("Search", "QueryDataSource", "GetPage", "GetDatabase", "GetBlock", "GetPageMarkdown")


def fetched():
    path = CACHE / f"notion-types-{VERSION}.json"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(dir=CACHE) as folder:
        if not path.exists():
            if not (npm := shutil.which("npm")):
                pytest.skip("Notion's types are fetched with npm.")
            packages = [f"@notionhq/client@{VERSION}", "ts-json-schema-generator@2.10.0"]
            install = [npm, "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix", folder]
            subprocess.run([*install, *packages], check=True)
            names = [name + part for name in _OPERATIONS for part in ("Parameters", "Response")]
            Path(folder, "all.ts").write_text(
                'import type * as Api from "@notionhq/client/build/src/api-endpoints";\n'
                f"export type All = {{ {', '.join(f'{name}: Api.{name}' for name in names)} }};"
            )
            generate = ["node", "node_modules/.bin/ts-json-schema-generator", "--no-type-check"]
            subprocess.run([*generate, "-p", "all.ts", "-t", "All", "-o", "whole"], cwd=folder, check=True)
            Path(folder, "whole").replace(path)
    return path


@cache
def _validator():
    schema = json.loads(fetched().read_bytes())
    schema["definitions"]["All"]["required"] = []
    return jsonschema_rs.Draft7Validator(schema)


def faults(operation, parameters, reply):
    """How an exchange departs from the types. `parameters` are those of the path, the query and the body."""
    exchange = {f"{operation}Parameters": parameters, f"{operation}Response": reply}
    return [f"{error.instance_path}: {error.message[-300:]}" for error in _validator().iter_errors(exchange)]


if __name__ == "__main__":
    fetched()
