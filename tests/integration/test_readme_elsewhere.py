"""The README's two commands, in a clone of the last commit, on a Debian 13 that has nothing installed."""

import os
import re
import shutil

import pytest
from support.product import ROOT, SHARED, run

pytestmark = [pytest.mark.slow, pytest.mark.systems]

SECONDS = 3600


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    return tmp_path / "clone"


@pytest.fixture
def bare_debian(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("another Debian needs root")
    run(ROOT / "scripts/debian-root", tmp_path / "root", "trixie", timeout=SECONDS)
    environment = ("HOME=/root", "PATH=/usr/sbin:/usr/bin", "PARITY_WERROR=true", f"PARITY_SHARED={SHARED}")
    yield ("env", "-i", *environment, ROOT / "scripts/in-root", tmp_path / "root")
    shutil.rmtree(tmp_path / "root")


def assert_both_commands_work(inside, clone):
    demo = run(*inside, "scripts/demo", cwd=clone, timeout=SECONDS).stdout
    assert re.findall(r"^(PASS|FAIL) ", demo, re.MULTILINE) == ["PASS", "FAIL", "PASS", "PASS"]
    totals = run(*inside, "scripts/test", cwd=clone, timeout=SECONDS).stdout.splitlines()[-1]
    passed, failed, skipped = map(int, re.findall(r"\d+", totals))
    assert failed == 0 and skipped < passed / 100, totals


def test_with_debians_packages(bare_debian, clone):
    assert_both_commands_work(bare_debian, clone)


def test_with_conda_forge_alone(bare_debian, clone, tmp_path):
    micromamba, prefix = shutil.copy(shutil.which("micromamba"), tmp_path), tmp_path / "conda"
    run("micromamba", "create", "-qy", "-p", prefix, "-f", clone / "environment.yml", timeout=SECONDS)
    assert_both_commands_work((*bare_debian, micromamba, "run", "-p", prefix), clone)
    run(*bare_debian, "test", "!", "-e", "/usr/include/stdio.h")
