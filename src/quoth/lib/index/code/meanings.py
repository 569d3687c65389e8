"""What a name in code stands for, as far as scopes, imports and written types tell. Nothing is compiled."""

import posixpath
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, NamedTuple

from tree_sitter import Node

from quoth.lib.index.code import nodes
from quoth.lib.index.code.declarations import SELF, Declaration, Import, ParsedFile
from quoth.lib.index.code.nodes import FUNCTIONS, field, types
from quoth.lib.index.code.parsing import Parsing
from quoth.lib.index.results import Definition, File
from quoth.lib.index.symbols import Symbols

MAX_STEPS = 40
# In the other languages, a bare name in a method may be a member of its class.
EXPLICIT_SELF = ("python", "javascript", "go", "rust", "php", "c")
SUPER = ("super", "super()", "base", "parent")
_ONE_PACKAGE_A_FOLDER = ("go", "java", "kotlin", "c_sharp", "php")
_MEMBER_NAMES = ("property_identifier", "field_identifier", "private_property_identifier")
_LITERALS = types(
    """string concatenated_string template_string list dictionary set tuple array regex integer number array_type
    list_comprehension dictionary_comprehension set_comprehension slice_type map_type"""
)
# These stand for the type in one of their fields.
_TYPED_BY = {
    **dict.fromkeys(
        types("composite_literal type_assertion_expression cast_expression reference_type"), "type"
    ),
    **dict.fromkeys(types("struct_expression struct_specifier"), "name"),
    **dict.fromkeys(types("reference_expression subscript"), "value"),
    "unary_expression": "operand",
    "parameter_declaration": "type",
}
# A value of one of these generic types has the members of its argument.
_SEEN_THROUGH = types("Optional Type type Promise Readonly Box Arc Rc Pin unique_ptr shared_ptr")


@dataclass(frozen=True)
class Declared:
    file: File
    parsed: ParsedFile
    declaration: Declaration

    @property
    def place(self) -> tuple[File, int]:
        return self.file, self.declaration.name.start_point[0] + 1

    @property
    def name(self) -> str:
        return self.parsed.text(self.declaration.name)

    @property
    def is_member(self) -> bool:
        return self.parsed.is_class(self.declaration.scope) or self.declaration.name.type in _MEMBER_NAMES


class Foreign(NamedTuple):
    """Something from a module that was not found among the sources. With no module, it is the language's own."""

    module: str = ""


# A file stands for its module, and None for "cannot tell".
Meaning = Declared | Definition | File | Foreign | None


def _bounded(step: Callable[..., Meaning]) -> Callable[..., Meaning]:
    """Remembers a step's result. One that leads back to itself, or too far, cannot tell."""

    @wraps(step)
    def take(self: "Meanings", *arguments: Any) -> Meaning:
        key = step, *arguments
        if key not in self.known and self.depth < MAX_STEPS:
            self.known[key] = None
            self.depth += 1
            try:
                self.known[key] = step(self, *arguments)
            finally:
                self.depth -= 1
        return self.known.get(key)

    return take


