"""What a node of a syntax tree is. The grammars seldom use one type's name for two things, so they share tables."""

from collections.abc import Iterator

from tree_sitter import Node

from quoth.lib.index.results import ReferenceKind

# Code that nests deeper is not followed further out.
MAX_DEPTH = 100


def types(names: str) -> frozenset[str]:
    return frozenset(names.split())


NAMES = types(
    """identifier type_identifier field_identifier property_identifier private_property_identifier name constant
    shorthand_property_identifier shorthand_property_identifier_pattern package_identifier namespace_identifier"""
)
CLASSES = types(
    """class class_definition class_declaration abstract_class_declaration interface_declaration enum_declaration
    record_declaration struct_declaration trait_declaration object_declaration class_specifier struct_specifier
    struct_item enum_item trait_item impl_item type_spec type_alias_declaration module"""
)
FUNCTIONS = types(
    """function_definition function_declaration generator_function_declaration function_expression arrow_function
    generator_function method_definition method_declaration constructor_declaration local_function_statement
    function_signature method_signature abstract_method_signature function_type method_elem func_literal lambda
    lambda_expression lambda_literal function_item function_signature_item closure_expression method
    singleton_method anonymous_function preproc_function_def"""
)
IMPORTS = types(
    """import_statement import_from_statement import_declaration import using_directive using_declaration
    use_declaration namespace_use_declaration export_clause namespace_export"""
)
# `receiver.name`, where the receiver is a value. So the name is a member, unless the value is a module.
VALUE_MEMBERS = types("attribute member_expression selector_expression field_expression")
_MEMBERS = VALUE_MEMBERS | types(
    """field_access member_access_expression navigation_expression method_reference scope_resolution
    scoped_identifier scoped_type_identifier nested_type_identifier nested_identifier qualified_type
    qualified_identifier qualified_name class_constant_access_expression nullsafe_member_access_expression"""
)
# Calls that hold their receiver and name themselves: the fields of those.
_METHOD_CALLS = {
    "call": ("receiver", "method"),
    "method_invocation": ("object", "name"),
    "member_call_expression": ("object", "name"),
    "nullsafe_member_call_expression": ("object", "name"),
    "scoped_call_expression": ("scope", "name"),
}
_CALLS = types(
    """call call_expression new_expression invocation_expression function_call_expression macro_invocation
    object_creation_expression decorator jsx_opening_element jsx_self_closing_element"""
)
# These stand for their first child.
GENERICS = types("generic_type generic_name generic_function template_type template_function template_method")
WRAPPERS = GENERICS | types(
    """type type_annotation user_type named_type optional_type nullable_type pointer_type type_elem variable_name
    parenthesized_expression await await_expression non_null_expression try_expression constructor_invocation"""
)
_HERITAGE = types(
    """class_heritage extends_clause implements_clause extends_type_clause superclass super_interfaces
    extends_interfaces base_list base_clause class_interface_clause base_class_clause delegation_specifier"""
)
_TYPE_PLACES = types("type type_annotation user_type named_type type_argument_list")


def ancestors(node: Node) -> Iterator[Node]:
    for _ in range(MAX_DEPTH):
        if (parent := node.parent) is None:
            return
        yield (node := parent)


def is_field(node: Node, parent: Node, *fields: str) -> bool:
    return any(node in parent.children_by_field_name(field) for field in fields)


def field(node: Node, *fields: str) -> Node | None:
    """The first of these fields that the node has."""
    return next(filter(None, map(node.child_by_field_name, fields)), None)


def member_parts(node: Node) -> tuple[Node | None, Node] | None:
    """The receiver and the name in `receiver.name`, or in a call of a method."""
    if fields := _METHOD_CALLS.get(node.type):
        name = field(node, fields[1])
        return (field(node, fields[0]), name) if name else None
    if node.type in _MEMBERS and node.named_child_count > 1:
        return node.named_children[0], node.named_children[-1]
    return None


