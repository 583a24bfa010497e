"""CI's own script, in a miniature project: what it should have run and did not must fail it."""

import os
import re
import shutil

import pytest
from support.product import PARITYCTL, ROOT, run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")]

# Stand in for the stages that take minutes. `meson test` leaves one result, unless told not to.
IDLE = ["scripts/setup", "scripts/lint", "scripts/demo", "scripts/fuzz", "scripts/conda-tool"]
IDLE += ["bin/ninja", "bin/npm"]
MESON = """[ "$1" = test ] && [ "$3" != "$NO_RESULTS_IN" ] || exit 0
mkdir -p "$3/meson-logs"
echo '<testsuite><testcase name="unit"/></testsuite>' >"$3/meson-logs/testlog.junit.xml"
"""
TESTS = """
import os, pytest
def test_quick():
    if os.environ["PARITY_BUILD"] in os.environ.get("SKIP_IN", "").split():
        pytest.skip("needs a tool")
@pytest.mark.slow
def test_slow():
    if "SKIP_SLOW" in os.environ:
        pytest.skip("needs another tool")
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def ci(tmp_path):
    for name in (
        ".ci/run",
        "scripts/test",
        "scripts/run-suites",
        "scripts/system.sh",
        "scripts/tally.py",
        "pytest.ini",
    ):
        # The thread sanitizer's choice of test files is not the miniature's.
        text = (ROOT / name).read_text()
        write(tmp_path / name, re.sub(r"tests/integration/test_\S+", "", text))
    for name in IDLE:
        write(tmp_path / name, "#!/bin/sh\n")
    write(tmp_path / "bin/meson", f"#!/bin/sh\n{MESON}")
    write(tmp_path / "tests/integration/test_all.py", TESTS)
    write(tmp_path / "build/client/ctl/parityctl", f'#!/bin/sh\nexec "{PARITYCTL}" "$@"\n')
    suite = tmp_path / "tests/bench/instructions.ini"
    write(
        suite, "[speed]\ngate=instructions\ncommand=/bin/true\nmax-drift=50%\ntoolchain-command=echo gcc $GCC"
    )
    run(PARITYCTL, "check", suite, "--update", env={"GCC": "12"})

    def run_ci(expect, **env):
        quick = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "PYTEST_XDIST_AUTO_NUM_WORKERS": "0"}
        env = {"GCC": "12", "TMPDIR": str(tmp_path), **quick, **env}
        return run(tmp_path / ".ci/run", env=env, expect=expect, timeout=600).stdout.splitlines()

    return run_ci


def test_a_test_need_run_in_one_build_only(ci):
    assert ci(0, SKIP_IN="build build-tsan")[-1] == "4 passed, 0 failed, 0 skipped"


@pytest.mark.parametrize(
    ("env", "complaint", "totals"),
    [
        ({"GCC": "13"}, "Failed stage: instruction counts", "3 passed, 1 failed, 0 skipped"),
        ({"SKIP_SLOW": "1"}, "test_slow: needs another tool", "3 passed, 0 failed, 1 skipped"),
        (
            {"SKIP_IN": "build build-asan build-tsan"},
            "test_quick: needs a tool",
            "3 passed, 0 failed, 1 skipped",
        ),
        (
            {"NO_RESULTS_IN": "build-asan"},
            "No results: build/results/asan-check.xml",
            "4 passed, 1 failed, 0 skipped",
        ),
    ],
    ids=["no baseline", "slow suite", "every build", "no results"],
)
def test_what_did_not_run_fails_it(ci, env, complaint, totals):
    lines = ci(1, **env)
    assert any(line.endswith(complaint) for line in lines) and lines[-1] == totals