class Meanings:
    """Serves one look-up."""

    def __init__(self, symbols: Symbols, parsing: Parsing) -> None:
        self._symbols, self._parsing = symbols, parsing
        self.known: dict[tuple[Any, ...], Meaning] = {}
        self.depth = 0

    def of_name(self, file: File, parsed: ParsedFile, name: Node) -> Meaning:
        if found := parsed.imported_by(name):
            return self._imported(file, found[0])
        if receiver := nodes.receiver_of(name):
            return self.member(self.type_of(file, parsed, receiver), parsed.text(name))
        return self.of_bare_name(file, parsed, name, parsed.text(name))

    def of_bare_name(self, file: File, parsed: ParsedFile, node: Node, name: str) -> Meaning:
        declarations, language = parsed.declarations(name), parsed.language
        for level, scope in enumerate(parsed.scopes(node)):
            if parsed.is_class(scope) and language not in EXPLICIT_SELF:
                found = self.member(self._class_of(file, parsed, scope), name)
                if isinstance(found, Declared | Definition):
                    return found
            visible = [each for each in declarations.get(scope.id, ()) if _sees(parsed, node, each, level)]
            if visible:
                earlier = [each for each in visible if each.node.end_byte <= node.start_byte]
                is_local = scope != parsed.root and earlier
                return self._follow(file, parsed, _telling(earlier[::-1] if is_local else visible))
        return self._from_elsewhere(file, parsed, name)

    @_bounded
    def member(self, owner: Meaning, name: str) -> Meaning:
        if isinstance(owner, File):
            return self._in_module(owner, name)
        if isinstance(owner, Definition):
            owner = self.declared(owner)
        if not isinstance(owner, Declared):
            return owner if isinstance(owner, Foreign) else None
        parsed, node = owner.parsed, owner.declaration.node
        # These define methods outside their types.
        if parsed.language in ("go", "rust", "cpp"):
            methods = [each for each in self._symbols.named(name) if each.owners[-1:] == (owner.name,)]
            near = [each for each in methods if _folder(each.file) == _folder(owner.file)]
            if near or (len(methods) == 1 and parsed.language != "go"):
                return next((each for each in near if each.file == owner.file), (near or methods)[0])
        for body in filter(None, (node, field(node, "value"))):
            if found := parsed.declarations(name).get(body.id):
                return self._follow(owner.file, parsed, _telling(found))
        bases = self.bases(owner)
        # What a struct embeds is also its field of that name.
        embedded: list[Meaning] = [
            base
            for base in bases
            if parsed.language == "go" and isinstance(base, Declared) and base.name == name
        ]
        inherited = embedded or [self.member(base, name) for base in bases]
        own = next((each for each in inherited if isinstance(each, Declared | Definition)), None)
        # With no base from outside to supply it, a subclass or a mixin may.
        return own or (inherited[0] if inherited and all(inherited) else None)

    def bases(self, owner: Declared) -> list[Meaning]:
        listed = owner.parsed.bases(owner.declaration.node)
        return [self.type_of(owner.file, owner.parsed, base) for base in listed]

    def declared(self, meaning: Meaning) -> Declared | None:
        """A definition from an outline as it stands in its file's syntax tree."""
        if not isinstance(meaning, Definition):
            return meaning if isinstance(meaning, Declared) else None
        if parsed := self._parsing.file(self._symbols, meaning.file):
            for declarations in parsed.declarations(meaning.block.name).values():
                for declaration in declarations:
                    if declaration.name.start_point[0] + 1 == meaning.block.name_line:
                        return Declared(meaning.file, parsed, declaration)
        return None

    @_bounded
    def type_of(self, file: File, parsed: ParsedFile, node: Node | None) -> Meaning:
        """The class or module whose members an expression, or a value of a written type, has."""
        if node is None:
            return None
        if node.type in _LITERALS and not (node.parent and node.parent.type == "type"):
            return Foreign()
        text = parsed.text(node) if node.end_byte - node.start_byte < 200 else ""
        if node.type == "predefined_type" and text in ("string", "number", "boolean"):
            return Foreign()
        if parsed.language != "go" and (text in SELF or text in SUPER):
            scope = next(filter(parsed.is_class, parsed.scopes(node)), None)
            own = self._class_of(file, parsed, scope) if scope else None
            if text in SELF or not isinstance(own, Declared):
                return own
            return next(iter(self.bases(own)), None)
        if node.type in nodes.NAMES or node.type in ("variable_name", "string_content"):
            return self._value_of(self.of_name(file, parsed, node))
        if parts := nodes.member_parts(node):
            if parsed.language == "ruby" and parsed.text(parts[1]) == "new":
                return self.type_of(file, parsed, parts[0])
            name = parts[1].named_children[0] if parts[1].type in nodes.GENERICS else parts[1]
            return self._value_of(self.of_name(file, parsed, name))
        if node.type == "index_expression" and parsed.language == "go":
            return self._element(file, parsed, field(node, "operand"))
        if called := nodes.callee(node):
            found = self.type_of(file, parsed, called)
            # A function from outside may hand back anything that it was given. A constructor does not.
            last = parsed.text(called).rpartition(".")[2]
            is_opaque = (
                parsed.language == "go" or last[:1].isupper() or last in ("dict", "list", "set", "str")
            )
            if parsed.language == "go" and last == "new" and (arguments := field(node, "arguments")):
                return self.type_of(file, parsed, next(iter(arguments.named_children), None))
            return (
                None if isinstance(found, File) or (isinstance(found, Foreign) and not is_opaque) else found
            )
        found = self.type_of(file, parsed, _inner(parsed, node))
        # Elsewhere a container's method gives no type at all. In Go it would be taken to give a foreign one.
        is_container = parsed.language == "go" and node.type == "generic_type" and isinstance(found, Foreign)
        return None if is_container else found

    def _value_of(self, meaning: Meaning) -> Meaning:
        """A class or a module itself, a variable's type, or what a function returns."""
        if isinstance(meaning, Foreign):
            return None if meaning.module.startswith("typing") else meaning
        if isinstance(meaning, File) or (found := self.declared(meaning)) is None:
            return meaning if isinstance(meaning, File) else None
        declaration = found.declaration
        if found.parsed.is_class(declaration.node):
            return found
        if declaration.node.type == "range_clause":
            return self._element(found.file, found.parsed, declaration.value)
        if declaration.result:
            return self._later_result(found)
        written = self.type_of(found.file, found.parsed, declaration.type)
        if written is None and declaration.node.type not in FUNCTIONS:
            return self.type_of(found.file, found.parsed, declaration.value)
        return written

    def _later_result(self, variable: Declared) -> Meaning:
        """The type of `b` in Go's `a, b := f()`."""
        value, position = variable.declaration.value, variable.declaration.result
        if not (called := value and nodes.callee(value)):
            return None
        name = parts[1] if (parts := nodes.member_parts(called)) else called
        meaning = self.of_name(variable.file, variable.parsed, name)
        if not ((function := self.declared(meaning)) and (results := function.declaration.type)):
            return meaning if isinstance(meaning, Foreign) else None
        listed = [
            each for each in results.named_children for _ in each.children_by_field_name("name") or [each]
        ]
        return (
            self.type_of(function.file, function.parsed, listed[position]) if position < len(listed) else None
        )

    @_bounded
    def _element(self, file: File, parsed: ParsedFile, node: Node | None) -> Meaning:
        """In Go, the type of what a slice or a map holds, given an expression or a written type."""
        if node is None:
            return None
        if node.type in ("slice_type", "array_type", "map_type"):
            return self.type_of(file, parsed, field(node, "element", "value"))
        if (called := nodes.callee(node)) and parsed.text(called) == "make":
            return self._element(file, parsed, next(iter(node.named_children[-1].named_children), None))
        if called or node.type in ("composite_literal", "slice_expression"):
            return self._element(file, parsed, called or field(node, "type", "operand"))
        name = parts[1] if (parts := nodes.member_parts(node)) else node
        meaning = self.of_name(file, parsed, name) if name.type in nodes.NAMES else None
        if not (found := self.declared(meaning)):
            return None
        declaration = found.declaration
        if declaration.result or declaration.node.type == "range_clause":
            return None
        return self._element(
            found.file, found.parsed, field(declaration.node, "result", "type") or declaration.value
        )

    def _class_of(self, file: File, parsed: ParsedFile, scope: Node) -> Meaning:
        if scope.type == "impl_item":
            return self.type_of(file, parsed, field(scope, "type"))
        name = field(scope, "name")
        return Declared(file, parsed, Declaration(name, scope, parsed.scope_of(scope))) if name else None

    def _follow(self, file: File, parsed: ParsedFile, declaration: Declaration) -> Meaning:
        if declaration.imported:
            return self._imported(file, declaration.imported)
        is_announcement = parsed.language in ("c", "cpp") and declaration.node.type == "declaration"
        if is_announcement and declaration.scope == parsed.root:
            return None
        return Declared(file, parsed, declaration)

    def _from_elsewhere(self, file: File, parsed: ParsedFile, name: str) -> Meaning:
        """A name that the file does not declare."""
        language = parsed.language
        if language == "go" and name in parsed.packages:
            return self._imported(file, Import(parsed.packages[name], None))
        if language in _ONE_PACKAGE_A_FOLDER and (found := self._in_folder(file, name)):
            return found
        if language == "javascript" and not self._symbols.named(name):
            return Foreign()
        if language not in ("python", "go"):
            return None
        taken = [self._imported(file, Import(module, name)) for module in parsed.wildcards]
        own = next((each for each in taken if each and not isinstance(each, Foreign)), None)
        return own or next((each for each in taken if each and each != Foreign()), Foreign())

    def _in_folder(self, file: File, name: str) -> Definition | None:
        named = self._symbols.named(name)
        return next((each for each in named if not each.owners and _folder(each.file) == _folder(file)), None)

    @_bounded
    def _imported(self, file: File, imported: Import) -> Meaning:
        module, name = imported
        is_python = file.path.endswith((".py", ".pyi"))
        found = self._parsing.module(self._symbols, file, module) if module else file
        if name is None and found:
            return found
        if found and name and (taken := self._in_module(found, name)):
            return taken
        # The name may itself be a module, or a class in a file of its own.
        joint = "" if module.endswith(".") else "::" if file.path.endswith(".rs") else "."
        inner = self._parsing.module(self._symbols, file, f"{module}{joint}{name}") if name else None
        if name and inner and inner != found and not module.startswith(("./", "../")):
            return inner if is_python or file.path.endswith(".rs") else self._in_module(inner, name)
        if found or (not module[:1].isalpha() and not re.match(r"@\w", module)):
            return None
        first = re.split(r"[./:]", module)[0]
        if first in ("crate", "super", "self"):
            return None
        is_standard = first in sys.stdlib_module_names if is_python else first in ("std", "java", "node")
        if file.path.endswith(".go"):
            is_standard = "." not in module.partition("/")[0]
        return Foreign() if is_standard and first != "typing" else Foreign(module)

    @_bounded
    def _in_module(self, module: File, name: str) -> Meaning:
        if module.path.endswith(".go"):
            return self._in_folder(module, name)
        if (parsed := self._parsing.file(self._symbols, module)) is None:
            return None
        if name == "default" and (default := _DEFAULT_EXPORT.search(parsed.data)):
            name = default[1].decode()
        found = [each for each in parsed.declarations(name).get(parsed.root.id, ()) if _is_bare(each)]
        if found and (meaning := self._follow(module, parsed, _telling(found))):
            return meaning
        for wildcard in parsed.wildcards:
            inner = self._parsing.module(self._symbols, module, wildcard)
            if inner and (meaning := self._in_module(inner, name)):
                return meaning
        if module.path.endswith("__init__.py"):
            inner = self._parsing.module(self._symbols, module, f".{name}")
            return inner if inner != module else None
        return None


