"""Finds a module's file as the import system would.

Nothing in a repository states `sys.path`, so the roots are those that usual ways of running the
importer give it. Every answer depends on the importer's folder alone, never on its name.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence

from stratagraph.projects.layout import Layout
from stratagraph.projects.model import Project
from stratagraph.projects.paths import ancestors, child, parent

Exists = Callable[[str], bool]

# With what other versions add or have removed, so that the interpreter does not shape the graph.
_OF_OTHER_VERSIONS = """
    aifc annotationlib asynchat asyncore audioop cgi cgitb chunk compression crypt distutils
    imghdr imp lib2to3 mailcap msilib nis nntplib ossaudiodev pipes profiling smtpd sndhdr spwd
    sunau telnetlib uu xdrlib
"""
STANDARD_MODULES = sys.stdlib_module_names.union(_OF_OTHER_VERSIONS.split())
# Built in, frozen or loaded before any project's code: no file can take their place.
_PRELOADED = """
    __future__ __main__ abc builtins codecs collections encodings enum errno functools gc io
    itertools marshal os posixpath re site stat sys time types typing
"""
_NEVER_SHADOWED = frozenset(_PRELOADED.split())


def find_module(
    layout: Layout,
    importer: str,
    dotted: str,
    level: int,
    exists: Exists,
    roots: Callable[[], Sequence[str]] | None = None,
) -> str | None:
    """The module's file, or a namespace package's folder with a final slash ("/" is the root).

    `roots` gives the importer's `search_roots`, for a caller that keeps them.
    """
    relative = dotted.replace(".", "/")
    if level:
        above = list(ancestors(parent(importer)))
        return _find(above[level - 1 : level], relative, exists, namespace=True)
    head = dotted.partition(".")[0]
    if not head or head in _NEVER_SHADOWED:
        return None
    project = layout.project_of(importer, "python")
    manifest = project.manifest if project else None
    if head in STANDARD_MODULES:
        top = project.folder if project else ""
        return None if _is_package(top, exists) else _find([top], relative, exists)
    if head.lower() in layout.cached(_installed, manifest):
        # An installed package loses only to a real module in a stated root.
        stated = layout.cached(_stated_roots, manifest)
        return _find([root for root in stated if not _is_package(root, exists)], relative, exists)
    renamed = layout.cached(_package_folders, manifest)
    if head in renamed:
        return _find([renamed[head]], relative[len(head) + 1 :], exists, namespace=True)
    searched = roots() if roots else search_roots(layout, importer, exists)
    return _find(searched, relative, exists, namespace=True)


def search_roots(layout: Layout, importer: str, exists: Exists) -> tuple[str, ...]:
    """The folders in which the importer's absolute imports are looked for, in order."""
    project = layout.project_of(importer, "python")
    home = project.folder if project else ""
    # A script's own folder, the top of a package chain, and the tops of namespace packages.
    tops = [above for above in ancestors(parent(importer)) if not _is_package(above, exists)]
    inner = [top for top in tops if len(top) >= len(home)]
    stated = layout.cached(_stated_roots, project.manifest if project else None)
    roots = [*inner[:1], *stated, *inner[1:], *tops[len(inner) :], ""]
    outer = project
    while outer and outer.folder:
        outer = layout.project_of(outer.folder, "python")
        roots += outer.settings.get("source_roots", ()) if outer else ()
    roots += (source for top in tops if exists((source := child(top, "src")) + "/"))
    return tuple(dict.fromkeys(roots))


def _seen(layout: Layout, manifest: str | None) -> list[Project]:
    """The project, then the others that it sees."""
    if manifest is None:
        return []
    others = sorted(layout.visible(layout.projects[manifest], "python") - {manifest})
    return [layout.projects[each] for each in (manifest, *others)]


def _stated_roots(layout: Layout, manifest: str | None) -> list[str]:
    return [root for each in _seen(layout, manifest) for root in each.settings["source_roots"]]


def _package_folders(layout: Layout, manifest: str | None) -> dict[str, str]:
    projects = reversed(_seen(layout, manifest))
    return dict(pair for each in projects for pair in each.settings["package_folders"].items())


def _installed(layout: Layout, manifest: str | None) -> frozenset[str]:
    """The likely import names of the outside packages of a project and of those around it."""
    if manifest is None:
        return frozenset()
    around = (layout.project_at(up, "python") for up in ancestors(layout.projects[manifest].folder))
    names = (name for project in around if project for name in project.packages)
    return frozenset(name.replace("-", "_") for name in names)


def _find(
    roots: Sequence[str], relative: str, exists: Exists, *, namespace: bool = False
) -> str | None:
    """A real module in any root comes before a namespace package in the first."""
    head, nested, _ = relative.partition("/")
    portion = None
    for root in roots:
        if nested and not exists(child(root, head) + "/"):
            continue
        path = child(root, relative) if relative else root
        is_folder = not relative or exists(path + "/")
        stems = [child(path, "__init__")] * is_folder + [path] * bool(relative)
        for stem in stems:
            for suffix in (".py", ".pyi"):
                if exists(stem + suffix):
                    return stem + suffix
        if is_folder and namespace:
            portion = portion or path + "/"
    return portion


def _is_package(folder: str, exists: Exists) -> bool:
    return exists(child(folder, "__init__.py")) or exists(child(folder, "__init__.pyi"))
