"""The instruction gate, on a small program whose work its arguments set."""

import json
import shutil

import pytest
from support.product import run

pytestmark = pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")

PROGRAM = """
#include <stdlib.h>
#include <string.h>
static char buffer[1 << 20];
static volatile long sink;
void kernel(long turns, long bytes) { while (turns--) sink++; memset(buffer, 1, bytes); }
void setup(long turns) { while (turns--) sink++; }
int main(int argc, char **argv) { setup(atol(argv[1])); kernel(atol(argv[2]), atol(argv[3])); return 0; }
"""
CASE = "[work]\ngate = instructions\ncommand = cd . && ./program $WORK\n"


@pytest.fixture
def suite(suite):
    run("cc", "-O0", "-x", "c", "-", "-o", suite.folder / "program", input=PROGRAM)
    return suite


def work(setup=0, turns=1_000_000, copied=0, **more):
    return {"WORK": f"{setup} {turns} {copied}", **more}


def test_a_drift_of_over_one_percent_either_way_fails(suite):
    suite.write(CASE)
    assert suite.case("--update", env=work())["status"] == "updated"
    before = suite.files()
    for turns, expect in [(1_008_000, 0), (1_012_000, 1), (988_000, 1)]:
        drift = suite.case(env=work(turns=turns), expect=expect)["result"]["drift"]
        assert drift == pytest.approx(turns / 1e6 - 1, rel=0.05)
    suite.write(CASE + "max-drift = 2%")
    assert suite.case(env=work(turns=1_012_000))["status"] == "pass"
    assert suite.files()["instructions.json"] == before["instructions.json"]


def test_only_the_named_functions_and_objects_count(suite):
    suite.write(CASE + "functions = kern*")
    suite.run("--update", env=work())
    assert suite.case(env=work(setup=500_000))["result"]["drift"] == 0
    assert suite.case(env=work(copied=1_000_000), expect=None)["result"]["drift"] > 0.001

    suite.write(CASE + "functions = kernel, setup\nobjects = program")
    suite.run("--update", env=work())
    assert suite.case(env=work(copied=1_000_000))["result"]["drift"] == 0
    assert suite.case(env=work(setup=500_000), expect=1)["result"]["drift"] == pytest.approx(0.5, rel=0.01)


def test_each_process_counts_and_the_shell_does_not(suite):
    suite.write(CASE + CASE.replace("[work]", "[twice]").replace("cd .", "./program $WORK"))
    cases = suite.cases("--update", "--jobs", 2, env=work(turns=1000))
    once, twice = (cases[name]["result"]["instructions"] for name in ["work", "twice"])
    assert twice == pytest.approx(2 * once, rel=0.01)
    stored = json.loads((suite.folder / "instructions.json").read_text())
    assert stored == {"version": 1, "instructions": {"any": {"work": once, "twice": twice}}}


@pytest.mark.parametrize("keys", ["functions = kernel renamed", "objects = renamed"])
def test_a_name_that_matches_nothing_is_an_error(suite, keys):
    suite.write(CASE + keys)
    assert "'renamed'" in suite.case("--update", env=work(), expect=2)["summary"]
    assert "instructions.json" not in suite.files()


def test_another_toolchain_skips_and_updating_it_keeps_the_first(suite):
    suite.write(CASE + "toolchain-command = echo noise >&2; echo $COMPILER; echo '  avx2'")
    gcc, clang = work(COMPILER="gcc 12"), work(turns=5000, COMPILER="clang 14")
    suite.run("--update", env=gcc)
    case = suite.case(env=clang)
    assert case["status"] == "skipped"
    assert "'clang 14 avx2'" in case["summary"]
    assert "only for 'gcc 12 avx2'" in case["summary"]
    assert suite.case("--strict", env=clang, expect=1)["status"] == "fail"

    suite.run("--update", env=clang)
    assert [suite.case(env=env)["status"] for env in (gcc, clang)] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 2}', "newer release"),
        ("<<<<<<< HEAD", "line 1"),
        ('{"version": 1, "instructions": {"any": {"work": "12"}}}', "whole counts"),
    ],
)
def test_a_baseline_that_cannot_be_read_is_never_overwritten(suite, text, message):
    suite.write(CASE)
    (suite.folder / "instructions.json").write_text(text)
    assert message in suite.case("--update", env=work(), expect=2)["summary"]
    assert (suite.folder / "instructions.json").read_text() == text


def test_a_failing_command_fails_and_no_valgrind_is_an_error(suite):
    suite.write(CASE.replace("$WORK", "$WORK && false"))
    assert suite.case("--update", env=work(), expect=1)["summary"] == "the command exited with status 1"
    assert "cannot run valgrind" in suite.case("--update", env={"PATH": "/nonexistent"}, expect=2)["summary"]


def test_a_failure_names_the_functions_that_moved_most(suite):
    suite.write(CASE)
    suite.run("--update", env=work(setup=0, turns=100_000))
    result = suite.case(env=work(setup=50_000, turns=90_000), expect=1)["result"]
    setup, kernel, *_ = result["functions"]
    assert (setup["name"], setup["baseline"], kernel["name"]) == ("setup", 0, "kernel")
    assert kernel["instructions"] / kernel["baseline"] == pytest.approx(0.9, rel=0.001)
    moved = sum(function["instructions"] - function["baseline"] for function in (setup, kernel))
    assert moved == pytest.approx(result["instructions"] - result["baseline"], rel=0.001)
    assert f"+{setup['instructions']:,}  setup" in suite.run(env=work(50_000, 90_000), expect=1).stdout


def test_functions_that_are_missing_or_damaged_change_no_verdict(suite):
    suite.write(CASE)
    small, functions = work(turns=1000), suite.folder / "instructions.json.functions.json"
    suite.run("--update", env=small)
    functions.write_text("<<<<<<< HEAD")
    assert suite.case(env=small)["status"] == "pass"
    assert "damaged" in suite.case("--update", env=work(turns=9000), expect=2)["summary"]
    functions.unlink()
    assert "none to compare" in suite.run(env=work(turns=9000), expect=1).stdout
    assert suite.case("--update", env=small)["status"] == "pass" and not functions.exists()
    assert suite.case("--update", env=work(turns=9000))["status"] == "updated" and functions.exists()