_DEFAULT_EXPORT = re.compile(
    rb"^(?:export default|module\.exports =) (?:abstract |async )?(?:class |function\*? |interface )?(\w+)",
    re.M,
)


def _folder(file: File) -> tuple[int, str]:
    return file.target, posixpath.dirname(file.path)


def _is_bare(declaration: Declaration) -> bool:
    """Whether it can be named without a receiver."""
    return declaration.name.type not in _MEMBER_NAMES and not declaration.is_also_use


def _sees(parsed: ParsedFile, use: Node, declaration: Declaration, level: int) -> bool:
    """Whether a bare name can mean a declaration in a scope around it, so many scopes out."""
    scope, language = declaration.scope, parsed.language
    if not _is_bare(declaration):
        return False
    if scope == parsed.root:
        parent = declaration.name.parent
        if parent and parent.type == "qualified_identifier":
            # In C++, `A::f` is plain `f` only in the other methods of `A`.
            method = next((each for each in parsed.scopes(use) if each.type == "function_definition"), None)
            return f"{parsed.text(field(parent, 'scope'))}::" in parsed.text(
                method and field(method, "declarator")
            )
        # `export { a } from "m"` passes a name on without bringing it in.
        return not (parent and parent.type == "export_specifier")
    if use.type == "type_identifier" and declaration.name.type == "identifier" and not declaration.imported:
        # As in `struct page *page`.
        return False
    body = field(scope, "body")
    is_in_body = body is None or body.start_byte <= use.start_byte
    if parsed.is_class(scope):
        is_plain = language == "python" and level == 0 and declaration.node.end_byte <= use.start_byte
        return is_plain or declaration.node.type.startswith("type_parameter")
    if language in ("python", "go") and scope.type in FUNCTIONS and not is_in_body:
        return declaration.node.type.startswith("type_parameter")
    is_sequential = declaration.node.type in ("short_var_declaration", "var_spec", "let_declaration")
    return not is_sequential or declaration.node.end_byte <= use.start_byte


