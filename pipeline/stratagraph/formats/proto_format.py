"""Protocol Buffers: Types for services, messages and enums, with their methods and fields.

`data` has `package`, `namespaces` (where each language's generated code goes) and `rpcs`
(each service's methods). `http` has the verbs and routes of `google.api.http`, by `Service.Method`.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, cast

from stratagraph.model.languages import DOCUMENTS, Language

if TYPE_CHECKING:
    from stratagraph.model.facts import Definition, Facts

LANGUAGES = (
    Language(
        "protobuf",
        DOCUMENTS,
        "proto",
        (".proto",),
        test_paths=r"(?i)/(?:tests?|__tests__|testdata|[^/]*\.\w*tests?)/",
    ),
)

# Where a file publishes its names, folded.
SERVICES, METHODS = "rpc services", "rpc methods"
MESSAGES = "proto messages"  # those at the top, and enums, each after its package

_TOKEN = (
    r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|[{};]|[^{};"'/]+|/"""
)
_NAMESPACE = r"""option (?:go_package|java_package|csharp_namespace) ?= ?["']([^"';]*).*"""
_RPC = r"rpc (\w+) ?\(([\w. ]+)\) ?returns ?\(([\w. ]+)\)"
# With no type, it is a value of an enum.
FIELD = r"(?:(?P<type>[\w.<>, ]*?[\w>]) ?(?<!\w))??(?P<name>\w+) ?= ?(?P<number>-?\d\w*)"
_FORMS = {"message": "struct", "enum": "enum"}
_HTTP_RULE = r"""\b(get|put|post|delete|patch) ?[:=] ?["'](/[^"']*)"""


def folded(name: str) -> str:
    """What all of a name's spellings in generated code have in common."""
    return name.replace("_", "").lower()


def lower(text: str, language: Language) -> Facts[Definition]:
    from stratagraph.model import expressions as ex
    from stratagraph.model import facts as f

    facts: Facts[Definition] = f.Facts(expressions=[ex.Unknown()])
    sites: list[int] = []
    package, namespaces = "", []
    services: dict[str, list[str]] = {}
    blocks: list[int | None] = []  # the open ones, each with its definition
    http: dict[str, list[list[str]]] = {}
    is_in_http = False  # inside an option that gives a method HTTP routes
    for statement, end, line, end_line in _statements(text):
        found, types = None, ""
        outer = blocks[-1] if blocks else f.FILE
        form = facts.definitions[outer].form if blocks and outer is not None else ""
        if (
            len(blocks) > 1
            and blocks[1] is not None
            and facts.definitions[blocks[1]].form == "method"
        ):
            if len(blocks) == 2:
                is_in_http = "google.api.http" in statement
            method = facts.definitions[blocks[1]]
            for verb, template in re.findall(_HTTP_RULE, statement) if is_in_http else ():
                name = f"{facts.definitions[method.parent].name}.{method.name}"
                http.setdefault(name, []).append([verb.upper(), _route(template)])
        if end == "}":
            if not blocks:
                facts.problem = f"invalid .proto file: a brace at line {end_line} closes nothing"
                break
            if (closed := blocks.pop()) is not None:
                facts.definitions[closed].end_line = end_line
            continue
        if outer is not None and (kind := re.fullmatch(r"(message|enum) (\w+)", statement)):
            found = f.Definition(f.TYPE, _FORMS[kind[1]], kind[2], outer, line, end_line)
        elif form == "struct" and statement.startswith("oneof ") and end == "{":
            blocks.append(outer)  # its fields are the message's
            continue
        elif outer is not None and form in _FORMS.values():
            if (field := re.match(FIELD, statement)) and not statement.startswith("option "):
                form = "field" if field["type"] else "constant"
                found = f.Definition(f.FIELD, form, field["name"], outer, line, end_line)
                statement, types = field[0], field["type"] or ""
        elif not blocks:
            if named := re.fullmatch(r"package ([\w. ]+)", statement):
                package = named[1].replace(" ", "")
            elif named := re.fullmatch(_NAMESPACE, statement):
                namespaces.append(named[1])
            elif named := re.fullmatch(r"service (\w+)", statement):
                services.setdefault(named[1], [])
                found = f.Definition(f.TYPE, "interface", named[1], f.FILE, line, end_line)
        elif outer is not None and form == "interface" and (rpc := re.fullmatch(_RPC, statement)):
            services[facts.definitions[outer].name].append(rpc[1])
            found = f.Definition(f.FUNCTION, "method", rpc[1], outer, line, end_line)
            types = f"{rpc[2]} {rpc[3]}"
        for name in re.findall(r"(?<![\w.])(?:[\w.]*\.)?[A-Z][\w.]*", types):
            sites.extend((f.READ, len(facts.expressions), len(facts.definitions), line))
            facts.expressions.append(ex.TypeName(name, cast(int, outer)))
        if end == "{":
            blocks.append(len(facts.definitions) if found and found.kind != f.FIELD else None)
        if found:
            found.signature = statement
            facts.definitions.append(found)
    if blocks:
        facts.problem = "invalid .proto file: a block is not closed"
    facts.set_sites(sites)
    facts.data = {"package": package, "namespaces": namespaces, "rpcs": services, "http": http}
    tops = [e for e in facts.definitions if e.parent == f.FILE and e.form in _FORMS.values()]
    if tops:
        facts.published[MESSAGES] = list(dict.fromkeys(f"{package}.{e.name}" for e in tops))
    if services:
        methods = [method for each in services.values() for method in each]
        for space, names in ((SERVICES, services), (METHODS, methods)):
            facts.published[space] = list(dict.fromkeys(map(folded, names)))
    return facts


def _route(template: str) -> str:
    """`{name=shelves/*}` is `shelves/{name}`, and `{name=**}` takes the rest."""

    def variable(found: re.Match[str]) -> str:
        return re.sub(r"\*(\*?)", lambda stars: f"{{{stars[1]}{found[1]}}}", found[2])

    return re.sub(r"\{([\w.]+)=([^}]*)\}", variable, template)


def _statements(text: str) -> list[tuple[str, str, int, int]]:
    """Each one's text without comments, the mark that ends it, and its first and last line."""
    statements = []
    parts: list[str] = []
    line, first = 1, 0
    for token in re.findall(_TOKEN, text):
        if token in ("{", "}", ";"):
            statements.append((" ".join(" ".join(parts).split()), token, first or line, line))
            parts, first = [], 0
        elif not token.startswith(("//", "/*")) and (words := token.lstrip()):
            first = first or line + token.count("\n") - words.count("\n")
            parts.append(words)
        line += token.count("\n")
    return statements
