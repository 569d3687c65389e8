"""Google's Discovery documents for Drive and the directory, from PyPI, and a check of exchanges against them.

Running this module fetches them. They are kept in the tests' cache folder.
"""

import json
import re
import subprocess
import sys
import zipfile
from functools import cache

from tests.support.descriptions import cached

VERSION = "2.204.1"
_TYPES = {"string": str, "boolean": bool, "integer": int, "object": dict, "array": list}


def fetched():
    return cached(f"google-discovery-{VERSION}.json", _fetch)


def _fetch(folder):
    download = ["pip", "download", "--quiet", "--no-deps", f"google-api-python-client=={VERSION}"]
    subprocess.run([sys.executable, "-m", *download], cwd=folder, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        documents = [
            json.loads(wheel.read(f"googleapiclient/discovery_cache/documents/{name}.json"))
            for name in ("drive.v3", "admin.directory_v1")
        ]
    return json.dumps(documents).encode()


class Method:
    def __init__(self, document, method):
        self.scopes = method["scopes"]
        self._schemas = document["schemas"]
        self._parameters = document["parameters"] | method.get("parameters", {})
        self._response = method.get("response")

    def request_faults(self, query):
        needed = [name for name, each in self._parameters.items() if each.get("required")]
        faults = [f"{name} is required" for name in needed if self._parameters[name]["location"] == "query"
                  and name not in query]  # fmt: skip
        for name, text in query.items():
            parameter = self._parameters.get(name)
            if parameter is None or parameter.get("deprecated") or not _fits(parameter, text):
                faults.append(f"{name} cannot be {text}")
        if "fields" in query:
            faults += self._mask_faults(mask_of(query["fields"]), self._response)
        return faults

    def reply_faults(self, value, schema=None, path=""):
        schema = self._resolved(schema or self._response)
        if not isinstance(value, _TYPES[schema["type"]]):
            return [f"{path} is not of the type {schema['type']}"]
        if isinstance(value, list):
            return [fault for each in value for fault in self.reply_faults(each, schema["items"], path)]
        faults = []
        for name, inner in value.items() if isinstance(value, dict) else ():
            described = schema.get("properties", {}).get(name) or schema.get("additionalProperties")
            faults += (
                self.reply_faults(inner, described, f"{path}/{name}") if described else [f"{path}/{name}?"]
            )
        return faults

    def _mask_faults(self, mask, schema):
        schema = self._resolved(schema)
        properties = self._resolved(schema.get("items", schema)).get("properties", {})
        faults = [f"there is no field {name}" for name in mask if name not in properties]
        for name in mask.keys() & properties.keys():
            faults += self._mask_faults(mask[name], properties[name])
        return faults

    def _resolved(self, schema):
        return self._schemas[schema["$ref"]] if "$ref" in schema else schema


def _fits(parameter, text):
    if parameter["type"] == "integer":
        return int(parameter.get("minimum", 1)) <= int(text) <= int(parameter.get("maximum", text))
    return text in parameter.get("enum", ("true", "false") if parameter["type"] == "boolean" else [text])


def mask_of(fields):
    """ "a,b(c)" as {"a": {}, "b": {"c": {}}}."""
    nested = [{}]
    for name, mark in re.findall(r"(\w*)([(),]?)", fields):
        if name:
            nested[-1][name] = {}
        if mark == "(":
            nested.append(nested[-1][name])
        elif mark == ")":
            nested.pop()
    return nested[0]


def masked(value, mask):
    """Only the fields that were asked for, as Google gives them."""
    if isinstance(value, list):
        return [masked(each, mask) for each in value]
    return {name: masked(value[name], mask[name]) for name in value if name in mask} if mask else value


@cache
def methods():
    """By the address of each, such as www.googleapis/drive/v3/files/{fileId}."""
    return {
        f"{document['baseUrl'].removeprefix('https://').replace('.com/', '/', 1)}{method['path']}": Method(
            document, method
        )
        for document in json.loads(fetched().read_bytes())
        for resource in document["resources"].values()
        for method in resource.get("methods", {}).values()
        if method["httpMethod"] == "GET" and "scopes" in method
    }


if __name__ == "__main__":
    fetched()
