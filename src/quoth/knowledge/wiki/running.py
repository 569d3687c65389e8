"""What a file says about running its project: where programs start, and the commands that build and test it."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename
from typing import Literal, NamedTuple

from quoth.knowledge.wiki.markup import one_line
from quoth.lib.index.results import NamedBlock

MAX_FOUND = 20
MAX_LINES = 3000


class Start(NamedTuple):
    """Where a program starts. An installed command has a name, and its `target` is a module's function or a file."""

    kind: Literal["command", "container", "main", "script"]
    name: str
    target: str
    line: int


class Command(NamedTuple):
    # In the order in which they are trusted: a document says it, a task runs it, a manifest implies it, or CI does it.
    rank: int
    text: str
    line: int


WRITTEN, TASK, IMPLIED, AUTOMATED = range(4)

_TASKS = r"(all|build|install|tests?|check|lint|fmt|format|typecheck|run|start|dev|serve|docs?)"
# By file name: what runs its tasks, the line that opens their list if it has one, and a task's line.
_TASK_FILES = {
    "makefile": ("make", "", rf"{_TASKS} *:(?!=)"),
    "gnumakefile": ("make", "", rf"{_TASKS} *:(?!=)"),
    "justfile": ("just", "", rf"@?{_TASKS}(?: [^:]*)?:(?!=)"),
    "package.json": ("npm run", '"scripts"', rf'\s*"{_TASKS}" *:'),
    "composer.json": ("composer", '"scripts"', rf'\s*"{_TASKS}" *:'),
}
# By file name: a line, and the commands that its tools' conventions give a project which has that line.
_IMPLIED = {
    "pyproject.toml": (
        (r"\[build-system\]", "pip install -e ."),
        (r"\[tool\.pytest", "pytest"),
        (r"\[tool\.tox", "tox"),
    ),
    "setup.py": ((r"(?:setuptools\.)?setup\(", "pip install -e ."),),
    "setup.cfg": ((r"\[tool:pytest\]", "pytest"),),
    "pytest.ini": ((r"\[pytest\]", "pytest"),),
    "tox.ini": ((r"\[tox\]", "tox"),),
    "noxfile.py": ((r"@nox\.session", "nox"),),
    "go.mod": ((r"module ", "go build ./..."), (r"module ", "go test ./...")),
    "cargo.toml": (
        (r"\[(?:package|workspace)\]", "cargo build"),
        (r"\[(?:package|workspace)\]", "cargo test"),
    ),
    "pom.xml": ((r"\s*<project\b", "mvn package"), (r"\s*<project\b", "mvn test")),
    "build.gradle": ((r"plugins\b|apply plugin", "gradle build"), (r"plugins\b|apply plugin", "gradle test")),
    "build.gradle.kts": ((r"plugins\b", "gradle build"), (r"plugins\b", "gradle test")),
    "cmakelists.txt": (
        (r"(?i:project) ?\(", "cmake -B build && cmake --build build"),
        (r"\s*(?:enable_testing\(|include\(CTest)", "ctest --test-dir build"),
    ),
    "meson.build": ((r"project\(", "meson setup build && meson compile -C build"),),
    "gemfile": ((r"source ", "bundle install"),),
    "rakefile": ((r"\s*(?:Rake::TestTask|task :test\b)", "bundle exec rake test"),),
    "phpunit.xml": ((r"<phpunit\b", "vendor/bin/phpunit"),),
    "phpunit.xml.dist": ((r"<phpunit\b", "vendor/bin/phpunit"),),
}
# Commands that work on a checkout. One that installs a published package, such as `npm install axios`, is for its users.
_BUILDS_OR_TESTS = re.compile(
    r"(?:(?:uv|poetry|pdm|hatch) run (?:--?[\w-]+ (?:dev )?)*|python3? -m |bundle exec |npx )?"
    r"(?:(?:pytest|tox|nox|unittest|rspec|ctest|cmake)(?:$| -| \S*[/.])"
    r"|(?:rake|mvn|bazel|\./(?:gradlew|mvnw|configure))(?: |$)"
    r"|(?:make|just)(?: [\w=-]+){0,2}$|(?:go|cargo|dotnet|swift|mix) (?:build|test|nextest)\b"
    r"|(?:npm|pnpm|yarn|bun|composer|bundle|poetry) (?:ci$|install$|(?:run )?(?:build|test|lint|dev|start)\b)"
    r"|pip3? install (?:-e|--editable|-r) |uv sync\b|docker(?: compose|-compose)? (?:build|up)\b"
    r"|(?:python3? |\./)?(?:[\w.-]+/)*(?:run_?tests\.\w+|manage\.py test)\b|(?:\./)?scripts?/(?:build|test|check)\b)"
)
_FOR_DEVELOPERS = re.compile(
    r"(?:readme|contributing|hacking|develop(?:ment|ing)|build(?:ing)?|install)(?:\.|$)"
)
_SCRIPTS_TABLE = re.compile(
    r"\[(?:project\.(?:gui-)?scripts|tool\.poetry\.scripts)\]|scripts\.|.*\bconsole_scripts\b"
)
_SCRIPT = re.compile(r"""([\w][\w.-]*)["']? *= *["']?([\w.]+:[\w.]+)""")
_BIN = re.compile(r'"bin" *: *(?:"([^"]+)"|\{([^{}]*)\})')
_JSON_PAIR = re.compile(r'"([^"]+)" *: *"([^"]+)"')
_CONTAINER = re.compile(r"(?:CMD|ENTRYPOINT|web:|worker:) +(.+)")
_INLINE_CODE = re.compile(r"`([^`]{3,120})`")


