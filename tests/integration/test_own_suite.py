"""parity's own suite, on the example tracer."""

import shutil

import pytest
from support.product import BUILD, ROOT, ctl_json


@pytest.mark.parametrize(("fault", "status", "exit_status"), [("", "pass", 0), ("--bug", "fail", 1)])
def test_every_gate_passes_the_tracer_and_fails_its_bug(tmp_path, fault, status, exit_status):
    without = () if shutil.which("valgrind") else ("--exclude", "speed")
    env = {"PARITY_BUILD": str(BUILD), "FAULT": fault}
    flags = ("--work-dir", tmp_path, "--jobs", 2, *without)
    report = ctl_json(
        "check", ROOT / "tests/suite/tracer.ini", *flags, env=env, expect=exit_status, timeout=600
    )

    # Only the instruction count may be skipped, and only for want of a baseline from this compiler.
    cases = [
        case for case in report["cases"] if not (case["name"] == "speed" and "only for" in case["summary"])
    ]
    assert {case["name"]: case["status"] for case in cases} == {case["name"]: status for case in cases}
    assert {case["gate"] for case in cases} >= {"golden", "compare", "furnace"}
