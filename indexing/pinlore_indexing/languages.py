"""The languages that have symbols: a table of node types for each, and their parsers.

No tree-sitter query is used, because compiling one costs more than a whole hook may.
"""

import _thread
import os
import sys
from functools import cache
from typing import NamedTuple

import tree_sitter


class Language(NamedTuple):
    """Node types are separated by spaces."""

    name: str
    suffixes: str
    functions: str
    classes: str = ""
    """Their signature is their heading and their public members."""
    types: str = ""
    """Their signature is all of them but private members and the bodies of methods."""
    values: str = ""
    """Constants, variables and fields. One whose value is a function or a class counts as that."""
    namespaces: str = ""
    wrappers: str = ""
    """Nodes whose leading words belong to the definitions inside: `export`, decorators, `template`."""
    through: str = ""
    """Other nodes that may hold definitions."""
    blocks: str = ""
    """Where a line end can stand for `;`, the nodes that list statements."""
    strings: str = ""
    """String nodes whose quotes are a matter of style."""
    nested: tuple[bytes, ...] = ()
    """A function's body is searched for definitions if it holds one of these words."""
    grammar: str = ""
    """`package:function`, unless it is `tree_sitter_NAME:language`."""


_JAVASCRIPT = Language(
    "javascript",
    ".js .jsx .mjs .cjs",
    functions="function_declaration generator_function_declaration method_definition function_signature "
    "method_signature abstract_method_signature",
    classes="class_declaration abstract_class_declaration",
    types="interface_declaration type_alias_declaration enum_declaration",
    values="variable_declarator field_definition public_field_definition property_signature pair "
    "assignment_expression",
    namespaces="internal_module module",
    wrappers="export_statement lexical_declaration variable_declaration ambient_declaration "
    "expression_statement",
    through="statement_block if_statement else_clause try_statement",
    blocks="program statement_block class_body switch_case switch_default interface_body object_type",
    strings="string template_string",
    nested=(b"function", b"=>", b"class"),
)
_C = Language(
    "c",
    ".c",
    functions="function_definition preproc_function_def",
    classes="class_specifier",
    types="struct_specifier union_specifier enum_specifier type_definition alias_declaration "
    "concept_definition",
    values="declaration field_declaration preproc_def",
    namespaces="namespace_definition",
    wrappers="template_declaration",
    through="preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef linkage_specification "
    "declaration_list",
)

