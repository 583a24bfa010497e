"""JUnit and HTML, and names that would be syntax in them or in a shell."""

import os
import re
import shlex
import xml.etree.ElementTree as ET

import junitparser
import pytest
from support.pictures import noisy_frames, write_batches
from support.product import PARITYCTL
from support.report_pages import page_of

NAMES = [
    "two  words",
    "$(touch hacked)",
    "`touch hacked`",
    "a;touch hacked",
    'it\'s "quoted"',
    "<img src=x onerror=alert(1)>&amp;]]>",
    "-rf",
    "{output}",
    "%s%n*",
    "line\nbreak",
    "café 光",
]


def run_with_reports(suite, *flags, expect):
    junit = suite.work / "junit.xml"
    cases, page = page_of(suite, "--junit", junit, *flags, expect=expect)
    return cases, ET.parse(junit), page


@pytest.fixture
def mixed(suite):
    suite.picture("a.pfm")
    suite.picture("b.pfm", 0.6)
    (suite.folder / "broken.pfm").write_text("")
    suite.write("""
        [defaults]
        gate = golden
        golden = a.pfm
        command = cp a.pfm {output}
        [passes]
        [is-new]
        golden = missing.pfm
        [differs]
        command = echo too bri''ght >&2; cp b.pfm {output}
        [cannot-tell]
        gate = furnace
        method = sequential
        command = $TRACER --scene furnace --size 16x16 --batches 2
        [is-broken]
        golden = broken.pfm
    """)
    return suite


def test_junit_counts_undecided_as_a_failure(mixed):
    _, junit, _ = run_with_reports(mixed, expect=2)
    totals = junit.find("testsuite").attrib
    assert [totals[key] for key in ["tests", "failures", "errors", "skipped"]] == ["5", "2", "1", "1"]
    assert {case.get("name"): case[0].tag for case in junit.iter("testcase")} == {
        "passes": "system-out",
        "is-new": "skipped",
        "differs": "failure",
        "cannot-tell": "failure",
        "is-broken": "error",
    }
    assert "too bright" in junit.find(".//testcase[@name='differs']/failure").text


def test_an_independent_parser_reads_the_junit_file(mixed):
    cases, _, _ = run_with_reports(mixed, "--exclude", "cannot-tell", expect=2)
    (parsed,) = junitparser.JUnitXml.fromfile(str(mixed.work / "junit.xml"))
    stated = (parsed.tests, parsed.failures, parsed.errors, parsed.skipped)
    parsed.update_statistics()
    assert stated == (parsed.tests, parsed.failures, parsed.errors, parsed.skipped) == (4, 1, 1, 1)
    (failure,) = next(case.result for case in parsed if case.name == "differs")
    differs = cases["differs"]
    assert isinstance(failure, junitparser.Failure) and failure.message == differs["summary"]
    for text in (differs["rerun"], differs["accept"], differs["picture"], differs["commands"][0]["ran"]):
        assert f": {text}\n" in failure.text
    assert [found.name for found in parsed.properties()] == ["filter"]


def test_every_form_says_that_a_run_was_filtered(mixed):
    flags = ("is-n*", "passes", "--exclude", "is-new", "--gate", "golden")
    said = "1 of the suite's 5 cases, chosen by 'is-n*' passes --exclude is-new --gate golden"
    _, junit, page = run_with_reports(mixed, *flags, expect=0)
    assert said in page.text() and junit.find(".//property").get("value") == said
    assert said in mixed.run(*flags).stdout and said in mixed.run("--json", *flags).stdout
    mixed.write("[only]\ngate = golden\ncommand = true")
    assert "filtered" not in mixed.run("only").stdout


def test_a_failure_has_its_commands_as_they_ran_and_those_that_rerun_it(suite):
    suite.write("""
        [defaults]
        gate = compare
        command = false {name} {seed}
        [live one]
        reference-command = sleep 60 # {seed}
        [stored]
    """)
    cases = suite.cases("--seed", 7, "--timeout", 30, "--strict", expect=1)
    commands = cases["live one"]["commands"]
    assert [(command["seed"], shlex.split(command["ran"])) for command in commands[:1]] == [
        (7, ["false", "live one", "7"])
    ]
    assert commands[0]["line"] == "false {name} {seed}" and commands[1]["seed"] == 1_000_000_007
    assert "PARITY_CASE=live one" in shlex.split(commands[0]["environment"])
    start = shlex.join([str(PARITYCTL), "check", str(suite.path)])
    assert cases["stored"]["rerun"] == f"{start} --strict --seed 7 --timeout 30 stored"
    assert cases["stored"]["accept"] == f"{start} --update --timeout 30 stored"
    assert cases["live one"]["accept"] is None
    printed = suite.run("--seed", 7, "--timeout", 30, "--strict", expect=1).stdout
    assert (
        f"to accept it: {cases['stored']['accept']}\n" in printed and f"ran in: {suite.folder}\n" in printed
    )