def _telling(declarations: list[Declaration]) -> Declaration:
    """Of several in one scope, the first of those that say most."""

    def rank(each: Declaration) -> tuple[bool, ...]:
        is_definition = each.node.type in FUNCTIONS or each.node.type in nodes.CLASSES
        is_empty = each.value is not None and each.value.type in ("none", "null")
        return not is_definition, each.imported is None, each.type is None, is_empty

    return min(declarations, key=rank)


def _inner(parsed: ParsedFile, node: Node) -> Node | None:
    """The part of an expression or a type that decides its members."""
    children = node.named_children
    if node.type in ("generic_type", "template_type", "subscript") and len(children) > 1:
        if parsed.text(children[0]).rpartition(".")[2] in _SEEN_THROUGH:
            return children[1] if node.type == "subscript" else next(iter(children[1].named_children), None)
        # Outside a list of bases, `a[b]` is an element.
        if node.type == "subscript" and not (
            node.parent and node.parent.parent and parsed.is_class(node.parent.parent)
        ):
            return None
    if node.type in ("union_type", "binary_operator"):
        present = [each for each in children if parsed.text(each) not in ("None", "null", "undefined")]
        return present[0] if len(present) == 1 else None
    if node.type in _TYPED_BY:
        return field(node, _TYPED_BY[node.type])
    if node.type in ("string", "as_expression"):
        return children[1] if len(children) > 1 else None
    is_wrapper = node.type in nodes.WRAPPERS or node.type in ("parameter_list", "type_descriptor")
    return children[0] if is_wrapper and children else None
