"""Lowers a Kotlin file's package and imports, and the class that Java sees it as."""

from __future__ import annotations

import re

from tree_sitter import Node

from stratagraph.languages.kotlin import forms
from stratagraph.languages.kotlin.lower_members import lower_declarations
from stratagraph.languages.kotlin.walker import KINDS, KotlinWalker, child_of_kind
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import FILE, NOTHING, Definition

_JVM_NAME = re.compile(r'JvmName\("(\w+)"\)')
_ROUTING = (
    "io.ktor.server.routing",
    "io.ktor.server.resources",
    "io.ktor.server.websocket",
    "io.ktor.routing",
    "org.springframework.web.reactive.function.server",
    "org.springframework.web.servlet.function",
)


def on_source_file(walker: KotlinWalker, node: Node) -> int:
    lower_declarations(walker, node, {})
    if any(each.parent == FILE and each.kind != f.TYPE for each in walker.definitions):
        facade = Definition(f.TYPE, forms.FACADE, walker.facade, FILE, 1, 1, f.HIDDEN)
        facade.namespace = walker.facts.data["package"]
        walker.definitions.append(facade)
    return NOTHING


def on_file_annotation(walker: KotlinWalker, node: Node) -> int:
    if renamed := _JVM_NAME.search(walker.text(node)):
        walker.facade = renamed[1]
    return walker.descend(node)


def _dotted(walker: KotlinWalker, node: Node) -> str:
    written = walker.text(child_of_kind(node, KINDS.identifier))
    return "".join(written.split()).replace("`", "")


def on_package_header(walker: KotlinWalker, node: Node) -> int:
    walker.facts.data["package"] = _dotted(walker, node)
    return NOTHING


def on_import_header(walker: KotlinWalker, node: Node) -> int:
    path = _dotted(walker, node)
    name = path.rpartition(".")[2]
    for part in node.named_children[1:]:
        if part.kind_id == KINDS.wildcard_import:
            name = forms.WILDCARDS
        elif part.kind_id == KINDS.import_alias:
            name = walker.name(part.children[-1])
    add_import(walker, path, name, node.start_point[0] + 1)
    return NOTHING


def add_import(walker: KotlinWalker, path: str, name: str, line: int) -> None:
    if name == forms.WILDCARDS:
        walker.facts.data["wildcards"].append(path)
    walker.has_routes |= path.startswith(_ROUTING)
    imported = walker.intern(ex.ModuleRef(path))
    walker.bind(name, imported)
    walker.sites += (f.IMPORTED, imported, FILE, line)
