"""The two tools' command lines, behind the same methods."""

import json
import re
import shutil

from .process import BenchmarkError, measure
from .repository import Repository


class Strata:
    name = "strata"

    def __init__(self, executable, root):
        self.executable, self.root = executable, root

    def run(self, *arguments, statuses=(0,)):
        return measure([self.executable, *arguments, "--root", self.root], statuses=statuses)

    def warm_up(self):
        """Compile the bytecode of all that a scan imports, which depends on the repository."""
        self.build()

    def build(self):
        shutil.rmtree(self.root / ".strata", ignore_errors=True)
        return self.update()

    def update(self):
        return self.run("scan", self.root, "--json")

    def files_parsed(self, run):
        return json.loads(run.output)["parsed"]

    def callers(self, name):
        return self.run("callers", name)


class Peer:
    name = "code-review-graph"

    def __init__(self, executable, root, folder):
        self.executable, self.root, self.folder = executable, root, folder
        self.data = folder / "data"
        self.env = {"CRG_DATA_DIR": str(self.data), "CRG_HOME": str(folder / "home")}

    def run(self, *arguments):
        return measure([self.executable, *arguments, "--repo", self.root], self.env)

    def warm_up(self):
        """Compile its bytecode on one file of each kind: a whole build can take minutes."""
        files = self.folder / "sample-files"
        files.mkdir(parents=True)
        kinds = {path.suffix: path for path in sorted(self.root.rglob("*.*")) if path.is_file()}
        for suffix, path in kinds.items():
            shutil.copyfile(path, files / f"sample{suffix}")
        sample = Repository(files, self.folder / "sample")
        Peer(self.executable, sample.root, self.folder / "sample-index").build()

    def build(self):
        shutil.rmtree(self.data, ignore_errors=True)
        return self.run("build")

    def update(self):
        return self.run("update") if self.data.exists() else self.build()

    def files_parsed(self, run):
        count = re.search(r"^(?:Incremental|Full build): (\d+) files", run.output, re.MULTILINE)
        if not count:
            raise BenchmarkError(f"{self.name} gave no count of files: {run.output}")
        return int(count[1])

    def callers(self, name):
        run = self.run("query", "callers_of", name)
        if (status := json.loads(run.output)["status"]) != "ok":
            raise BenchmarkError(f"{self.name} answered {status} for {name}")
        return run
