"""Commands that crash, hang, or are interrupted; and cases in parallel."""

import os
import signal
import subprocess
import xml.etree.ElementTree as ET

import pytest
from support.product import PARITYCTL, wait_until
from support.suites import is_running

# A grandchild that ignores SIGTERM.
STUBBORN = """sh -c 'trap "" TERM; echo $$ >pid.new; mv pid.new pid; exec sleep 600' &"""


def write_case(suite, command, more="", gate="golden"):
    suite.picture("a.pfm")
    stored = "golden = a.pfm" if gate == "golden" else ""
    suite.write(f"[a]\ngate = {gate}\n{stored}\ncommand = {command}\n{more}")


def assert_grandchild_ends(suite):
    pid = int((suite.folder / "pid").read_text())
    wait_until(lambda: not is_running(pid))


@pytest.mark.parametrize(
    ("ending", "summary"),
    [
        ("cp a.pfm {output}; exit 3", "exited with status 3"),
        ("cp a.pfm {output}; kill -KILL $$", "died of signal 9"),
        ("ulimit -c 0; sh -c 'kill -SEGV $$'; exit", "died of signal 11"),
        ("./no-such-renderer", "exited with status 127"),
        ("true", "wrote no picture"),
        ("cat", "wrote no picture"),
    ],
)
def test_a_bad_ending_fails_with_its_stderr(suite, ending, summary):
    write_case(suite, f"echo out of VR''AM >&2; {ending}")
    stdout = suite.run(expect=1).stdout
    assert summary in stdout
    assert "| out of VRAM" in stdout


@pytest.mark.parametrize("gate", ["golden", "furnace"])
def test_a_hang_fails_and_all_that_it_started_is_stopped(suite, gate):
    write_case(suite, f"echo stuck >&2; {STUBBORN} wait", "timeout = 2", gate)
    case = suite.case(expect=1)
    assert case["summary"].startswith("timed out after 2 s")
    assert case["commands"][0]["output"] == "stuck\n"
    assert_grandchild_ends(suite)


def test_the_flag_overrides_the_suite_s_timeout(suite):
    write_case(suite, "sleep 600", "timeout = 600")
    assert suite.case("--timeout", 0.1, expect=1)["summary"] == "timed out after 0.1 s"


def test_what_a_finished_command_left_running_is_stopped(suite):
    write_case(suite, f"{STUBBORN} until [ -e pid ]; do sleep 0.01; done; cp a.pfm {{output}}")
    assert suite.case()["status"] == "pass"
    assert_grandchild_ends(suite)


def test_a_flood_of_output_keeps_its_end(suite):
    write_case(suite, "seq 1000000; exit 1")
    output = suite.case(expect=1)["commands"][0]["output"]
    assert output.endswith("999999\n1000000\n")
    assert len(output) <= 16384


@pytest.mark.parametrize(("gate", "number"), [("golden", signal.SIGINT), ("furnace", signal.SIGTERM)])
def test_an_interruption_stops_the_commands_and_passes_nothing(suite, tmp_path, gate, number):
    write_case(suite, f"{STUBBORN} wait", "[b]\ngate = furnace\ncommand = touch began", gate)
    with subprocess.Popen(
        [PARITYCTL, *suite.words("--junit", tmp_path / "junit.xml")],
        env={**os.environ, **suite.env},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as check:
        try:
            wait_until((suite.folder / "pid").exists)
        finally:
            check.send_signal(number)
        assert check.wait(60) == -number
    assert_grandchild_ends(suite)
    assert not (suite.folder / "began").exists()
    assert not list(suite.work.iterdir())
    assert [error.get("message") for error in ET.parse(tmp_path / "junit.xml").iter("error")] == [
        "interrupted"
    ] * 2


def test_cases_run_at_once(suite):
    suite.picture("a.pfm")
    suite.write("""
        [defaults]
        gate = golden
        golden = a.pfm
        timeout = 30
        command = touch {name}; until [ -e one -a -e two ]; do sleep 0.01; done; cp a.pfm {output}
        [one]
        [two]
    """)
    assert suite.statuses("--jobs", 2) == {"one": "pass", "two": "pass"}