def starts_in(path: str, lines: Sequence[str], scopes: Sequence[NamedBlock]) -> list[Start]:
    name = basename(path).lower()
    found: list[Start] = []
    if name in ("pyproject.toml", "setup.cfg", "setup.py"):
        found = list(_python_commands(lines))
    elif name == "package.json":
        found = _node_commands("\n".join(lines[:MAX_LINES]))
    elif name in ("dockerfile", "containerfile", "procfile"):
        matches = ((number, _CONTAINER.match(line)) for number, line in enumerate(lines, 1))
        found = [
            Start("container", "", one_line(match[1], 120), number) for number, match in matches if match
        ]
    elif name in ("__main__.py", "config.ru") or (lines and lines[0].startswith("#!") and _is_in_bin(path)):
        found = [Start("main", "", "", 1)]
    elif name.endswith(".py"):
        guards = (number for number, line in enumerate(lines, 1) if line.startswith("if __name__ =="))
        found = [Start("script", "", "", number) for number in guards][:1]
    elif name != "build.rs":
        mains = (s for s in scopes if s.name in ("main", "Main") and s.kind in ("function", "method"))
        found = [Start("main", scope.name, "", scope.name_line) for scope in mains][:1]
    return found[:MAX_FOUND]


def commands_in(path: str, lines: Sequence[str]) -> list[Command]:
    name, lines = basename(path).lower(), lines[:MAX_LINES]
    found = list(_tasks(name, lines)) if name in _TASK_FILES else []
    for pattern, text in _IMPLIED.get(name, ()):
        numbers = (number for number, line in enumerate(lines, 1) if re.match(pattern, line))
        found += [Command(IMPLIED, text, number) for number in numbers][:1]
    if _FOR_DEVELOPERS.match(name):
        found += _written(lines)
    elif path.startswith(".github/workflows/") or name == ".gitlab-ci.yml":
        steps = (re.sub(r"^(?:- )?(?:run: )?", "", line.strip()) for line in lines)
        found += [Command(AUTOMATED, step, n) for n, step in enumerate(steps, 1) if _is_a_command(step)]
    return found[:MAX_FOUND]


def _is_in_bin(path: str) -> bool:
    return path.split("/")[-2:-1] in (["bin"], ["exe"])


def _python_commands(lines: Sequence[str]) -> Iterator[Start]:
    is_listed = False
    for number, line in enumerate(lines[:MAX_LINES], 1):
        opens = _SCRIPTS_TABLE.match(line[:300])
        script = _SCRIPT.search(line[:300], opens.end() if opens else 0) if opens or is_listed else None
        if script:
            yield Start("command", script[1], script[2], number)
        is_listed = bool(opens or script or (is_listed and line.strip()[:1] in ("", "#")))


def _node_commands(text: str) -> list[Start]:
    if (listed := _BIN.search(text)) is None:
        return []
    own_name = next((value for key, value in _JSON_PAIR.findall(text[:2000]) if key == "name"), "")
    pairs = [(basename(own_name), listed[1])] if listed[1] else _JSON_PAIR.findall(listed[2])
    return [Start("command", name, target, text.count("\n", 0, listed.start()) + 1) for name, target in pairs]


def _tasks(name: str, lines: Sequence[str]) -> Iterator[Command]:
    runner, opening, pattern = _TASK_FILES[name]
    is_listed = not opening
    for number, line in enumerate(lines, 1):
        if opening and (opening in line or line.strip().startswith("}")):
            is_listed = opening in line
        elif is_listed and (task := re.match(pattern, line)):
            yield Command(TASK, f"{runner} {task[1]}", number)


def _written(lines: Sequence[str]) -> Iterator[Command]:
    """The commands in a document's blocks of code, and those with arguments in its running text."""
    is_fenced = False
    for number, raw in enumerate(lines, 1):
        is_fenced ^= raw.lstrip().startswith("```")
        line = raw[:300].strip()
        is_code = is_fenced or line.startswith("$ ") or raw.startswith(("    ", "\t"))
        spans = [span for span in _INLINE_CODE.findall(line) if " " in span]
        for text in [line.removeprefix("$ ").partition(" #")[0].strip()] if is_code else spans:
            if _is_a_command(text):
                yield Command(WRITTEN, text, number)


def _is_a_command(text: str) -> bool:
    """One that can be typed as it stands: it has no placeholder, and does not go on in the next line."""
    return (
        len(text) <= 100 and not re.search(r"[$<{|\\]|: ", text) and _BUILDS_OR_TESTS.match(text) is not None
    )
