"""Commands for `parityctl run`, and for suite cases with `batches`."""

import json
import shlex

from support.pictures import noisy_frames, write_batches
from support.product import PARITYCTL, TRACER, ctl
from support.suites import is_running

TRACE = shlex.quote(str(TRACER)) + " --size 16x16 --threads 1 --batches 1 --spp 8"
TRACE += " --seed {seed} --out {output}"


def replay(folder, seed=1, count=64, frames=None, **options):
    """A command that hands out frames which were made before, so that it is quick."""
    write_batches(folder, noisy_frames(seed, count, spp=256, **options) if frames is None else frames)
    return f"cp {shlex.quote(str(folder))}/{{batch}}.pfm {{output}}"


class Runs:
    """Runs in a folder of their own, with a temporary folder that each must leave empty."""

    def __init__(self, root):
        self.folder, self.temporary = root, root / "it's $TMP"
        self.temporary.mkdir()
        self.env = {"TMPDIR": str(self.temporary)}

    def words(self, *flags):
        return [str(word) for word in (PARITYCTL, "run", *flags)]

    def text(self, *flags, **options):
        done = ctl("run", *flags, cwd=self.folder, env=self.env, **options)
        assert not list(self.temporary.iterdir())
        assert str(self.temporary) not in done.stdout + done.stderr
        return done

    def json(self, *flags, **options):
        return json.loads(self.text("--json", *flags, **options).stdout)

    def numbers(self, name):
        """What commands have logged, a row for each line."""
        path = self.folder / name
        lines = path.read_text().splitlines() if path.exists() else []
        return [[int(word) for word in line.split()] for line in lines]

    def living(self, name="pids"):
        return [pid for (pid,) in self.numbers(name) if is_running(pid)]
