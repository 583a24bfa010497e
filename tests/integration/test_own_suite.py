"""parity's own suite, on the example tracer."""

import shutil

import pytest
from support.product import BUILD, ROOT, ctl_json

pytestmark = pytest.mark.parametrize(("fault", "status"), [("", "pass"), ("--bug", "fail")])


def check(tmp_path, fault, *flags):
    env = {"PARITY_BUILD": str(BUILD), "FAULT": fault}
    words = ("check", ROOT / "tests/suite/tracer.ini", "--work-dir", tmp_path, "--jobs", 2, *flags)
    return ctl_json(*words, env=env, expect=None, timeout=600)["cases"]


def test_every_picture_gate_passes_the_tracer_and_fails_its_bug(tmp_path, fault, status):
    cases = check(tmp_path, fault, "--exclude", "speed")
    assert {case["name"]: case["status"] for case in cases} == {case["name"]: status for case in cases}
    assert {case["gate"] for case in cases} == {"golden", "compare", "furnace"}


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_so_does_the_instruction_gate(tmp_path, fault, status):
    (case,) = check(tmp_path, fault, "speed")
    if "only for" in case["summary"]:
        pytest.skip(case["summary"])
    assert case["status"] == status
