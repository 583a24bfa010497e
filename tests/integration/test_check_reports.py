"""JUnit and HTML, and names that would be syntax in them or in a shell."""

import base64
import html.parser
import os
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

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


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def attributes(self, wanted):
        return [attributes for tag, attributes in self.tags if tag == wanted]


def run_with_reports(suite, expect):
    junit, page = suite.work / "junit.xml", suite.work / "report.html"
    cases = suite.cases("--junit", junit, "--html", page, expect=expect)
    return cases, ET.parse(junit), Page(page.read_text(encoding="utf-8"))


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


def test_the_page_has_failures_first_with_their_pictures_and_numbers(mixed):
    cases, _, page = run_with_reports(mixed, expect=2)
    shown = [(details["class"], "open" in details) for details in page.attributes("details")]
    assert shown == [
        ("fail", True),
        ("error", True),
        ("undecided", True),
        ("skipped", False),
        ("pass", False),
    ]
    kind, _, data = page.attributes("img")[0]["src"].partition(",")
    assert kind == "data:image/png;base64"
    assert base64.b64decode(data, validate=True) == Path(cases["differs"]["picture"]).read_bytes()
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
    assert not {"script", "img", "s"} & {tag for tag, _ in page.tags}
    assert "\x1b" not in suite.run(expect=1).stdout