def test_crashes_and_timeouts_are_told_from_other_failures(suite):
    suite.picture("a.pfm")
    suite.write("""
        [defaults]
        gate = golden
        golden = a.pfm
        [crash]
        command = printf '10%%\\r20%%\\rdone\\r\\nlast\\r'; kill -SEGV $$
        [timeout]
        command = sleep 60
        timeout = 0.1
        [fail]
        command = true
        [crash-in-a-batch]
        gate = furnace
        batches = 8
        command = false {seed} {output}
        [timeout-in-a-batch]
        gate = furnace
        batches = 8
        batch-timeout = 0.1
        command = sleep 60; : {seed} {output}
    """)
    cases, junit, _ = run_with_reports(suite, expect=1)
    assert all((case["status"], case["kind"]) == ("fail", name.split("-")[0]) for name, case in cases.items())
    assert junit.find(".//failure").text.endswith("\ndone\nlast\n")
    printed = suite.run(expect=1).stdout
    assert "    | done\n    | last\n" in printed and "5 fail (2 crash, 2 timeout)" in printed


def test_errors_name_no_job_of_the_private_daemon(suite):
    write_batches(suite.folder / "one", noisy_frames(1, 1))
    suite.write("""
        [defaults]
        gate = compare
        reference-command = $TRACER --size 8x8 --batches 4
        [size]
        command = $TRACER --size 9x9 --batches 4
        [too-few]
        command = $TRACER --size 8x8 --batches 1
        [too-few-files]
        gate = furnace
        command = cp one/* {output}
        [layer]
        layer = a
        layer = b
        command = $TRACER --size 8x8 --batches 4
    """)
    for case in suite.cases(expect=2).values():
        assert re.search("the (test|reference) ", case["summary"])
        assert not re.search(r"(test|reference)-\d", case["summary"])


def test_the_page_has_errors_first_with_their_pictures_and_numbers(mixed):
    cases, _, page = run_with_reports(mixed, expect=2)
    shown = [(details["class"], "open" in details) for details in page.attributes("details")]
    assert shown == [
        ("error", True),
        ("fail", True),
        ("undecided", True),
        ("skipped", False),
        ("pass", False),
    ]
    assert page.panels()["Actual"].mean() == 203  # sRGB of 0.6
    assert f"{cases['differs']['result']['max_delta_e']:.3g}" in "".join(page.texts)
    links = [value for _, found in page.tags for key, value in found.items() if key in ("src", "href")]
    assert all(link.startswith(("data:", "#")) for link in links)


@pytest.mark.parametrize("scene", ["{scene}", '"{scene}"', "'{scene}'", '"$PARITY_SCENE"'])
def test_names_stay_text_in_commands(suite, scene):
    for name in NAMES:
        suite.picture(f"{name}.pfm")
    suite.write(f"[s]\ngate=golden\nscenes=*.pfm\ngolden=g/{{stem}}.pfm\ncommand=cp {scene} {{output}}")
    suite.run("--update")
    assert suite.statuses("--strict") == {f"s/{name}": "pass" for name in NAMES}
    assert not (suite.folder / "hacked").exists()


def test_names_and_output_stay_text_in_reports(suite):
    for name in [*NAMES, os.fsdecode(b"latin\xe9 \x1b]0;title\x07")]:
        suite.picture(f"{name}.pfm")
    noise = r"printf '</pre><script>\033[31mred\033[0m \377\001\357\277\276\000.\n'"
    suite.write(f"[<s>]\ngate=golden\nscenes=*.pfm\ngolden={{scene}}\ncommand={noise}; false")
    _, junit, page = run_with_reports(suite, expect=1)

    names = {f"<s>/{name}" for name in [*NAMES, "latin\ufffd \ufffd]0;title\ufffd"]}
    assert {case.get("name") for case in junit.iter("testcase")} == names
    assert names <= set(page.texts)
    assert "</pre><script>red " + "\ufffd" * 5 + " .\n" in page.texts
    assert not {"img", "s"} & {tag for tag, _ in page.tags} and len(page.attributes("script")) == 1
    assert len({found["id"] for found in page.attributes("div")}) == len(names)
    assert "\x1b" not in suite.run(expect=1).stdout
