"""What is left to read when a run or a case ends badly."""

import json
import os
import re
import signal
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from support.pictures import noisy_frames, write_batches
from support.product import PARITYCTL, ctl, wait_until

PASSES = "[a]\ngate = golden\ngolden = a.pfm\ncommand = cp a.pfm {output}\n"


class Reports:
    def __init__(self, folder):
        self.junit, self.html = folder / "junit.xml", folder / "report.html"
        self.flags = ("--junit", self.junit, f"--html={self.html}")

    def heading(self):
        page = self.html.read_text()
        (heading,) = {re.search(form, page)[1] for form in (r"<title>(\w+):", r"<h1><span[^>]*>(\w+)<")}
        return heading

    def assert_error(self, words):
        junit = ET.parse(self.junit)
        assert junit.find("testsuite").get("errors") == "1"
        assert words in junit.find(".//error").get("message")
        assert self.heading() == "error" and words in self.html.read_text()


@pytest.fixture
def green(suite, tmp_path):
    reports = Reports(tmp_path)
    suite.picture("a.pfm")
    suite.write(PASSES)
    suite.run(*reports.flags)
    assert reports.heading() == "pass"
    return reports


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        (PASSES + "teir = exact", [], "unknown key"),
        (None, [], "cannot read"),
        (PASSES, ["typo"], "no case matches"),
        (PASSES, ["--jobs", "many"], "whole number"),
        (PASSES, ["--jbos"], "unknown option"),
        (PASSES, ["--work-dir", "/dev/null/work"], "cannot create"),
    ],
)
def test_an_error_replaces_the_green_reports(suite, green, text, flags, words):
    suite.write(text) if text else suite.path.unlink()
    assert words in suite.run(*flags, *green.flags, expect=2).stderr
    green.assert_error(words)


def test_so_does_a_missing_suite_folder_or_operand(green, tmp_path):
    ctl("check", *green.flags, expect=2)
    green.assert_error("too few operands")
    ctl("check", tmp_path / "gone/suite.ini", *green.flags, expect=2)
    green.assert_error("cannot read")


def test_one_report_tells_that_the_other_could_not_be_written(suite, green):
    suite.run("--junit", green.junit, "--html", "/dev/null/report.html", expect=2)
    assert "/dev/null/report.html" in ET.parse(green.junit).find(".//error").get("message")


def test_output_that_cannot_be_written_is_an_error_in_the_reports(suite, green):
    with open("/dev/full", "w") as full:
        assert subprocess.run([PARITYCTL, *suite.words(*green.flags)], stdout=full).returncode == 2
    green.assert_error("cannot write the output")


def test_a_signal_after_the_last_case_is_too(suite, green):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([PARITYCTL, *suite.words("--json", *green.flags)], stdout=writer)
    os.close(writer)
    assert done.returncode == -signal.SIGPIPE and green.heading() == "error"


def test_a_killed_run_leaves_no_report(suite, green):
    suite.write(PASSES.replace("cp a", "touch began; until [ -e end ]; do sleep 0.05; done; cp a"))
    with subprocess.Popen([PARITYCTL, *suite.words(*green.flags)]) as check:
        try:
            wait_until((suite.folder / "began").exists)
        finally:
            check.kill()
    (suite.folder / "end").touch()
    assert not green.junit.exists() and not green.html.exists()


def test_a_slip_on_the_command_line_overwrites_nothing_else(suite, green):
    before = suite.files()
    ctl("check", "--junit", suite.path, expect=2)
    suite.run("--html", suite.folder / "a.pfm", "--jbos", expect=2)
    assert "would overwrite the suite" in suite.run("--junit", suite.path, expect=2).stderr
    assert suite.files() == before


def test_listing_is_no_run(suite, green):
    suite.run("--list", *green.flags)
    assert green.heading() == "pass"


def test_a_run_that_checked_nothing_is_headed_skipped(suite, green):
    suite.write(PASSES + "skip = yes\n[new]\ngate = golden\ncommand = true")
    assert suite.run(*green.flags).stdout.splitlines()[-1].startswith("SKIPPED 2 cases")
    assert green.heading() == "skipped"
    assert json.loads(suite.run("--json").stdout)["verdict"] == "skipped"
    suite.write(PASSES + "[new]\ngate = golden\ncommand = true")
    assert json.loads(suite.run("--json").stdout)["verdict"] == "pass"


FURNACE = "$TRACER --scene furnace --size 16x16 --threads 1 --batches 4"
CUT_SHORT = {
    "sequential": f"gate = furnace\nmethod = sequential\ntolerance = 0.001%\ncommand = {FURNACE}",
    "block": f"gate = furnace\ncommand = {FURNACE}",
    "folder": "gate = furnace\ncommand = cp made/* {output}; echo PF >{output}/half-written.pfm",
    "golden": "gate = golden\ngolden = a.pfm\ncommand = cp b.pfm {output}",
}


@pytest.mark.parametrize(("ending", "reason"), [("sleep 600", "timed out"), ("exit 9", "the command exited")])
@pytest.mark.parametrize("kind", CUT_SHORT)
def test_a_case_that_is_cut_short_fails_and_keeps_its_figures_and_map(suite, green, kind, ending, reason):
    write_batches(suite.folder / "made", noisy_frames(1, 4))
    suite.picture("b.pfm", 0.6)
    suite.write(f"[a]\ntimeout = {4 if reason == 'timed out' else 600}\n{CUT_SHORT[kind]}; {ending}")
    case = suite.case(*green.flags, expect=1)
    assert case["status"] == "fail" and case["summary"].startswith(reason)
    assert case["result"]["max_delta_e"] > 1 if kind == "golden" else case["result"]["batches"]["test"] == 4
    assert Path(case["picture"]).read_bytes().startswith(b"\x89PNG")
    assert "data:image/png" in green.html.read_text()
    text = ET.parse(green.junit).find(".//failure").text
    assert text.startswith(reason) and ("SSIM" if kind == "golden" else case["result"]["summary"]) in text


def test_nothing_is_blessed_from_a_case_that_is_cut_short(suite):
    suite.picture("b.pfm")
    suite.write(f"[a]\n{CUT_SHORT['golden']}; exit 9\n[b]\ngate = compare\ncommand = {FURNACE}; exit 9")
    before = suite.files()
    assert suite.statuses("--update", expect=1) == {"a": "fail", "b": "fail"}
    assert suite.files() == before
