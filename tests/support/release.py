"""The last release, built from this repository's history, and today's build in the same form."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from support.product import BUILD, LIBPARITY, PARITYCTL, PARITYD, ROOT, TRACER, run

RELEASED_COMMIT = "d123a23"


@dataclass
class Version:
    source: Path
    build: Path

    def __post_init__(self):
        self.parityd, self.parityctl, self.tracer, self.library = (
            self.build / path.relative_to(BUILD) for path in (PARITYD, PARITYCTL, TRACER, LIBPARITY)
        )

    def ctl(self, *words, **options):
        return run(self.parityctl, *words, **options)

    def daemon_wrapper(self):
        """Makes a Daemon run this version's parityd in place of today's."""
        return ("sh", "-c", 'shift; exec "$0" "$@"', self.parityd)


TODAY = Version(ROOT, BUILD)


def build_release(folder, tests="-Dtests=disabled", *targets):
    archive, release = folder / "release.tar", Version(folder / "source", folder / "build")
    if not (ROOT / ".git").exists() or git("cat-file", "-e", RELEASED_COMMIT, expect=None).returncode:
        pytest.skip("needs the git history")
    git("archive", "--prefix=source/", "--output", archive, RELEASED_COMMIT)
    run("tar", "-xf", archive, "-C", folder)
    if not (release.build / "build.ninja").exists():
        run("meson", "setup", release.build, release.source, tests, "-Dman=disabled", timeout=600)
    run("ninja", "-C", release.build, *targets, timeout=1800)
    return release


def release_to_time(*targets):
    """Built once, inside today's build."""
    folder = BUILD / f"release-{RELEASED_COMMIT}"
    folder.mkdir(exist_ok=True)
    return build_release(folder, "-Dtests=enabled", "daemon/parityd", *targets)


def git(*words, **options):
    return run("git", "-C", ROOT, *words, **options)
