"""Precision and recall of references, against a compiler or a language server.

    python benchmarks/references.py FOLDER... [--uses COMMAND] [--names 50] [--seed 1] [--show]

For Go and TypeScript, COMMAND is a program from benchmarks/compilers, which is run in each folder. Without it
the folders are Python, and `jedi` must be importable. Names are drawn evenly from the folders: functions, methods
and types outside tests, to which either side finds a reference. A reference is a line.
"""

import argparse
import ast
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

import quoth
from quoth.lib.index.roles import Role, role_of
from quoth.service import searching
from quoth.service.trees import indexed_trees


class Compiler:
    def __init__(self, folder, command):
        said = json.loads(
            subprocess.run(command, shell=True, cwd=folder, capture_output=True, check=True).stdout
        )
        self.files, self.uses = set(said["files"]), said["uses"]
        self.definitions = sorted(set(map(tuple, said["definitions"])))

    def lines(self, definition):
        """The lines that refer to it, those that the judge cannot resolve, and calls that may dispatch to it."""
        right = {tuple(use[:2]) for use, meant, _ in self.uses if list(definition) in meant}
        unknown = {tuple(use[:2]) for use, meant, _ in self.uses if use[2] == definition[2] and not meant}
        virtual = {tuple(use[:2]) for use, _, reached in self.uses if list(definition) in reached}
        return right, unknown - right, virtual - right - unknown


class Jedi:
    def __init__(self, folder):
        import jedi

        self.jedi, self.folder = jedi, folder
        # The folder comes first, or an installed copy of the same package would be taken for it.
        self.project = jedi.Project(folder, sys_path=[str(folder / "src"), str(folder), *sys.path])
        self.files, self.definitions = {}, []
        for file in sorted(folder.rglob("*.py")):
            path, text = str(file.relative_to(folder)), file.read_text(errors="replace")
            try:
                nodes = ast.walk(ast.parse(text))
            except (SyntaxError, ValueError):
                continue
            self.files[path] = text
            named = (
                node
                for node in nodes
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            )
            self.definitions += [
                (path, node.lineno, node.name) for node in named if not node.name.startswith("__")
            ]

    def lines(self, definition):
        home, line, name = definition
        right, unknown = set(), set()
        at_home = self.jedi.Script(self.files[home], path=self.folder / home, project=self.project)
        column = re.search(rf"\b{name}\b", self.files[home].split("\n")[line - 1]).start()
        # By its full name, so that overloads, and a property's getter and setter, are one.
        wanted = at_home.goto(line, column)[0].full_name
        for path, text in self.files.items():
            if name not in text:
                continue
            script = self.jedi.Script(text, path=self.folder / path, project=self.project)
            spellings = {name, *re.findall(rf"\b{name} as (\w+)", text)}
            for leaf in (
                leaf for each in spellings for leaf in script._module_node.get_used_names().get(each, ())
            ):
                if leaf.parent.type in ("funcdef", "classdef") and leaf.parent.name is leaf:
                    continue
                meant = script.goto(*leaf.start_pos, follow_imports=True)
                at = [each for each in meant if each.module_path == self.folder / home and each.name == name]
                if any(each.line == line or (wanted and each.full_name == wanted) for each in at):
                    right.add((path, leaf.line))
                elif not meant:
                    unknown.add((path, leaf.line))
        return right, unknown - right, set()


def references_to(q, definition):
    path, line, name = definition
    trees = indexed_trees(q.app, q.actor, "read", None)
    navigation = searching.navigate(q.app, q.actor, trees)
    named = [
        each for each in navigation.definitions(name) if (each.path, each.block.name_line) == (path, line)
    ]
    asked = f"{path}:{named[0].qualified_name if named else name}"
    return asked, navigation.references(asked, limit=10**6).page


def measure(folder, judge, names, seed, show):
    definitions = [
        each for each in judge.definitions if each[0] in judge.files and role_of(each[0]) == Role.SOURCE
    ]
    random.Random(seed).shuffle(definitions)
    with tempfile.TemporaryDirectory() as home, quoth.open(home) as q:
        q.add(folder, embed=False)
        for definition in definitions:
            right, unknown, virtual = judge.lines(definition)
            asked, found = references_to(q, definition)
            found = {(each.path, each.line): each for each in found if each.path in judge.files}
            if not (right or found):
                continue
            sure = {place for place, each in found.items() if not each.by_name}
            yield Counter(
                right=len(right),
                found=len(found),
                both=len(right & found.keys()),
                unknown=len(unknown & found.keys()),
                virtual=len(virtual & found.keys()),
                sure=len(sure),
                sure_and_right=len(sure & right),
            )
            for label, places in (
                ("missed", right - found.keys()),
                ("extra", found.keys() - right - virtual - unknown),
            ):
                for path, line in sorted(places)[: 3 if show else 0]:
                    text = (folder / path).read_text().split("\n")[line - 1].strip()[:100]
                    notes = " sure" * ((path, line) in sure)
                    print(f"{asked}: {label} {len(places)}{notes}: {path}:{line}: {text}")
            if not (names := names - 1):
                return


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--uses")
    parser.add_argument("--names", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print some of the lines that differ")
    options = parser.parse_args()
    rows = []
    for folder in options.folders:
        judge = Compiler(folder, options.uses) if options.uses else Jedi(folder)
        rows += measure(folder, judge, options.names // len(options.folders), options.seed, options.show)
    total = sum(rows, Counter())
    print(f"{len(rows)} names; {total['right']} references by the judge, {total['found']} by Quoth")
    for label, whole in ("precision", "found"), ("recall", "right"):
        by_name = mean(row["both"] / row[whole] for row in rows if row[whole])
        print(f"{label}: {total['both'] / total[whole]:.1%} of lines, {by_name:.1%} as a mean over names")
    judged = total["found"] - total["unknown"] - total["virtual"]
    print(
        f"precision {total['both'] / judged:.1%} without {total['unknown']} lines that the judge cannot resolve"
        f" and {total['virtual']} calls through a base or an interface"
    )
    sure = total["sure_and_right"]
    print(
        f"without matches by name: precision {sure / total['sure']:.1%}, recall {sure / total['right']:.1%}"
    )


if __name__ == "__main__":
    main()