def callee(node: Node) -> Node | None:
    """What a call calls."""
    if node.type not in _CALLS or not node.named_child_count or member_parts(node):
        return None
    return field(node, "function", "constructor", "type") or node.named_children[0]


def receiver_of(name: Node) -> Node | None:
    node, parent = name, name.parent
    if parent and parent.type in GENERICS and parent.named_children[0] == node:
        node, parent = parent, parent.parent
    if parent and parent.type in ("member_binding_expression", "field_designator"):
        # `a?.name` in C#, and `.name = 1` in C: there is a receiver, but not here.
        return parent
    parts = member_parts(parent) if parent else None
    return parts[0] if parts and parts[1] == node else None


def is_label(name: Node) -> bool:
    """Whether it only names an argument, a key or an attribute, or closes a tag."""
    parent = name.parent
    if parent is None or parent.type in ("jsx_attribute", "jsx_closing_element", "package_clause"):
        return True
    if parent.type == "literal_element" and (pair := parent.parent) and is_field(parent, pair, "key"):
        # In Go, the key of a map or an array is a value, and that of a struct a label.
        built = pair.parent and pair.parent.parent and field(pair.parent.parent, "type")
        return not (built and built.type.endswith(("map_type", "array_type", "slice_type")))
    if parent.type == "value_argument":
        return name.next_sibling is not None
    return parent.type in ("keyword_argument", "argument", "pair", "field_initializer") and is_field(
        name, parent, "name", "key", "field"
    )


def kind_of(name: Node, data: bytes) -> ReferenceKind:
    """What the code does with the name."""
    whole = name
    for parent in ancestors(name):
        parts = member_parts(parent)
        if parts and parts[1] == whole and parent.type in _METHOD_CALLS:
            return "call"
        if parts and parts[0] == whole and data[slice(*parts[1].byte_range)] == b"new":
            return "call"
        is_wrapped = parent.type in WRAPPERS or parent.type in ("subscript", "member_binding_expression")
        if not ((parts and parts[1] == whole) or (is_wrapped and parent.named_children[0] == whole)):
            break
        whole = parent
    else:
        return "use"
    if _is_base(whole, parent, data):
        return "subclass"
    if callee(parent) == whole and not (whole.type == "subscript" and parent.type == "call"):
        return "call"
    # The arguments of a macro in Rust are only tokens.
    if parent.type == "token_tree" and data.startswith(b"(", name.end_byte):
        return "call"
    around = {each.type for each in (whole, *ancestors(whole))}
    if around & IMPORTS:
        return "import"
    is_type = name.type == "type_identifier" or is_field(whole, parent, "type", "returns")
    return "type" if is_type or around & _TYPE_PLACES else "use"


def bases(class_node: Node, data: bytes) -> Iterator[Node]:
    """What a class extends, implements, includes or embeds."""
    level = [class_node]
    for _ in range(4):
        children = [(child, parent) for parent in level for child in parent.named_children]
        yield from (child for child, parent in children if _is_base(child, parent, data))
        level = [child for child, _ in children if child.type not in FUNCTIONS and child.type not in CLASSES]


def _is_base(node: Node, parent: Node, data: bytes) -> bool:
    if not (node.type in NAMES or node.type in WRAPPERS or node.type in _MEMBERS or node.type == "subscript"):
        return False
    if parent.type in _HERITAGE or (parent.type == "impl_item" and is_field(node, parent, "trait")):
        return True
    if (above := parent.parent) is None:
        return False
    match parent.type:
        case "argument_list" if above.type == "call" and (method := field(above, "method")):
            return data[slice(*method.byte_range)] in (b"include", b"extend", b"prepend")
        case "argument_list" | "trait_bounds":
            return above.type in ("class_definition", "trait_item")
        case "type_list":
            return above.type in _HERITAGE
        case "use_declaration":
            # A trait in PHP. Rust's import has the same name, and an argument.
            return field(parent, "argument") is None
        case "field_declaration":
            return field(parent, "name", "declarator") is None and is_field(node, parent, "type")
    return parent.type == "interface_type" and node.type == "type_elem"
