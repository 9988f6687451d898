"""MongoDB's and Firestore's collections, which all their drivers reach in the same way."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import OPEN, Finding
from stratagraph.model.findings.data import Connection, Statement, Store
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import READ, WRITE, Use
from stratagraph.rules.api import Library, Rules, Term, is_known
from stratagraph.rules.kits.addresses import address, address_in, store_at

MAX_LINKS = 100


class System(NamedTuple):
    """Methods are in snake case here, and `spellings` gives each driver's own."""

    name: str
    reads: str
    writes: str


MONGO = System(
    "mongo",
    "find find_one aggregate count count_documents estimated_document_count distinct watch"
    " as_queryable",
    "insert insert_one insert_many update update_one update_many update_by_id replace_one save"
    " remove delete_one delete_many bulk_write find_one_and_update find_one_and_replace"
    " find_one_and_delete find_and_modify",
)
FIRESTORE = System(
    "firestore",
    "get stream documents list_documents on_snapshot snapshots get_snapshot add_snapshot_listener",
    "add set create update delete",
)
_SELECTS_COLLECTION = lazy_pattern(r"(?i)(?:get_?)?collection(?:_?group)?")
_SELECTS_DATABASE = lazy_pattern(r"(?i)db|(?:get_?)?database")
_CLIENT = lazy_pattern(r"\w*(?:Mongo|Motor)Client|PyMongo")


def spellings(names: str) -> list[str]:
    """In snake, camel and Pascal case, the last also with `Async`, and with Go's `ID`."""
    pascal = [name.title().replace("_", "") for name in names.split()]
    camel = [name[0].lower() + name[1:] for name in pascal]
    others = [each for name in pascal for each in (f"{name}Async", name.replace("ById", "ByID"))]
    return list(dict.fromkeys([*names.split(), *camel, *pascal, *others]))


def add_collections(rules: Rules, store: str, library: Library) -> None:
    system = MONGO if store == MONGO.name else FIRESTORE
    proof = re.compile(library.pattern or "|".join(map(re.escape, library.modules)))
    writes = spellings(system.writes)

    @rules.on_call(" ".join([*spellings(system.reads), *writes]))
    def operation(call: Term) -> Iterator[Finding]:
        is_proven = proof.match(call.external) is not None
        # A file outside any project may use anything.
        if not (is_proven or call.unit.project is None or library.is_used(call.tracer, call.unit)):
            return
        # A batch or a transaction is handed the document.
        for held in (call.receiver, *call.arguments[: system is FIRESTORE]):
            if call.symbol is None and (found := _collections(held, proof, system)):
                access = WRITE if call.written in writes else READ
                for each in found:
                    yield from used(call, each, system, access)
                return

    if system is MONGO:

        @rules.on_call("MongoClient AsyncMongoClient AsyncIOMotorClient ApplyURI connect")
        def client(call: Term) -> Iterator[Finding]:
            if proof.match(call.external) and (store := mongo_store(call)).addresses:
                yield Connection(call.place, store)


def mongo_store(call: Term) -> Store:
    return store_at(map(address_in, call.argument(0, "host").texts()), MONGO.name)


def used(call: Term, collection: Term, system: System, access: str) -> Iterator[Finding]:
    """`collection` is where it is selected. If a wrapper is told its name, the caller uses it."""
    is_wrapped = not collection.frames and any(OPEN in t for t in _name(collection).texts())
    for each in collection.supplied(_name) if is_wrapped and collection.is_call else [collection]:
        names = [each.name] if each.op is ex.Member else _name(each).texts()
        # Firestore's paths name collections and documents by turns.
        last = [n.strip("/").split("/")[::2][-1] for n in names] if system is FIRESTORE else names
        uses = tuple([Use(access, name) for name in last if name and is_known(name)])
        is_callers = each != collection and each.frames[-1].function.form != "constructor"
        if uses:
            yield Statement((each if is_callers else call).place, uses, _store(each, system))


def _name(selection: Term) -> Term:
    if selection.op is ex.Subscript:
        return selection.key
    return selection.argument(0, "name")


def _holder(selection: Term) -> Term:
    return selection.target if selection.op is ex.Subscript else selection.receiver


def _collections(held: Term, proof: re.Pattern[str], system: System) -> list[Term]:
    found, pending = [], [held]
    for term in pending:
        if not term or len(pending) > MAX_LINKS:
            continue
        for origin in term.origins(callers=True):
            if origin.is_call and _SELECTS_COLLECTION.fullmatch(origin.written):
                if proof.match(origin.external) or _is_untyped(origin):
                    found.append(origin)
            elif system is FIRESTORE and _is_document_path(origin, proof):
                found.append(origin)
            elif origin.is_call:
                if system is FIRESTORE or origin.written.lower() not in ("doc", "document"):
                    pending.append(origin.receiver)
            elif (
                origin.op in (ex.Member, ex.Subscript)
                and origin.unit.language.traits.has_dynamic_members
            ):
                found += [origin] if system is MONGO and _database(_holder(origin)) else []
    return found


def _is_document_path(call: Term, proof: re.Pattern[str]) -> bool:
    """`db.doc("cities/oslo")`."""
    is_document = call.is_call and call.written.lower() in ("doc", "document")
    return is_document and bool(proof.match(call.external)) and "/" in _name(call).texts()[0]


def _is_untyped(call: Term) -> bool:
    """As the `db` that a callback is given."""
    return call.symbol is None and bool(call.receiver) and call.receiver.value is None


def _database(held: Term) -> Term | None:
    """Where the database is selected, or what is declared as one."""
    for origin in held.origins(callers=True):
        if origin.is_call and _SELECTS_DATABASE.fullmatch(origin.written):
            return origin
        clients = _holder(origin).origins(True) if origin.op in (ex.Member, ex.Subscript) else []
        if any(_CLIENT.fullmatch(each.written) for each in clients):
            return origin
    is_declared = re.fullmatch(r"(pymongo|motor)\..*([dD]atabase)", held.external)
    return held if is_declared else None


def _store(collection: Term, system: System) -> Store:
    database = _database(_holder(collection)) if system is MONGO else None
    if database is None:
        return Store(system.name)
    names = [database.name] if database.op is ex.Member else _name(database).texts()
    made = [each for each in _holder(database).origins() if each.is_call]
    if any(each.written == "PyMongo" for each in made):  # its `db` is whichever the URL names
        return Store(system.name)
    urls = [text for each in made for text in each.argument(0, "host").texts()]
    hosts = [found[1] for url in urls if (found := re.search(r"//(?:.*@)?([^/?]*)", url))]
    return store_at([address(name, host) for name in names for host in hosts or [""]], system.name)
