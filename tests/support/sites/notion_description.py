"""The types of Notion's own client, from npm, as JSON Schema, and a check of exchanges against them.

Notion's OpenAPI file leaves most replies undescribed. Running this module fetches the types into the tests' cache.
"""

import json
import subprocess
from functools import cache

import jsonschema_rs

from tests.support.descriptions import cached, npm_install

VERSION = "5.26.0"
_OPERATIONS = ("Search", "QueryDataSource", "GetPage", "GetDatabase", "GetBlock", "GetPageMarkdown")


def fetched():
    return cached(f"notion-types-{VERSION}.json", _fetch)


def _fetch(folder):
    npm_install(folder, f"@notionhq/client@{VERSION}", "ts-json-schema-generator@2.10.0")
    names = [name + part for name in _OPERATIONS for part in ("Parameters", "Response")]
    (folder / "all.ts").write_text(
        'import type * as Api from "@notionhq/client/build/src/api-endpoints";\n'
        f"export type All = {{ {', '.join(f'{name}: Api.{name}' for name in names)} }};"
    )
    generate = ["node", "node_modules/.bin/ts-json-schema-generator", "--no-type-check"]
    subprocess.run([*generate, "-p", "all.ts", "-t", "All", "-o", "all.json"], cwd=folder, check=True)
    return (folder / "all.json").read_bytes()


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
