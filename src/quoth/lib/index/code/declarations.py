"""A parsed file: where it spells a name, where it declares one, and what its imports bring in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from quoth.lib.index.code.nodes import (
    CLASSES,
    FUNCTIONS,
    IMPORTS,
    NAMES,
    ancestors,
    bases,
    field,
    is_field,
    member_parts,
    types,
)
from quoth.lib.index.corpus import to_bytes

SELF = frozenset({"self", "this", "$this", "cls", "Self", "static"})

_SCOPES = (
    CLASSES
    | FUNCTIONS
    | types(
        """list_comprehension set_comprehension dictionary_comprehension generator_expression object object_type"""
    )
)
_SCOPES_WITH_BLOCKS = _SCOPES | types(
    """block statement_block compound_statement for_statement for_in_statement enhanced_for_statement if_statement
    foreach_statement catch_clause expression_case type_switch_statement for_expression if_expression mod_item"""
)
_WITHOUT_BLOCK_SCOPE = ("python", "ruby", "php")
# These pass a name on to what declares it, if it stands in this field or, with None, anywhere.
_PATTERNS: dict[str, str | None] = {
    **dict.fromkeys(
        types(
            """pattern_list tuple_pattern list_pattern list_splat_pattern dictionary_splat_pattern object_pattern
            as_pattern_target array_pattern rest_pattern expression_list variable_name mut_pattern ref_pattern
            reference_declarator parenthesized_declarator property_element"""
        )
    ),
    **dict.fromkeys(types("pointer_declarator function_declarator array_declarator"), "declarator"),
    **dict.fromkeys(types("assignment_pattern object_assignment_pattern"), "left"),
    "pair_pattern": "value",
    "qualified_identifier": "name",
}
_DECLARES = ("_definition", "declaration", "_item", "_spec", "_signature", "parameter", "_declarator", "_def")
_DECLARING_FIELDS = {
    **dict.fromkeys(
        CLASSES | FUNCTIONS | types("type_alias named_expression enhanced_for_statement"), "name"
    ),
    **dict.fromkeys(
        types(
            "internal_module enum_specifier union_specifier enum_variant enumerator enum_body enum_assignment"
        ),
        "name",
    ),
    **dict.fromkeys(
        types(
            """assignment for_statement for_in_clause for_in_statement foreach_statement short_var_declaration
            range_clause"""
        ),
        "left",
    ),
    **dict.fromkeys(types("arrow_function catch_clause"), "parameter"),
    **dict.fromkeys(types("as_pattern type_switch_statement"), "alias"),
    **dict.fromkeys(types("for_expression let_condition"), "pattern"),
    "lambda_expression": "parameters",
}
_PARAMETER_LISTS = types(
    """parameters lambda_parameters formal_parameters method_parameters block_parameters closure_parameters
    inferred_parameters preproc_params"""
)
_DECLARES_FIRST_CHILD = types("typed_parameter parameter class_parameter variable_declaration")
_OPEN_STRING_OR_COMMENT = re.compile(rb'(?:[^"/]|"(?:[^"\\]|\\.)*+"|/\*.*?\*/|/(?![*/]))*+.', re.DOTALL)


class Import(NamedTuple):
    module: str
    # What it takes from the module. None for the module itself.
    name: str | None


@dataclass(frozen=True, slots=True)
class Declaration:
    name: Node
    node: Node
    scope: Node
    # What it is said to be, or for a function to return.
    type: Node | None = None
    value: Node | None = None
    imported: Import | None = None
    # `self.name = …` makes a member, and uses it too.
    is_also_use: bool = False
    # In `a, b := f()`, which of the results it is.
    result: int = 0


class ParsedFile:
    def __init__(self, language: str, data: bytes, root: Node) -> None:
        self.language, self.data, self.root = language, data, root
        self._scope_types = _SCOPES if language in _WITHOUT_BLOCK_SCOPE else _SCOPES_WITH_BLOCKS
        self._declarations: dict[str, dict[int, list[Declaration]]] = {}
        self._bases: dict[int, list[Node]] = {}

    def text(self, node: Node | None) -> str:
        return self.data[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def spellings(self, name: str) -> Iterator[tuple[Node, int]]:
        """Each node that spells the name, outside comments and strings, with the offset at which it does."""
        for found in re.finditer(re.escape(to_bytes(name)) + rb"(?!\w)", self.data):
            start, end = found.span()
            if start and (self.data[start - 1 : start].isalnum() or self.data[start - 1] == ord("_")):
                continue
            node = self.root.descendant_for_byte_range(start, end)
            if node is None:
                continue
            if node.type == "preproc_arg":
                is_code = not _OPEN_STRING_OR_COMMENT.match(self.data, node.start_byte, start)
            elif node.type == "string_content":
                is_code = node.byte_range == (start, end) and self._is_quoted_type(node)
            else:
                is_code = node.byte_range == (start, end) and (
                    node.type in NAMES or node.type == "variable_name"
                )
                # In PHP, `$name` is another name.
                is_code = is_code and not (node.type == "name" and self.data[start - 1] == ord("$"))
            if is_code:
                yield node, start

    def declarations(self, name: str) -> dict[int, list[Declaration]]:
        """By the id of the scope that they hold in, in the file's order."""
        if name not in self._declarations:
            found: dict[int, list[Declaration]] = {}
            not_local = set()
            for node, _ in self.spellings(name):
                if node.parent and node.parent.type in ("global_statement", "nonlocal_statement"):
                    not_local.add(self.scope_of(node).id)
                for declaration in self._declared_by(node):
                    found.setdefault(declaration.scope.id, []).append(declaration)
            self._declarations[name] = {
                scope: each for scope, each in found.items() if scope not in not_local
            }
        return self._declarations[name]

    def scopes(self, node: Node) -> list[Node]:
        """Innermost first, and the file last."""
        around = [each for each in ancestors(node) if each.type in self._scope_types and each != self.root]
        return [*around, self.root]

    def scope_of(self, node: Node) -> Node:
        return next((each for each in ancestors(node) if each.type in self._scope_types), self.root)

    def is_class(self, node: Node) -> bool:
        return node.type in CLASSES and node != self.root

    def bases(self, class_node: Node) -> list[Node]:
        if class_node.id not in self._bases:
            self._bases[class_node.id] = list(bases(class_node, self.data))
        return self._bases[class_node.id]

    def imported_by(self, name: Node) -> tuple[Import, Node] | None:
        """If the node is part of an import: what that takes, and the name that it is given."""
        parent = name.parent
        statement = next((each for each in ancestors(name) if each.type in IMPORTS), None)
        if parent is None or self.language == "go":
            return None
        if self.language == "javascript":
            return self._javascript_import(name, parent, statement)
        if statement is None or (statement.type == "use_declaration" and self.language == "php"):
            return None
        if self.language == "python":
            return self._python_import(name, parent, statement)
        return self._path_import(name, statement)

    @cached_property
    def wildcards(self) -> list[str]:
        """The modules of which it takes, or passes on, every name."""
        pattern = rb"""^(?:from ([\w.]+) import \*|export (?:type )?\* from ["']([^"']+)|(?:import |\t)\. "([^"]+))"""
        return [b"".join(groups).decode(errors="replace") for groups in re.findall(pattern, self.data, re.M)]

    @cached_property
    def packages(self) -> dict[str, str]:
        """Go's imports, by the name that each goes by."""
        statements = [each for each in self.root.named_children if each.type == "import_declaration"]
        found = re.findall(r'(?:(?!import\b)\b(\w+) +)?"([^"]+)"', "\n".join(map(self.text, statements)))
        return {alias or re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2]: path for alias, path in found}

    def _is_quoted_type(self, content: Node) -> bool:
        around = next((each for each in ancestors(content) if each.type == "type"), None)
        outer = around and around.parent and around.parent.parent
        is_literal = b"Literal[" in self.data[(outer or content).start_byte : content.start_byte][-200:]
        return self.language == "python" and around is not None and not is_literal

    def _declared_by(self, name: Node) -> Iterator[Declaration]:
        if found := self.imported_by(name):
            if found[1] == name:
                yield Declaration(name, name, self.scope_of(name), imported=found[0])
            return
        child, node = name, name.parent
        while (
            node
            and node.type in _PATTERNS
            and ((at := _PATTERNS[node.type]) is None or is_field(child, node, at))
        ):
            child, node = node, node.parent
        if node is None:
            return
        if not self._declares(node, child):
            yield from self._assigned_member(name, node)
            return
        holds_itself = node.type in self._scope_types and not is_field(child, node, "name", "declarator")
        scope = node if holds_itself or node.type == "enhanced_for_statement" else self.scope_of(node)
        if node.type == "parameter_declaration" and scope.type not in FUNCTIONS:
            scope = node
        declaration = self._with_type_and_value(Declaration(name, node, scope), child)
        yield declaration
        if node.type.endswith("_parameter") and node.children[0].type in (
            "accessibility_modifier",
            "readonly",
        ):
            yield replace(declaration, scope=self.scope_of(scope))

    def _declares(self, node: Node, child: Node) -> bool:
        if node.type in _PARAMETER_LISTS:
            return True
        if node.type == "import_spec" or (node.type.endswith("_specifier") and not field(node, "body")):
            return False
        if node.type == "assignment_expression":
            return child.type == "variable_name" and is_field(child, node, "left")
        if (at := _DECLARING_FIELDS.get(node.type)) and is_field(child, node, at):
            return True
        if node.type.endswith(_DECLARES) and is_field(
            child, node, "name", "pattern", "declarator", "property"
        ):
            return True
        is_first = node.type in _DECLARES_FIRST_CHILD and node.named_children[0] == child
        return is_first and not is_field(child, node, "type")

    def _with_type_and_value(self, declaration: Declaration, child: Node) -> Declaration:
        node, name = declaration.node, declaration.name
        if node.type in CLASSES or child.type.endswith(("_pattern", "pattern_list")):
            return declaration
        said = field(node, "return_type", "result", "returns", "type")
        if said is None and node.type.endswith("_declarator") and node.parent:
            said = field(node.parent, "type")
        said = said or next((each for each in node.named_children if each.type == "user_type"), None)
        if node.type.startswith(("for", "enhanced_for")):
            return replace(declaration, type=said)
        value = field(node, "value", "right")
        if node.type in ("variable_declarator", "variable_declaration") and self.language in (
            "c_sharp",
            "kotlin",
        ):
            value = node.next_named_sibling if self.language == "kotlin" else node.named_children[-1]
        position = child.named_children.index(name) if name in child.named_children else 0
        if node.type == "range_clause":
            return replace(declaration, value=value if position else None)
        if value and value.type == "expression_list":
            if value.named_child_count == 1:
                return replace(declaration, type=said, value=value.named_children[0], result=position)
            value = value.named_children[position] if position < value.named_child_count else None
        return replace(declaration, type=said, value=None if value == name else value)

    def _assigned_member(self, name: Node, access: Node) -> Iterator[Declaration]:
        parts, node = member_parts(access), access.parent
        is_assigned = node and node.type.startswith("assignment") and is_field(access, node, "left")
        if node and is_assigned and parts and parts[1] == name and self.text(parts[0]) in SELF:
            owner = next(filter(self.is_class, self.scopes(node)), None)
            if owner and self.language in ("python", "javascript"):
                yield Declaration(name, node, owner, field(node, "type"), field(node, "right"), None, True)

    def _python_import(self, name: Node, parent: Node, statement: Node) -> tuple[Import, Node] | None:
        clause = parent.parent if parent.parent and parent.parent.type == "aliased_import" else parent
        if not is_field(clause, statement, "name"):
            return None
        path, alias = field(clause, "name") or clause, field(clause, "alias")
        if module := field(statement, "module_name"):
            return Import(self.text(module), self.text(path)), alias or name
        first = path.named_children[0]
        return Import(self.text(path if alias else first), None), alias or first

    def _javascript_import(
        self, name: Node, parent: Node, statement: Node | None
    ) -> tuple[Import, Node] | None:
        if statement is None:
            return self._required(name, parent)
        if statement.type != "import_statement":
            statement = statement.parent
        # With no source, `export { a as b }` takes from the file itself.
        module = self.text(statement and field(statement, "source"))[1:-1]
        if parent.type.endswith("_specifier"):
            taken, alias = field(parent, "name"), field(parent, "alias")
            return (Import(module, self.text(taken)), alias or name) if module or alias else None
        return Import(module, "default" if parent.type == "import_clause" else None), name

    def _required(self, name: Node, parent: Node) -> tuple[Import, Node] | None:
        """`const a = require("m")`, `const { a, b: c } = require("m")` or `const a = require("m").a`."""
        pattern = parent.parent if parent.type == "pair_pattern" else parent
        declarator = pattern.parent if pattern and pattern.type == "object_pattern" else parent
        if not declarator or declarator.type != "variable_declarator" or is_field(name, declarator, "value"):
            return None
        value = field(declarator, "value")
        text = self.text(value) if value and value.end_byte - value.start_byte < 300 else ""
        if not (call := re.fullmatch(r"""(?:require|await import)\(["']([^"']+)["']\)(?:\.(\w+))?""", text)):
            return None
        if declarator == parent:
            return Import(call[1], call[2]), name
        return Import(call[1], self.text(field(parent, "key") or name)), field(parent, "value") or name

    def _path_import(self, name: Node, statement: Node) -> tuple[Import, Node] | None:
        """`a.b.C`, `a::{b, c as d}`, `A\\B as C` or `C = A.B`, read from the text around the name."""
        before = self.data[statement.start_byte : name.start_byte].decode(errors="replace")
        after = self.data[name.end_byte : statement.end_byte].decode(errors="replace")
        if len(before) + len(after) > 4000 or after.startswith((".", ":", "\\")):
            return None
        if assigned := re.match(r" *= *([\w.]+)\.(\w+)", after):
            return Import(assigned[1], assigned[2]), name
        # Drop the lists that have ended, and the earlier entries of those that have not.
        while (shorter := re.sub(r"\{[^{}]*\}", "", before)) != before:
            before = shorter
        words = re.findall(
            r"\w+", re.sub(r"\{[^{]*,", "{", re.sub(r".*\b(?:import|use|using)\b", "", before))
        )
        path = [word for word in words if word not in ("static", "function", "const")] + [self.text(name)]
        given: Node | None = name
        if path[-2:-1] == ["as"]:
            path = path[:-2]
        elif alias := re.match(r" +as +(\w+)", after):
            start = name.end_byte + alias.start(1)
            given = statement.descendant_for_byte_range(start, start + 1)
        elif self.language == "c_sharp":
            return None
        separator = "::" if self.language == "rust" else "."
        return (Import(separator.join(path[:-1]), path[-1]), given) if given and path[:-1] else None
