"""The languages that are parsed, and what counts as a definition in each.

In a query, `@name` is the name (or a C declarator that holds it), and the other capture gives the kind.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grammar:
    module: str
    query: str
    function: str = "language"

    @property
    def language(self) -> str:
        """TypeScript counts as JavaScript, whose scopes and imports it has."""
        return self.module.removeprefix("tree_sitter_").replace("typescript", "javascript")


def _named(**kinds: str) -> str:
    return "".join(
        f"({node} name: (_) @name) @{kind}\n" for kind, nodes in kinds.items() for node in nodes.split()
    )


_PYTHON = (
    _named(function="function_definition", **{"class": "class_definition"})
    + "(module (expression_statement (assignment left: (identifier) @name) @variable))"
)
_FUNCTION_VALUE = "[(arrow_function) (function_expression) (generator_function)]"
_JAVASCRIPT = (
    _named(
        function="function_declaration generator_function_declaration function_expression",
        method="method_definition",
        **{"class": "class_declaration class"},
    )
    + f"""
    (variable_declarator name: (identifier) @name value: {_FUNCTION_VALUE}) @function
    (assignment_expression left: (member_expression property: (_) @name) right: {_FUNCTION_VALUE}) @function
    (assignment_expression left: (member_expression property: (_) @name)
        right: (assignment_expression right: {_FUNCTION_VALUE})) @function
    (assignment_expression left: (identifier) @name right: {_FUNCTION_VALUE}) @function
    (variable_declarator name: (identifier) @name value: (parenthesized_expression {_FUNCTION_VALUE})) @function
    (pair key: (string (string_fragment) @name) value: {_FUNCTION_VALUE}) @method
    (pair key: (property_identifier) @name value: {_FUNCTION_VALUE}) @method
    (export_statement declaration: (_ (variable_declarator name: (identifier) @name) @variable))
    (program (_ (variable_declarator name: (identifier) @name
        value: [(object) (array) (string) (number) (regex) (new_expression) (template_string)]) @variable))
    (program (_ (variable_declarator name: (identifier) @name
        value: (call_expression arguments: (arguments {_FUNCTION_VALUE}))) @variable))
    """
)
_FUNCTION_FIELD = f"(field_definition property: (_) @name value: {_FUNCTION_VALUE}) @method"
_TYPESCRIPT = (
    _JAVASCRIPT
    + _named(
        function="function_signature",
        method="method_signature abstract_method_signature",
        interface="interface_declaration",
        type="type_alias_declaration",
        enum="enum_declaration",
        module="internal_module",
        **{"class": "abstract_class_declaration"},
    )
    + f"(public_field_definition name: (_) @name value: {_FUNCTION_VALUE}) @method"
)
_JAVA = _named(
    method="method_declaration constructor_declaration",
    interface="interface_declaration annotation_type_declaration",
    enum="enum_declaration",
    **{"class": "class_declaration record_declaration"},
)
_C = (
    _named(macro="preproc_def preproc_function_def")
    + """
    (function_definition declarator: (_) @name) @function
    (type_definition declarator: (_) @name) @type
    (struct_specifier name: (_) @name body: (_)) @struct
    (union_specifier name: (_) @name body: (_)) @struct
    (enum_specifier name: (_) @name body: (_)) @enum
    (translation_unit (declaration declarator: (init_declarator declarator: (_) @name)) @variable)
    """
)
_CPP = _C + _named(type="alias_declaration") + "(class_specifier name: (_) @name body: (_)) @class"
_C_SHARP = _named(
    method="method_declaration constructor_declaration local_function_statement",
    property="property_declaration",
    interface="interface_declaration",
    struct="struct_declaration",
    enum="enum_declaration",
    type="delegate_declaration",
    **{"class": "class_declaration record_declaration"},
)
_GO = (
    _named(
        function="function_declaration", method="method_declaration method_elem", type="type_spec type_alias"
    )
    + """
    (source_file (const_declaration (const_spec name: (_) @name) @variable))
    (source_file (var_declaration (var_spec name: (_) @name) @variable))
    (source_file (var_declaration (var_spec_list (var_spec name: (_) @name) @variable)))
    """
)
_RUST = (
    _named(
        function="function_item function_signature_item",
        struct="struct_item union_item",
        enum="enum_item",
        interface="trait_item",
        type="type_item",
        macro="macro_definition",
        variable="const_item static_item",
    )
    + "(mod_item name: (_) @name body: (_)) @module (impl_item type: (_) @name) @impl"
)
_RUBY = (
    _named(method="method singleton_method", module="module", **{"class": "class"})
    + "(assignment left: (constant) @name) @variable"
)
_PHP = _named(
    function="function_definition",
    method="method_declaration",
    interface="interface_declaration trait_declaration",
    enum="enum_declaration",
    **{"class": "class_declaration"},
)
_KOTLIN = (
    _named(function="function_declaration", **{"class": "class_declaration object_declaration"})
    + "(type_alias type: (identifier) @name) @type"
)

_BY_SUFFIXES = {
    "py pyi pyw": Grammar("tree_sitter_python", _PYTHON),
    "js jsx mjs cjs": Grammar("tree_sitter_javascript", _JAVASCRIPT + _FUNCTION_FIELD),
    "ts mts cts": Grammar("tree_sitter_typescript", _TYPESCRIPT, "language_typescript"),
    "tsx": Grammar("tree_sitter_typescript", _TYPESCRIPT, "language_tsx"),
    "java": Grammar("tree_sitter_java", _JAVA),
    "c h": Grammar("tree_sitter_c", _C),
    "cc cpp cxx hh hpp hxx cu cuh ipp": Grammar("tree_sitter_cpp", _CPP),
    "cs": Grammar("tree_sitter_c_sharp", _C_SHARP),
    "go": Grammar("tree_sitter_go", _GO),
    "rs": Grammar("tree_sitter_rust", _RUST),
    "rb rake gemspec": Grammar("tree_sitter_ruby", _RUBY),
    "php": Grammar("tree_sitter_php", _PHP, "language_php"),
    "kt kts": Grammar("tree_sitter_kotlin", _KOTLIN),
}
GRAMMARS = {suffix: grammar for suffixes, grammar in _BY_SUFFIXES.items() for suffix in suffixes.split()}
