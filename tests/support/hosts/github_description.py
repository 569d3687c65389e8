"""GitHub's OpenAPI description, from npm, and a check of requests and replies against it.

Running this module fetches it. It is kept in the tests' cache folder.
"""

import json
import tarfile
from functools import cache

import jsonschema_rs

from tests.support.descriptions import cached, npm

VERSION = "24.0.0"


def fetched():
    return cached(f"github-openapi-{VERSION}.json", _fetch)


def _fetch(folder):
    npm(folder, "pack", f"@octokit/openapi@{VERSION}")
    with tarfile.open(next(folder.glob("*.tgz")), "r|gz") as package:
        member = next(each for each in package if each.name == "package/generated/api.github.com.json")
        return package.extractfile(member).read()


class Description:
    def __init__(self):
        self._whole = json.loads(fetched().read_bytes())
        self._validators = {}

    def faults(self, request, template, status, reply):
        """How an exchange departs from the description."""
        operation = self._whole["paths"].get(template, {}).get(request.method.lower())
        if operation is None or str(status) not in operation["responses"]:
            return [f"{request.method} {template} with {status} is not described"]
        parameters = {
            each["name"]: each
            for each in self._plain(operation.get("parameters", []))
            if each["in"] == "query"
        }
        faults = [
            f"{name} is required"
            for name, each in parameters.items()
            if each.get("required") and name not in request.query
        ]
        for name, text in request.query.items():
            schema = parameters[name]["schema"] if name in parameters else False
            value = int(text) if schema and schema.get("type") == "integer" else text
            if not jsonschema_rs.is_valid(schema, value, validate_formats=True):
                faults.append(f"{name} cannot be {text}")
        if template not in self._validators:
            schema = self._plain(operation["responses"][str(status)])["content"]["application/json"]["schema"]
            self._validators[template] = jsonschema_rs.Draft7Validator(schema, validate_formats=True)
        faults += [
            f"{error.instance_path}: {error.message[-200:]}"
            for error in self._validators[template].iter_errors(reply)
        ]
        return [f"{template}: {fault}" for fault in faults]

    def _plain(self, node):
        """As JSON Schema: with references followed, and `nullable` spelt out."""
        if isinstance(node, list):
            return [self._plain(each) for each in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            _, section, kind, name = node["$ref"].split("/")
            return self._plain(self._whole[section][kind][name])
        plain = {key: self._plain(value) for key, value in node.items() if key not in ("example", "examples")}
        return {"anyOf": [plain, {"type": "null"}]} if node.get("nullable") is True else plain


description = cache(Description)

if __name__ == "__main__":
    fetched()
