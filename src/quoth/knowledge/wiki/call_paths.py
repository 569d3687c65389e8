"""A source's main call paths: the functions that set most code going, each with the weightiest calls below it."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from quoth.knowledge.wiki.code import is_unexported
from quoth.lib.index.results import Call, Definition

MAX_PATHS = 3
MAX_TRIES = 20
MAX_STEPS = 14
MAX_DEPTH = 5
LEAST_STEPS = 3
# A call that leads to fewer lines than this, as of a getter, is not worth a step.
LEAST_LINES = 12
# A call one level further down must lead to this many times as much code to be shown instead.
DEEPER = 2
# How many functions are counted below one, so that the work stays in proportion to their number.
MAX_REACHED = 300

Calls = Mapping[Definition, Sequence[Call]]


class Step(NamedTuple):
    function: Definition
    depth: int
    # Where it is called. None for the first of a path.
    caller: Definition | None
    line: int


def main_paths(calls: Calls, entries: Collection[Definition]) -> list[list[Step]]:
    """Those from the programs' `entries` first. No function is followed twice."""
    reached = {function: _reached(calls, function) for function in calls}
    called = {call.callee for some in calls.values() for call in some}
    named = {(each.path, each.block.name) for each in calls}
    inner = {each for each in calls if any((each.path, owner) in named for owner in each.owners)}
    roots = [
        each
        for each in calls
        if each in entries or not (each in called or each in inner or _is_private(each))
    ]
    paths: list[list[Step]] = []
    covered: set[Definition] = set()
    shown: set[Definition] = set()
    for _ in range(MAX_TRIES):
        if len(paths) == MAX_PATHS or not (
            roots := [each for each in roots if len(reached[each] - covered) >= LEAST_STEPS]
        ):
            break
        # One program is put first. After that, what sets most code going that no path has reached.
        root = max(roots, key=lambda each: (each in entries and not paths, _lines(reached[each] - covered)))
        roots.remove(root)
        path = _path_from(root, calls, reached, shown)
        if len(path) >= LEAST_STEPS:
            paths.append(path)
            covered |= reached[root]
            shown.update(step.function for step in path)
    return paths


def _is_private(function: Definition) -> bool:
    """By its name. Python's `__call__` is how an object is run."""
    name = function.block.name
    is_hidden = name.startswith(("_", "#")) and name != "__call__"
    return is_hidden or is_unexported(function.path, name)


def _lines(functions: Iterable[Definition]) -> int:
    return sum(each.block.end_line - each.block.start_line + 1 for each in functions)


def _reached(calls: Calls, start: Definition) -> set[Definition]:
    found, waiting = {start}, [start]
    for function in waiting:
        new = [call.callee for call in calls[function] if call.callee not in found]
        if len(found) < MAX_REACHED:
            found.update(new)
            waiting += new
    return found


def _path_from(
    root: Definition,
    calls: Calls,
    reached: Mapping[Definition, set[Definition]],
    shown: Collection[Definition],
) -> list[Step]:
    """The calls that lead to most lines of code, nested under their callers in the order in which they are written."""
    chosen: dict[Definition, Step] = {}
    order = count()
    waiting = [(0.0, next(order), Step(root, 0, None, root.block.name_line))]
    while waiting and len(chosen) < MAX_STEPS:
        step = heapq.heappop(waiting)[2]
        if step.function in chosen:
            continue
        chosen[step.function] = step
        if step.depth == MAX_DEPTH or step.function in shown:
            continue
        # Code that several of its calls lead to, such as helpers, counts for none of them.
        ways = Counter(each for call in calls[step.function] for each in reached[call.callee])
        for callee, line in calls[step.function]:
            size = _lines(each for each in reached[callee] if ways[each] == 1 or each == callee)
            if _lines(reached[callee]) >= LEAST_LINES:
                below = Step(callee, step.depth + 1, step.function, line)
                heapq.heappush(waiting, (-size / DEEPER**step.depth, next(order), below))

    def nested(step: Step) -> Iterator[Step]:
        yield step
        below = (each for each in chosen.values() if each.caller == step.function)
        for each in sorted(below, key=lambda each: each.line):
            yield from nested(each)

    return list(nested(chosen[root]))
