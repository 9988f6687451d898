"""Prisma's schemas: `models`, one for each site, with their tables and fields."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from stratagraph.model.languages import DOCUMENTS, Language

if TYPE_CHECKING:
    from stratagraph.model.facts import Definition, Facts

LANGUAGES = (Language("prisma", DOCUMENTS, "prisma", (".prisma",)),)

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_BLOCK = rf'(?m)^[ \t]*(model|view|datasource)\s+(\w+)\s*\{{((?:{_STRING}|[^{{}}"])*+)\}}'
_NAME = r'\(\s*(?:name:\s*)?"([^"]+)"'


def lower(text: str, language: Language) -> Facts[Definition]:
    from stratagraph.model import facts as f

    text = re.sub(rf"({_STRING})|//.*", r"\1", text)
    facts: Facts[Definition] = f.Facts(data={"models": []})
    sites: list[int] = []
    line, counted = 1, 0
    for block in re.finditer(_BLOCK, text):
        kind, name, body = block.groups()
        if kind == "datasource":
            facts.data["provider"] = _found(r'provider\s*=\s*"(\w+)"', body)
            facts.data["variable"] = _found(r'\burl\s*=\s*env\("(\w+)"\)', body)
        else:
            line, counted = line + text.count("\n", counted, block.start()), block.start()
            sites.extend((f.MENTIONED, f.NOTHING, f.FILE, line))
            facts.data["models"].append(_model(name, body))
    if len(re.findall(r"(?m)^[ \t]*(?:model|view)\s+\w+\s*\{", text)) > len(facts.data["models"]):
        facts.problem = "partly parsed: a model is not closed"
    facts.set_sites(sites)
    facts.published = {"prisma": ["schema"]}
    return facts


def _model(name: str, body: str) -> dict[str, Any]:
    """A field is its name, its type, whether it is a list, its column and its relation's name."""
    fields = [
        [field, kind, bool(many), _found(f"@map{_NAME}", rest), _found(f"@relation{_NAME}", rest)]
        for field, kind, many, rest in re.findall(r"(?m)^[ \t]*(\w+)[ \t]+(\w+)(\[\])?(.*)", body)
    ]
    table, schema = _found(f"@@map{_NAME}", body), _found(f"@@schema{_NAME}", body)
    return {"name": name, "table": table or name, "schema": schema, "fields": fields}


def _found(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[1] if match else ""
