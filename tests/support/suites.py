"""Writes suite files, and runs them with `parityctl check`."""

import json
import textwrap
from pathlib import Path

import numpy as np

from support.pictures import write_pfm
from support.product import TRACER, ctl


class Suite:
    """A suite file in a folder of its own. Its commands can use $TRACER."""

    def __init__(self, root):
        self.folder = Path(root) / "project"
        self.work = Path(root) / "work"
        self.path = self.folder / "suite.ini"
        self.folder.mkdir()
        self.env = {"TRACER": str(TRACER)}

    def write(self, text):
        self.path.write_text(textwrap.dedent(text).lstrip("\n"))

    def picture(self, name, level=0.5, shape=(16, 24, 3)):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return write_pfm(path, np.full(shape, level))

    def words(self, *flags):
        return ["check", self.path, "--work-dir", self.work, *flags]

    def run(self, *flags, env=None, **options):
        return ctl(*self.words(*flags), env={**self.env, **(env or {})}, **options)

    def cases(self, *flags, **options):
        return {
            case["name"]: case for case in json.loads(self.run("--json", *flags, **options).stdout)["cases"]
        }

    def case(self, *flags, **options):
        (only,) = self.cases(*flags, **options).values()
        return only

    def statuses(self, *flags, **options):
        return {name: case["status"] for name, case in self.cases(*flags, **options).items()}

    def files(self):
        """Every file's bytes and time of change."""
        found = (path for path in self.folder.rglob("*") if path.is_file())
        return {
            str(path.relative_to(self.folder)): (path.read_bytes(), path.stat().st_ctime_ns) for path in found
        }


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False
