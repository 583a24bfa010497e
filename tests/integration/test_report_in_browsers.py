"""The HTML report as a reviewer uses it, in Chromium and Firefox."""

import base64
import functools
import http.server
import os
import re
import shutil
import threading

import numpy as np
import pytest
from support.browsers import open_in_frame, screenshot
from support.picture_files import write_exr, write_png
from support.product import PARITYCTL, run, wait_until
from support.report_pages import png_pixels
from support.suites import Suite

pytestmark = pytest.mark.slow
TAB, ENTER, ESCAPE, RIGHT = "\ue004", "\ue007", "\ue00c", "\ue014"
JENKINS_POLICY = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'"
PROGRESS = r"for i in $(seq 900); do printf '0%%\r50%%\rtile %d done\r\n' $i; done"


class Reviewer:
    def __init__(self, browser):
        self.browser = browser

    def open(self, path, fragment=""):
        self.browser.get("about:blank")
        self.browser.get(path.as_uri() + fragment)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return wait_until(lambda: self.all(selector))[0]

    def in_case(self, name, selector):
        return self.one(f'[id="case-{name}"] {selector}')

    def texts(self, selector):
        """Of those that are displayed."""
        script = (
            "return [...document.querySelectorAll(arguments[0])].filter((node) => node.checkVisibility())"
        )
        return self.browser.execute_script(script + ".map((node) => node.textContent)", selector)

    def is_on_screen(self, element):
        return self.browser.execute_script(
            "const box = arguments[0].getBoundingClientRect();"
            "return arguments[0].checkVisibility() && box.top >= -1 && box.bottom <= innerHeight + 1",
            element,
        )

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.browser, duration=0)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def click_at(self, element, across, down):
        """At those shares of its width and height."""
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        x, y = (across - 0.5) * element.size["width"], (down - 0.5) * element.size["height"]
        self.actions().move_to_element(element).move_by_offset(round(x), round(y)).click().perform()

    def seen(self, element):
        return png_pixels(element.screenshot_as_png)

    def viewer(self):
        """The panel's title, the pixel at the centre, and the zoom in percent."""
        title, *figures = re.fullmatch(
            r"(.*) at \((\d+), (\d+)\), (\d+)%", self.one("dialog output").text
        ).groups()
        return title, *map(int, figures)

    def magnified(self):
        url = self.browser.execute_script("return document.querySelector('dialog canvas').toDataURL()")
        return png_pixels(base64.b64decode(url.partition(",")[2]))


@pytest.fixture
def reviewer(each_browser):
    """In Chromium, any exception or breach of the page's own policy fails the test."""
    yield Reviewer(each_browser)
    if each_browser.name != "firefox":
        assert [
            entry for entry in each_browser.get_log("browser") if "127.0.0.1" not in entry["message"]
        ] == []


def report_of(suite, *flags, expect=1):
    """A copy, which has none of the run's other files to lean on."""
    path = suite.folder.parent / "report.html"
    suite.run("--html", path, "--jobs", 2, *flags, expect=expect, timeout=300)
    shutil.rmtree(suite.work)
    return path


def golden_cases(suite, pairs):
    for name, (expected, actual) in pairs.items():
        write_exr(suite.folder / f"{name}-golden.exr", expected)
        write_exr(suite.folder / f"{name}.exr", actual)
    return "".join(
        f"[{name}]\ngolden = {name}-golden.exr\ncommand = cp {name}.exr {{output}}\n" for name in pairs
    )


def changed(picture):
    """Red is tripled at a quarter of the height, and three quarters of the width."""
    result = picture.copy()
    result[20:44, 132:156, 0] *= 3
    return picture, result


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    suite = Suite(tmp_path_factory.mktemp("few"))
    ramp = np.geomspace(1, 100, 128)[::-1, None, None] * np.ones((128, 192, 3))
    flat = np.full((128, 192, 3), 0.2)
    pairs = {
        "bright": changed(2 * ramp),
        "dark": changed(1e-6 * ramp),
        "hidden": changed(np.dstack([flat, np.zeros((128, 192))])),
        "plain": changed(flat),
    }
    crash = f"[crash]\ngolden = plain.exr\ncommand = {PROGRESS}; echo bad BVH node; kill -SEGV $$\n"
    suite.write("[defaults]\ngate = golden\ntier = exact\n" + golden_cases(suite, pairs) + crash)
    return report_of(suite)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """40 of 300 do not pass, and the worst of them come last in the suite."""
    suite = Suite(tmp_path_factory.mktemp("many"))
    suite.picture("golden.pfm")
    (suite.folder / "broken.pfm").write_text("")
    for number in range(300):
        suite.picture(f"scenes/{number:03}.pfm", 0.7 if number % 8 == 0 and number < 288 else 0.5)
    suite.write("""
        [s]
        gate = golden
        scenes = scenes/*.pfm
        golden = golden.pfm
        command = cp {scene} {output}
        [s/296]
        command = sleep 60
        timeout = 0.1
        [s/297]
        command = kill -SEGV $$
        [s/298]
        command = exit 3
        [s/299]
        golden = broken.pfm
    """)
    return report_of(suite, expect=2)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """12 noisy goldens at 1080p, each with one pixel changed. Gives the page, and the expected pixels."""
    suite = Suite(tmp_path_factory.mktemp("large"))
    picture = np.random.default_rng(1).normal(np.linspace(60, 180, 1920)[:, None], 12, (1080, 1920, 3))
    expected = picture.clip(0, 255).astype(np.uint8)
    actual = expected.copy()
    actual[700, 1500] = (255, 0, 255)
    write_png(suite.folder / "golden.png", expected)
    write_png(suite.folder / "actual.png", actual)
    defaults = "[defaults]\ngate = golden\ngolden = golden.png\ncommand = cp actual.png {output}\n"
    suite.write(defaults + "".join(f"[shot{number}]\n" for number in range(12)))
    return report_of(suite), expected