LANGUAGES = (
    Language(
        "python",
        ".py .pyi .pyw",
        functions="function_definition",
        classes="class_definition",
        types="type_alias_statement",
        values="assignment",
        wrappers="decorated_definition expression_statement",
        through="block if_statement elif_clause else_clause try_statement except_clause finally_clause "
        "with_statement for_statement while_statement match_statement case_clause",
        blocks="module block",
        strings="string",
        nested=(b"def ", b"def\t", b"class ", b"class\t"),
    ),
    _JAVASCRIPT,
    _JAVASCRIPT._replace(
        name="typescript", suffixes=".ts .mts .cts", grammar="tree_sitter_typescript:language_typescript"
    ),
    _JAVASCRIPT._replace(name="tsx", suffixes=".tsx", grammar="tree_sitter_typescript:language_tsx"),
    Language(
        "go",
        ".go",
        functions="function_declaration method_declaration method_elem",
        types="type_spec type_alias",
        values="const_spec var_spec field_declaration",
        wrappers="const_declaration var_declaration var_spec_list type_declaration",
        through="struct_type interface_type field_declaration_list",
        blocks="source_file statement_list field_declaration_list interface_type const_declaration "
        "var_spec_list type_declaration import_spec_list",
    ),
    Language(
        "rust",
        ".rs",
        functions="function_item function_signature_item macro_definition",
        types="struct_item enum_item union_item trait_item type_item associated_type",
        values="const_item static_item field_declaration",
        namespaces="mod_item impl_item",
        through="foreign_mod_item declaration_list",
        nested=(b"fn ",),
    ),
    Language(
        "java",
        ".java",
        functions="method_declaration constructor_declaration compact_constructor_declaration",
        classes="class_declaration record_declaration",
        types="interface_declaration enum_declaration annotation_type_declaration",
        values="variable_declarator",
        wrappers="field_declaration constant_declaration",
        through="enum_body_declarations",
    ),
    _C,
    # The C++ grammar reads nearly every C header too; the reverse does not hold.
    _C._replace(name="cpp", suffixes=".cpp .cc .cxx .c++ .h .hpp .hh .hxx"),
    Language(
        "csharp",
        ".cs",
        functions="method_declaration constructor_declaration destructor_declaration operator_declaration "
        "indexer_declaration local_function_statement",
        classes="class_declaration struct_declaration record_declaration",
        types="interface_declaration enum_declaration delegate_declaration",
        values="variable_declarator property_declaration event_declaration",
        wrappers="field_declaration event_field_declaration variable_declaration",
        through="namespace_declaration file_scoped_namespace_declaration declaration_list global_statement "
        "preproc_if preproc_else preproc_elif",
        nested=(b"(",),
        grammar="tree_sitter_c_sharp:language",
    ),
    Language(
        "ruby",
        ".rb .rake .gemspec",
        functions="method singleton_method",
        classes="class module",
        values="assignment",
        wrappers="call argument_list",
        through="singleton_class body_statement if unless then else begin do_block",
        blocks="program body_statement block_body then else do begin ensure parenthesized_statements",
        strings="string",
    ),
    Language(
        "php",
        ".php",
        functions="function_definition method_declaration",
        classes="class_declaration trait_declaration",
        types="interface_declaration enum_declaration",
        values="const_element property_element function_call_expression",
        wrappers="const_declaration property_declaration expression_statement",
        through="namespace_definition compound_statement if_statement else_clause else_if_clause colon_block "
        "return_statement object_creation_expression anonymous_class declaration_list",
        strings="string encapsed_string",
        grammar="tree_sitter_php:language_php",
    ),
    Language(
        "kotlin",
        ".kt .kts",
        functions="function_declaration secondary_constructor",
        classes="class_declaration object_declaration",
        types="type_alias",
        values="property_declaration enum_entry",
        through="companion_object class_body block",
        blocks="source_file block class_body lambda_literal",
        nested=(b"fun ",),
    ),
    Language(
        "bash",
        ".sh .bash",
        functions="function_definition",
        values="variable_assignment",
        wrappers="declaration_command",
        through="if_statement elif_clause else_clause compound_statement list case_statement case_item",
        blocks="program compound_statement do_group if_statement elif_clause else_clause while_statement "
        "subshell case_item command_substitution process_substitution",
        strings="string raw_string",
        nested=(b"()", b"function "),
    ),
    Language(
        "lua",
        ".lua",
        functions="function_declaration",
        values="assignment_statement field",
        wrappers="variable_declaration",
        through="block do_statement if_statement elseif_statement else_statement return_statement "
        "expression_list table_constructor",
        blocks="chunk block",
        strings="string",
        nested=(b"function",),
    ),
)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}
_parsers = _thread._local()


def node_types(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


def language_of(path: str) -> Language | None:
    """The language of a file, by its suffix; None for a file that takes only path anchors."""
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower())


def parse(language: Language, source: bytes) -> tree_sitter.Tree:
    """Safe to call from any thread."""
    parsers: dict[str, tree_sitter.Parser] = _parsers.__dict__
    if language.name not in parsers:
        parsers[language.name] = tree_sitter.Parser(grammar(language))
    return parsers[language.name].parse(source)


@cache
def grammar(language: Language) -> tree_sitter.Language:
    package, function = (language.grammar or f"tree_sitter_{language.name}:language").split(":")
    return tree_sitter.Language(getattr(_binding(package), function)())


@cache
def _binding(package: str) -> object:
    """A grammar's compiled module, without its package, whose own imports take some 40 ms."""
    from importlib.machinery import PathFinder

    name = f"{package}._binding"
    beside_tree_sitter = os.path.join(os.path.dirname(tree_sitter.__path__[0]), package)
    spec = None if name in sys.modules else PathFinder.find_spec(name, [beside_tree_sitter])
    if spec and spec.loader and (module := spec.loader.create_module(spec)):
        spec.loader.exec_module(module)
        return module
    return __import__(package)
