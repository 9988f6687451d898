"""The CPU time of a large workspace's first night, of a later one, and of one member's check."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .monorepo import unique_ending
from .process import measure

STRATA = Path(sys.executable).with_name("strata")
MANIFEST = '[project]\nname = "{name}"\ndependencies = ["fastapi", "requests"]\n'
SERVICE = "import requests\nfrom fastapi import FastAPI\napp = FastAPI()\n"
ROUTE = """@app.get("/things/r{route}")
def serve{route}(): return 1
def ask{route}(): return requests.get("http://{peer}/things/r{route}")
"""
MEMBER = '[[repositories]]\nname = "{name}"\nurl = "{name}"\nworkspace = "all"\n'
ROUTES = 8


def git(root, *words):
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.test"]
    subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)


def make_member(root, peer, code):
    root.mkdir()
    for path in code.rglob("*.py") if code else []:
        copy = root / code.name / path.relative_to(code)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes() + unique_ending(path.suffix).encode())
    routes = "".join(ROUTE.format(route=route, peer=peer) for route in range(ROUTES))
    (root / "app.py").write_text(SERVICE + routes)
    (root / "pyproject.toml").write_text(MANIFEST.format(name=root.name))
    git(root, "init", "-qb", "main")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "first")


def rename_route(root):
    app = root / "app.py"
    app.write_text(app.read_text().replace('get("/things/r0")', 'get("/things/renamed")'))


def run(folder, code, members, changed):
    names = [f"svc{number}" for number in range(members)]
    for name, peer in zip(names, [*names[1:], names[0]], strict=True):
        make_member(folder / name, peer, code)
    plan = folder / "plan.toml"
    plan.write_text('output = "out"\n' + "".join(MEMBER.format(name=name) for name in names))
    first = measure([STRATA, "nightly", plan, "--json"])
    for name in names[:changed]:
        rename_route(folder / name)
        git(folder / name, "commit", "-qam", "rename")
    second = measure([STRATA, "nightly", plan, "--json"])
    (graph,) = json.loads(second.output)["graphs"]
    assert graph["check"]["breaks"]["total"] == changed

    # The check has the index alone.
    index = shutil.copytree(folder / "out/indexes/all", folder / "elsewhere/indexes/all")
    rename_route(folder / names[-1])
    check = [STRATA, "check", "--base", "HEAD", "--root", folder / names[-1], "--workspace", index]
    checked = measure(check, statuses=[1])
    print(f"{graph['scan']['files']:,} files, {graph['scan']['nodes']:,} nodes")
    for title, measured in {"first night": first, "next night": second, "check": checked}.items():
        print(title, {name: round(figure, 2) for name, figure in measured.figures.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--code", type=Path, help="a Python package that each member gets a copy of"
    )
    parser.add_argument("--members", type=int, default=200)
    parser.add_argument("--changed", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run(Path(folder), arguments.code, arguments.members, arguments.changed)


if __name__ == "__main__":
    main()
