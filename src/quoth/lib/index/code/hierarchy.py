"""Which methods override which, and which of Go's types satisfy an interface without saying so."""

import posixpath
from collections.abc import Iterator

from quoth.lib.index.code.declarations import Declaration
from quoth.lib.index.code.meanings import MAX_STEPS, Declared, Meanings
from quoth.lib.index.code.nodes import field
from quoth.lib.index.results import Definition, File
from quoth.lib.index.symbols import Symbols


class Hierarchy:
    def __init__(self, symbols: Symbols, meanings: Meanings) -> None:
        self._symbols, self._meanings = symbols, meanings

    def overridden_by(self, method: Definition) -> set[tuple[File, int]]:
        """The places of the methods, in bases and interfaces, through which a call can reach this one."""
        name, declared = method.block.name, self._meanings.declared(method) if method.owners else None
        if declared is None:
            return set()
        parsed, scope = declared.parsed, declared.declaration.scope
        if parsed.is_class(scope) and (owner := field(scope, "name", "type")):
            bases = self._lineage(Declared(method.file, parsed, Declaration(owner, scope, scope)))
            members = (self._meanings.member(base, name) for base in bases)
            return {each.place for each in members if isinstance(each, Declared | Definition)}
        if not (parsed.language == "go" and (receiver := self._type_with(method))):
            return set()
        return {
            other.place
            for other in self._symbols.named(name)
            if other.block.kind == "method" and other.owners and not self._symbols.is_out_of_time()
            for interface in self._symbols.named_in(other.file, other.owners[-1])
            if interface.block.start_line <= other.block.name_line <= interface.block.end_line
            and self._has_all(receiver, self._methods_of(interface))
        }

    def satisfying(self, interface: Definition) -> Iterator[Definition]:
        """Go's types that have a method of each name in the interface."""
        names = self._methods_of(interface) if interface.path.endswith(".go") else []
        for method in min(map(self._symbols.named, names), key=len, default=[]):
            owner = None if self._symbols.is_out_of_time() else self._type_with(method)
            if owner and not self._methods_of(owner) and self._has_all(owner, names):
                yield owner

    def _lineage(self, owner: Declared) -> Iterator[Declared]:
        """The class's bases, theirs, and so on."""
        seen, waiting = {owner.place}, [owner]
        while waiting and len(seen) < MAX_STEPS:
            for base in self._meanings.bases(waiting.pop()):
                if isinstance(base, Declared) and base.place not in seen:
                    seen.add(base.place)
                    waiting.append(base)
                    yield base

    def _methods_of(self, interface: Definition) -> list[str]:
        """Their names, with those of the interfaces that it embeds. Empty for another kind of type."""
        declared = self._meanings.declared(interface)
        body = declared and field(declared.declaration.node, "type")
        if not (declared and body and body.type == "interface_type"):
            return []
        spans = [
            (*each.place, each.declaration.node.end_point[0] + 1)
            for each in (declared, *self._lineage(declared))
        ]
        blocks = (
            block for file, *lines in spans for block in self._symbols.outline(file).named_within(*lines)
        )
        return sorted({block.name for block in blocks if block.kind == "method"})

    def _type_with(self, method: Definition) -> Definition | None:
        named = self._symbols.named(method.owners[-1]) if method.owners else []
        package = method.target, posixpath.dirname(method.path)
        own = (
            each
            for each in named
            if not each.owners and (each.target, posixpath.dirname(each.path)) == package
        )
        return next(own, None)

    def _has_all(self, owner: Definition, names: list[str]) -> bool:
        return bool(names) and all(self._meanings.member(owner, name) for name in names)