AWKWARD = ["two  words", 'it\'s "so"', "*", "cube[1]", "光 свет", "a", "$(touch hacked)", "!!", "tab\there"]
AWKWARD += ["line\nbreak", "end\n", os.fsdecode(b"latin\xe9")]
BYSTANDERS = ["cube1", "ab", "a/b", "end"]


def test_the_commands_rerun_and_accept_just_their_case_when_pasted(reviewer, tmp_path):
    (tmp_path / "it's a $place").mkdir()
    suite = Suite(tmp_path / "it's a $place")
    for name in AWKWARD + BYSTANDERS:
        suite.picture(f"golden/{name}.pfm")
        suite.picture(f"scenes/{name}.pfm", 0.7)
    suite.write("""
        [-s]
        gate = golden
        scenes = scenes/**/*.pfm
        golden = golden/{stem}.pfm
        seed = 4242
        command = printf '%s:%s\\0' {stem} {seed} >>../ran; cp {scene} {output}
    """)
    path, log = tmp_path / "report.html", suite.folder.parent / "ran"
    flags = ("--html", path, "--work-dir", suite.work)
    run(os.path.relpath(PARITYCTL, suite.folder), "check", "suite.ini", *flags, cwd=suite.folder, expect=1)
    reviewer.open(path)
    fields = reviewer.browser.execute_script(
        "return [...document.querySelectorAll('section dl')].map((list) => Object.fromEntries("
        "  [...list.querySelectorAll('dt')]"
        "    .map((term) => [term.textContent, term.nextSibling.firstChild.textContent])))"
    )

    def paste(line, expect, cwd="/"):
        log.write_bytes(b"")
        run("bash", input=line, cwd=cwd, env={"TMPDIR": str(tmp_path)}, expect=expect)
        (ran,) = os.fsdecode(log.read_bytes()).split("\0")[:-1]
        return ran.removesuffix(":4242")

    reached = []
    for field in fields:
        assert field["seed"] == "4242" and field["ran in"] == str(suite.folder)
        before = suite.files()
        reached.append(name := paste(field["to rerun it"], 1))
        assert suite.files() == before
        if name.isprintable():
            assert (
                field["scene"] == f"scenes/{name}.pfm" and paste(field["command"], 0, field["ran in"]) == name
            )
        assert paste(field["to accept it"], 0) == name
        assert [file for file, state in suite.files().items() if state != before.get(file)] == [
            f"golden/{name}.pfm"
        ]
        assert paste(field["to rerun it"], 0) == name
    assert sorted(reached) == sorted(AWKWARD + BYSTANDERS)


def test_a_button_copies_a_command(reviewer, few):
    reviewer.open(few, "#case-plain")
    command = reviewer.in_case("plain", ".accept").text
    reviewer.in_case("plain", ".accept + button").click()
    reviewer.one("input[type=search]").send_keys("\ue009", "v")  # Ctrl+V
    assert reviewer.one("input[type=search]").get_property("value") == command


