"""The Debian package: built in one bare Debian, and then installed, used and removed in another."""

import fnmatch
import re
import shutil
from pathlib import Path

import pytest
from support.packages import (
    PUSH_AND_COMPARE,
    as_user,
    assert_gives_verdicts,
    debian_root,
    inside,
    write_renders,
)
from support.product import ROOT, run

pytestmark = [pytest.mark.slow, pytest.mark.systems]

INSTALLED = """
    bin/parityd bin/parityctl include/parity.h lib/*/libparity.so lib/*/libparity.a lib/*/pkgconfig/parity.pc
    lib/cmake/parity/parityConfig.cmake lib/python3/dist-packages/parity-*.dist-info/entry_points.txt
    lib/systemd/system/parityd.socket lib/sysusers.d/parity.conf share/systemd/user/parityd.socket
    share/man/man1/parityctl.1.gz share/doc/parity/docs/install.md share/doc/parity/copyright
    share/bash-completion/completions/parityctl share/zsh/vendor-completions/_parity
    share/fish/vendor_completions.d/parityctl.fish share/parity/blender/push_batches.py
"""
MAIN_JOB = """
parityd --socket sock --state-dir /var/lib/parity & trap "kill $!; wait" EXIT
export PARITY_SOCKET=sock
timeout 60 sh -c 'until parityctl status; do sleep 0.1; done' >&2
for job in ref same brighter; do parityctl push $job ./$job >&2; done
for job in same brighter; do
    parityctl compare ref $job >verdict || echo "exit $?"
    head -c 4 verdict; echo
done
"""
PLAIN = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive"}


class System:
    """A copy of a bare Debian, which a test may change."""

    def __init__(self, suite, folder):
        self.root = folder / "root"
        run("cp", "-a", debian_root(f"{suite}-bare", suite), self.root, timeout=600)

    def run(self, *command, **options):
        return as_user(*inside(self.root), *command, env=PLAIN, **options)

    def apt(self, *words):
        return self.run("apt-get", "-y", "--no-install-recommends", *words)

    def files_of_parity(self):
        found = run("find", self.root, "-iname", "*parity*", "-printf", "%P\n")
        return set(found.stdout.splitlines())


@pytest.fixture(scope="module", params=["bookworm", "trixie"])
def suite(request):
    return request.param


@pytest.fixture(scope="module")
def builder(suite, tmp_path_factory):
    system = System(suite, tmp_path_factory.mktemp("builder"))
    yield system
    shutil.rmtree(system.root)


@pytest.fixture(scope="module")
def package(builder):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")

    def checkout():
        return run(
            "git", "-C", ROOT, "status", "--porcelain", "--ignored=matching", "--", ":!*__pycache__*"
        ).stdout

    before = checkout()
    built = builder.run(ROOT / "scripts/build-deb", builder.root.parent).stdout.strip()
    assert checkout() == before
    return built


@pytest.fixture
def system(suite, tmp_path):
    system = System(suite, tmp_path)
    yield system
    shutil.rmtree(system.root)


def pretend_systemd_runs(root):
    """Gives the file in which a mock systemctl lists its calls."""
    (root / "run/systemd/system").mkdir(parents=True)
    (root / "usr/bin/systemctl").write_text('#!/bin/sh\necho "$@" >>/calls\n')
    (root / "usr/bin/systemctl").chmod(0o755)
    (root / "calls").touch()
    return root / "calls"


def test_it_holds_every_part(builder, package):
    held = re.findall(r" \./usr/(\S+)", builder.run("dpkg-deb", "--contents", package).stdout)
    assert [name for name in INSTALLED.split() if not fnmatch.filter(held, name)] == []


def test_lintian_has_no_warning(builder, package):
    builder.apt("install", "lintian")
    builder.run("lintian", "--fail-on", "error,warning", package)


def test_it_installs_runs_the_main_job_and_goes_but_for_the_jobs(system, package, tmp_path):
    calls = pretend_systemd_runs(system.root)
    system.apt("update")
    system.apt("install", package)
    assert "parity" not in calls.read_text() and not list(system.root.glob("etc/**/parityd*"))

    write_renders(tmp_path)
    assert system.run("bash", "-ec", MAIN_JOB, cwd=tmp_path).stdout == "PASS\nexit 1\nFAIL\n"
    assert_gives_verdicts(Path("/usr/bin"), tmp_path, inside(system.root))
    for_blender = "PYTHONPATH=/usr/share/parity/blender/parity_blender/modules"
    assert system.run("env", for_blender, "python3", "-c", PUSH_AND_COMPARE).stdout == "PASS\nFAIL\n"

    def stored():
        return {job: job.read_bytes() for job in system.root.glob("var/lib/parity/**/*.parity")}

    jobs = stored()
    assert len(jobs) == 3
    enabled = system.root / "etc/systemd/system/sockets.target.wants/parityd.socket"
    enabled.parent.mkdir(parents=True, exist_ok=True)
    enabled.symlink_to("/usr/lib/systemd/system/parityd.socket")

    system.run("dpkg", "--install", package)
    assert re.findall(r"\S+ parityd.*", calls.read_text()) == ["try-restart parityd.service"]
    system.apt("remove", "parity")
    assert "stop parityd.socket parityd.service" in calls.read_text()
    assert not [name for name in system.files_of_parity() if name.startswith("usr/")]
    system.apt("purge", "parity")
    assert {name for name in system.files_of_parity() if not name.startswith("var/lib/parity/")} == {
        "var/lib/parity"
    }
    assert stored() == jobs
