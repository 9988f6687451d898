"""What may run each symbol: its callers, and the ways that leave no call in the source.

A Type counts as run where an object of it may exist, and a File where it is loaded.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import dirname

from stratagraph.model.ids import SLOT_MASK
from stratagraph.model.languages import language_of, traits_of
from stratagraph.query.graph import Graph, Node
from stratagraph.query.hierarchy import variants
from stratagraph.query.selection import hooks
from stratagraph.query.selection.suite import File, Suite
from stratagraph.query.selection.usage import Usage
from stratagraph.query.steps import IS_VARIANT

_BASES = ("INHERITS", "IMPLEMENTS")
_IMPLICITLY = "may implicitly run"
_VERBS = ("get", "post", "put", "patch", "delete", "head", "options", "request", "open")
# Named in a runner's settings, and often kept outside the folders of tests.
_RUNNER_SETUP = re.compile(r"(?i)(setup[-_.]?tests?|(tests?|jest|global)[-_.]?setup)\.\w+$")
_NOT_THE_PRODUCT = re.compile(
    r"(?i)(?:^|/)_?(?:examples?|samples?|demos?|docs?|scripts?|tools|bench\w*|migrations)/"
    r"|(?:^|/)(?:setup|noxfile|__main__|[^/]*\.config|[^/]*\.d)\.\w+$"
)


@dataclass(slots=True)
class Causes:
    users: dict[int, str] = field(default_factory=dict)
    """The nodes that may run it, each with what it is to this one."""
    dispatchers: dict[int, str] = field(default_factory=dict)
    """The same for those that run it only in a test that has an object of `owner`."""
    owner: int | None = None
    tests: int = 0
    """The tests that may run it with nothing in between."""


class CauseFinder:
    def __init__(self, graph: Graph, suite: Suite) -> None:
        self.graph, self.suite = graph, suite
        self.usage = Usage(graph)
        self._is_picked: dict[tuple[int, str], bool] = {}
        self._has_foreign_base: dict[int, bool] = {}

    def read_through(self, graph: Graph) -> None:
        """Each query has a connection of its own to the same generation."""
        self.graph = self.usage.graph = graph

    def find(self, ids: Iterable[int]) -> dict[int, Causes]:
        """Many at once, since each step asks the database once for all of them."""
        nodes = self.graph.load(ids)
        functions = [node for node in nodes if node.kind == "Function"]
        overridden = self.usage.overridden([node.id for node in functions])
        bases = self.graph.load({base for own in overridden.values() for base in own})
        self.usage.load([*nodes, *bases])
        self.usage.load_names(node.name for node in nodes if node.kind in ("Function", "Type"))
        return {node.id: self._causes(node, overridden.get(node.id, [])) for node in nodes}

    def _causes(self, node: Node, overridden: list[int]) -> Causes:
        causes = Causes(self.usage.users(node.id))
        file = self.suite.file_of(node.id)
        if file is None:
            self._add_senders(node, causes)
            return causes
        if file.is_test or node.is_test:
            causes.tests = self.suite.bits.get(file.id, 0)
        if node.kind == "File":
            self._add_loaders(file, causes)
            return causes
        owner = self.usage.owner(node)
        if not causes.users:
            for twin in variants(self.graph, node):
                causes.users[twin.id] = IS_VARIANT
        if node.kind == "Type":
            self._add_makers(node, owner, file, causes)
        elif owner.kind == "Type" or (owner.kind == "Member" and node.kind == "Function"):
            self._add_object_users(node, owner, overridden, causes)
        elif owner.kind == "Function":
            causes.users.setdefault(owner.id, "holds")
        else:
            self._add_file_users(node, file, overridden, causes)
        return causes

    def _add_object_users(
        self, node: Node, owner: Node, overridden: list[int], causes: Causes
    ) -> None:
        """For a method or a field."""
        by_name = self.usage.by_name[node.name] if node.kind == "Function" else ()
        causes.dispatchers = dict.fromkeys(by_name, "may call")
        if not node.is_constructor:
            for base in overridden:
                causes.dispatchers |= dict.fromkeys(self.usage.users(base), "may call")
        is_called = bool(causes.users or causes.dispatchers)
        if not causes.dispatchers and self._is_only_tested(causes) and self._is_global(owner):
            is_called = False  # a library that is handed the object may call it by its name
        if self._is_used(owner.id):
            causes.owner = owner.id
        if not is_called or self._is_hook(node, owner, overridden):
            causes.users.setdefault(owner.id, _IMPLICITLY)

    def _is_hook(self, node: Node, owner: Node, overridden: list[int]) -> bool:
        """Whether any user of its type may run it, beyond the calls that the graph has."""
        traits, props = traits_of(node.language), node.props
        if node.kind == "Member" or node.is_constructor or hooks.is_special(node):
            return True
        if owner.kind == "Member":  # an object literal, which may stand for any interface
            return True
        if props["form"] in ("property", "setter"):
            # Only a call on an unknown receiver is recorded, and not a read.
            return traits.is_duck_typed or hooks.is_registered(owner)
        family = [node, *self.graph.load(overridden)]
        if any(map(self._is_given_to_library, family)):
            return True
        root = family[-1]
        if self.usage.owner(root).props.get("form") != "interface" and hooks.fulfils_foreign_method(
            root
        ):
            return True
        if traits.is_duck_typed and self._is_picked_by_prefix(node, owner):
            return True
        if props["visibility"] == "private" and not traits.has_no_access_control:
            return False
        is_marked = traits.marks_overrides
        return not is_marked and self._extends_library(owner)

    def _is_picked_by_prefix(self, method: Node, type_: Node) -> bool:
        """As in `getattr(self, "visit_" + kind)`: several with its prefix have no callers."""
        prefix = method.name.partition("_")[0]
        if not prefix:
            return False
        if (type_.id, prefix) not in self._is_picked:
            alike = self.usage.methods_starting(type_.id, f"{prefix}_")
            idle = [each for each in alike if not self.usage.users(each)] if len(alike) > 2 else []
            self._is_picked[type_.id, prefix] = len(idle) > 2
        return self._is_picked[type_.id, prefix]

    def _is_given_to_library(self, method: Node) -> bool:
        """By an annotation from outside. One of the repository's own shows as a call."""
        if not hooks.is_registered(method):
            return False
        own = [each.name for each in self.graph.targets(method, "CALLS")]
        return hooks.is_registered(method, own if traits_of(method.language).is_duck_typed else [])

    def _add_makers(self, node: Node, owner: Node, file: File, causes: Causes) -> None:
        ways = set(causes.users.values())
        if ways & {"calls", "inherits"} and not hooks.is_registered(node):
            causes.users = {
                user: how
                for user, how in causes.users.items()
                if how != "uses" or not self._only_declares(self.graph[user], node)
            }
        if traits_of(node.language).is_duck_typed:
            causes.users = dict.fromkeys(self.usage.by_name[node.name], "may call") | causes.users
        if owner.kind != "File":  # as a model's `Meta`, or a class inside a function
            causes.users.setdefault(owner.id, "holds")
        elif self._is_only_tested(causes):
            if hooks.is_registered(node) or not causes.users:
                # A container gives it to what asks for one of its bases.
                for edge in self.graph.edges_from([node.id], _BASES):
                    causes.users.setdefault(edge.dst, "may be given")
            if (
                hooks.is_registered(node)
                or hooks.bases_written(node)
                or not causes.users
                or traits_of(node.language).is_duck_typed
            ):
                causes.tests |= self._finding_by_name(file, node)
            if not causes.users or hooks.is_registered(node):
                causes.users.setdefault(file.id, "may load")

    def _only_declares(self, user: Node, type_: Node) -> bool:
        """A framework makes the arguments of what it calls, and the fields of what it decodes."""
        is_duck_typed = traits_of(user.language).is_duck_typed
        if hooks.is_registered(user):
            return False
        if user.kind == "File":
            return is_duck_typed and bool(self._makers(type_))
        if user.kind == "Type":
            return is_duck_typed and user.props["form"] in ("alias", "interface")
        if user.kind == "Function" and not user.is_constructor:
            return hooks.is_only_declared(user, type_)
        owner = self.usage.owner(user)
        is_made_for_it = owner.kind == "Type" and (
            hooks.is_registered(owner) or self._extends_library(owner)
        )
        return is_duck_typed and not is_made_for_it and hooks.is_only_declared(user, type_)

    def _add_file_users(
        self, node: Node, file: File, overridden: list[int], causes: Causes
    ) -> None:
        """For a function or a variable at the top of a file."""
        traits = traits_of(node.language)
        if node.kind == "Function":
            for base in overridden:
                causes.users = dict.fromkeys(self.usage.users(base), "may call") | causes.users
            if traits.is_duck_typed:
                callers = self.usage.by_name[node.name]
                causes.users = dict.fromkeys(callers, "may call") | causes.users
        if file.is_test and node.name in traits.setup_functions:
            causes.tests |= self.suite.beside(file)
        is_found = hooks.is_registered(node) or (file.is_test and not causes.users)
        if is_found and self._is_only_tested(causes) and not (file.is_test and causes.users):
            causes.tests |= self._finding_by_name(file, node)
        if "is handled by" in causes.users.values():
            causes.users.pop(file.id, None)  # it is registered there, or run only as a script
        elif node.name in traits.load_functions or (is_found and not file.is_test):
            causes.users.setdefault(file.id, "may load")
        elif not causes.users and (node.kind == "Member" or traits.is_duck_typed):
            # A module's special function runs for names that have no edge, so it would hand its
            # importers to all that it uses. They count only when it changes itself.
            causes.users = {} if hooks.is_special(node) else {file.id: "may load"}

    def _add_loaders(self, file: File, causes: Causes) -> None:
        suite, folder = self.suite, dirname(file.path)
        traits, language = traits_of(file.language), language_of(file.path)
        neighbours = suite.folders[folder]
        if language and language.namespaces_by_folder and not file.is_test:
            for each in neighbours:
                if each.language == file.language and each is not file:
                    causes.users.setdefault(each.id, "is built with")
        elif file.path.rpartition("/")[2] == traits.package_file:
            inside = [each for each in neighbours if each.language == file.language]
            for each in [*inside, *self._packages_in(folder, traits.package_file)]:
                causes.users.setdefault(each.id, "is inside")
        is_setup = re.search(traits.folder_setup, f"/{file.path}")
        if (file.is_test and is_setup) or not causes.users:
            causes.tests |= self._finding_by_name(file, None)

    def _finding_by_name(self, file: File, symbol: Node | None) -> int:
        """The tests in which a runner or a framework may find a file or a symbol by itself."""
        suite, traits = self.suite, traits_of(file.language)
        if file.is_test:
            if file.id in suite.bits:
                return 0
            if re.search(traits.folder_setup, f"/{file.path}"):
                return suite.under(dirname(file.path))
            is_marked = symbol is not None and hooks.is_registered(symbol)
            is_found = is_marked or file.id not in suite.imported_tests
            return self._tests_around(file) if is_found and not suite.is_data(file) else 0
        if _RUNNER_SETUP.search(file.path):
            return suite.of_project(file.project)
        if _NOT_THE_PRODUCT.search(file.path):
            return 0
        is_plugin = symbol is not None and traits.is_duck_typed and self._may_be_plugin(file)
        return suite.seeing(file.project) if is_plugin or file.project in self._served else 0

    def _tests_around(self, file: File) -> int:
        """Those of its project, under the nearest folder that has any."""
        own, folder = self.suite.of_project(file.project), dirname(file.path)
        while folder and not own & self.suite.under(folder):
            folder = dirname(folder)
        return own & self.suite.under(folder)

    def _add_senders(self, node: Node, causes: Causes) -> None:
        """For an endpoint or an entry point. A test's request with no known target may reach it."""
        if node.kind == "Endpoint" and not node.is_test:
            causes.tests = self._vague_senders
        if node.kind in ("Endpoint", "EntryPoint") and not node.is_test:
            causes.tests = (causes.tests | self._black_boxes) & self.suite.seeing(node.project)

    @cached_property
    def _black_boxes(self) -> int:
        """The tests that import nothing of the repository, and so may start its programs."""
        importing = {edge.src for edge in self.graph.edges_from(self.suite.bits, ("IMPORTS",))}
        bits, tests = self.suite.bits, self.suite.tests
        return sum(bits[each.id] for each in tests if each.is_test and each.id not in importing)

    @cached_property
    def _vague_senders(self) -> int:
        graph, tests = self.graph, 0
        condition = "kind = 'ExternalService' AND json_extract(props, '$.status') = 'unknown'"
        requests = [node.id for node in graph.select(condition) if node.is_test]
        senders = [edge.dst for edge in graph.edges_from(requests, ("CALLED_BY",))]
        self.usage.load_names(_VERBS)
        senders += [sender for verb in _VERBS for sender in self.usage.by_name[verb]]
        files = {sender & ~SLOT_MASK for sender in senders}
        files = {each for each in files if self.suite.files[each].is_test}
        for file in files | graph.closure(files, ("IMPORTS",), inward=True):
            tests |= self.suite.bits.get(file, 0)
        return tests

    @cached_property
    def _served(self) -> set[str | None]:
        """The projects that are applications: a framework loads their parts by name."""
        endpoints = self.graph.select("kind = 'Endpoint'")
        return {
            node.project
            for node in endpoints
            if not (node.is_test or _NOT_THE_PRODUCT.search(node.path or ""))
        }

    def _packages_in(self, folder: str, name: str) -> list[File]:
        below = (self.suite.folders[each] for each in self.suite.subfolders.get(folder, ()))
        return [file for files in below for file in files if file.path.endswith(f"/{name}")]

    def _is_global(self, type_: Node) -> bool:
        """Whether a variable holds an object of it, in a language without interfaces."""
        makers = self._makers(type_) if traits_of(type_.language).is_duck_typed else []
        return any(each.kind == "Member" for each in makers)

    def _makers(self, type_: Node) -> list[Node]:
        """What constructs it, outside tests."""
        callers = [user for user, how in self.usage.users(type_.id).items() if how == "calls"]
        return [each for each in self.graph.load(callers) if not each.is_test]

    def _may_be_plugin(self, file: File) -> bool:
        """The product never imports it, and it is not one of the modules that users start from."""
        folder = dirname(file.path).removesuffix("src").removesuffix("lib").rstrip("/")
        is_at_top = not folder or folder in self.suite.project_folders
        return not is_at_top and self._is_only_tested(Causes(self.usage.users(file.id)))

    def _is_only_tested(self, causes: Causes) -> bool:
        files = map(self.suite.file_of, causes.users)
        return all(file and file.is_test for file in files)

    def _is_used(self, node: int) -> bool:
        """Reflection makes the objects of a type that nothing names, so they may be anywhere."""
        return bool(self.usage.users(node))

    def _extends_library(self, type_: Node) -> bool:
        if type_.id not in self._has_foreign_base:
            self._has_foreign_base[type_.id] = False  # in case it inherits from itself
            bases = self.graph.targets(type_, *_BASES)
            is_foreign = hooks.bases_written(type_) > len(bases)
            self._has_foreign_base[type_.id] = is_foreign or any(map(self._extends_library, bases))
        return self._has_foreign_base[type_.id]