def test_forty_failures_are_a_list_on_the_first_screen_with_the_worst_first(reviewer, many):
    reviewer.open(many)
    screenshot(reviewer.browser, "list")
    assert reviewer.texts(".counts a") == ["1 error", "2 crash", "1 timeout", "36 fail", "260 pass"]
    listed = reviewer.texts("nav a")
    assert listed[:5] == ["error s/299", "crash s/297", "crash s/298", "timeout s/296", "fail s/000"]
    assert len(listed) == 40 and reviewer.is_on_screen(reviewer.all("nav a")[29])
    assert reviewer.one("#pass").rect["y"] < 2500

    reviewer.all("nav a")[-1].click()
    assert wait_until(lambda: reviewer.is_on_screen(reviewer.in_case("s/280", ".whole")))
    screenshot(reviewer.browser, "jumped")
    assert (
        len({link.get_attribute("href") for link in reviewer.all("#timeout summary a, #crash summary a")})
        == 3
    )
    reviewer.open(many, "#case-s/101")
    assert reviewer.is_on_screen(reviewer.in_case("s/101", ".rerun"))


def test_the_list_is_filtered_by_words_and_by_kind(reviewer, many):
    reviewer.open(many)
    reviewer.one("input[type=search]").send_keys("S/29")
    assert len(reviewer.texts("summary b")) == 10 and len(reviewer.texts("nav a")) == 4
    reviewer.one(".counts .crash").click()
    assert reviewer.texts("summary b") == ["s/297", "s/298"]
    reviewer.one("input[type=search]").send_keys(" signal")
    assert reviewer.texts("nav a") == ["crash s/297"] and reviewer.texts(".counts output") == [
        "1 of 300 shown"
    ]
    reviewer.one(".counts button").click()
    assert len(reviewer.texts(".rerun")) == 1
    screenshot(reviewer.browser, "filtered")

    reviewer.browser.execute_script("location.hash = 'case-s/008'")
    assert wait_until(lambda: reviewer.is_on_screen(reviewer.in_case("s/008", ".whole")))


@pytest.mark.parametrize(
    ("name", "stated"), [("bright", r"-\d EV"), ("dark", r"\+1\d EV"), ("hidden", "without alpha")]
)
def test_the_pictures_show_the_change_at_a_stated_exposure(reviewer, few, name, stated):
    reviewer.open(few, f"#case-{name}")
    screenshot(reviewer.browser, name)
    expected, actual = (
        reviewer.seen(reviewer.in_case(name, f"[alt={side}]")) for side in ("Expected", "Actual")
    )
    height, width, _ = expected.shape
    place = height // 4, 3 * width // 4
    red, green, _ = actual[place] - expected[place]
    assert red > 30 and abs(green) <= 1
    assert re.search(stated, reviewer.in_case(name, ".view").text)


def test_twelve_large_goldens_each_have_a_picture_in_a_file_of_modest_size(reviewer, large):
    path, expected = large
    assert path.stat().st_size < 18e6
    reviewer.open(path, "#case-shot11")
    screenshot(reviewer.browser, "large")
    widths = reviewer.browser.execute_script(
        "return [...document.querySelectorAll('.whole')].map((i) => i.naturalWidth)"
    )
    assert len(widths) == 3 * 12 and min(widths) >= 480
    assert "not 1920" in reviewer.in_case("shot11", ".view").text

    # The shrunk picture still has every pixel round the change.
    reviewer.in_case("shot11", "[alt=Expected]").send_keys(ENTER)
    assert reviewer.viewer() == ("Expected", 1500, 700, 400)
    pixels = reviewer.magnified()
    y, x = pixels.shape[0] // 2, pixels.shape[1] // 2
    assert np.array_equal(pixels[y - 8 : y + 9 : 4, x - 8 : x + 9 : 4], expected[698:703, 1498:1503])
    reviewer.press(" ")
    assert tuple(reviewer.magnified()[y, x]) == (255, 0, 255)
    screenshot(reviewer.browser, "large-enlarged")


GREY, REDDER = (124, 124, 124), (203, 124, 124)  # sRGB of 0.2 and 0.6


def near_centre(pixels, right=0):
    return tuple(pixels[pixels.shape[0] // 2, pixels.shape[1] // 2 + right])


def test_a_click_enlarges_that_place_to_flip_wipe_and_drag(reviewer, few):
    reviewer.open(few)
    reviewer.click_at(reviewer.in_case("plain", "[alt=Actual]"), 0.75, 0.25)
    title, x, y, zoom = reviewer.viewer()
    assert (title, x, y) == ("Actual", pytest.approx(144, abs=1), pytest.approx(32, abs=1)) and zoom >= 800
    assert near_centre(reviewer.magnified()) == REDDER
    buttons = {button.text: button for button in reviewer.all("dialog button")}
    buttons["Expected"].click()
    assert reviewer.viewer() == ("Expected", x, y, zoom) and near_centre(reviewer.magnified()) == GREY
    buttons["Wipe"].click()
    assert [near_centre(reviewer.magnified(), right) for right in (-9, 9)] == [GREY, REDDER]
    screenshot(reviewer.browser, "wipe")
    reviewer.actions().drag_and_drop_by_offset(reviewer.one("dialog canvas"), zoom // 10, 0).perform()
    assert reviewer.viewer()[1:3] == (x - 10, y)
    buttons["Close"].click()
    assert wait_until(lambda: not reviewer.all("dialog"))


def test_the_keyboard_alone_does_the_same(reviewer, few):
    reviewer.open(few, "#case-plain")
    for _ in range(20):
        if reviewer.browser.switch_to.active_element != reviewer.in_case("plain", ".whole"):
            reviewer.press(TAB)
    reviewer.press(ENTER)
    title, x, y, zoom = reviewer.viewer()
    assert title == "Expected" and 132 <= x < 156 and 20 <= y < 44
    reviewer.press(" ")
    assert reviewer.viewer()[0] == "Actual" and near_centre(reviewer.magnified()) == REDDER
    reviewer.press("w", "[")
    assert near_centre(reviewer.magnified()) == REDDER
    reviewer.press("]]")
    assert near_centre(reviewer.magnified()) == GREY
    reviewer.press("3+", RIGHT)
    assert reviewer.viewer() == ("Difference, in 8-bit steps", x + 6400 // (2 * zoom), y, 2 * zoom)
    reviewer.press("0")
    assert reviewer.viewer()[1:3] == (96, 64)
    reviewer.press(ESCAPE)
    assert reviewer.browser.switch_to.active_element.get_attribute("alt") == "Expected"


def test_it_is_readable_on_a_phone(reviewer, few, many):
    browser = reviewer.browser
    open_in_frame(browser, many, 390)
    screenshot(browser, "narrow-list")
    assert reviewer.is_on_screen(reviewer.all("nav a")[9])
    open_in_frame(browser, few, 390)
    assert browser.execute_script("return [innerWidth, document.documentElement.scrollWidth <= 390]") == [
        390,
        True,
    ]
    assert min(image.size["width"] for image in reviewer.all(".whole")) >= 320
    command = reviewer.in_case("plain", ".rerun")
    lines = command.size["height"] // float(command.value_of_css_property("line-height").removesuffix("px"))
    assert command.size["width"] >= 320 and len(command.text) / lines >= 28
    for name, selector in (("crash", ".rerun"), ("plain", ".whole"), ("plain", ".view")):
        browser.execute_script("arguments[0].scrollIntoView()", reviewer.in_case(name, selector))
        screenshot(browser, f"narrow-{name}{selector}")
    reviewer.in_case("plain", ".whole").click()
    assert all(reviewer.is_on_screen(button) for button in reviewer.all("dialog button"))
    assert reviewer.one("dialog canvas").size["height"] > 500
    screenshot(browser, "narrow-viewer")


def test_a_crash_shows_the_end_of_its_log_as_a_terminal_would(reviewer, few):
    reviewer.open(few)
    screenshot(reviewer.browser, "crash")
    log = reviewer.in_case("crash", "dd > .log")
    assert log.text.splitlines()[-3:] == ["tile 899 done", "tile 900 done", "bad BVH node"]
    assert reviewer.is_on_screen(log) and log.get_property("scrollHeight") == log.get_property("clientHeight")
    reviewer.in_case("crash", ".earlier summary").click()
    assert reviewer.in_case("crash", ".earlier .log").text.splitlines()[-1] == "tile 881 done"


@pytest.fixture
def serve():
    """Serves a page on loopback under a content security policy, and gives its URL."""
    servers = []

    def start(path, policy):
        class Handler(http.server.SimpleHTTPRequestHandler):
            def end_headers(self):
                self.send_header("Content-Security-Policy", policy)
                super().end_headers()

        server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(Handler, directory=path.parent)
        )
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        return f"http://127.0.0.1:{server.server_port}/{path.name}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("policy", [JENKINS_POLICY, "script-src 'none'"], ids=["jenkins", "no-scripts"])
def test_it_is_readable_where_scripts_are_blocked(reviewer, many, serve, policy):
    is_bare = policy == JENKINS_POLICY
    reviewer.browser.get(serve(many, policy))
    screenshot(reviewer.browser, f"blocked-{is_bare}")
    assert not reviewer.all("button, input")
    assert reviewer.one("header p.unstyled").is_displayed() == is_bare
    assert [count.text for count in reviewer.all(".counts a")][:3] == ["1 error", "2 crash", "1 timeout"]
    reviewer.all("nav a")[10].click()
    assert wait_until(lambda: reviewer.is_on_screen(reviewer.in_case("s/048", ".accept")))
    screenshot(reviewer.browser, f"blocked-{is_bare}-case")
    assert re.search(r"picture file\s+/\S+/diff\.png", reviewer.in_case("s/048", "dl").text)
    assert (reviewer.in_case("s/048", ".whole").get_property("naturalWidth") == 0) == is_bare
