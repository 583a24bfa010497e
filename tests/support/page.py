"""The dashboard in a browser, used as a person would. It is reached through a Tunnel."""

import re
import time
import urllib.parse

import numpy as np
import pytest

from support.binding import parity
from support.browsers import screenshot
from support.dashboard import Dashboard
from support.pictures import noisy_frames
from support.product import wait_until
from support.tunnel import Tunnel

# WebDriver's codes.
BACKSPACE, TAB, ENTER, SHIFT, CONTROL = "\ue003", "\ue004", "\ue007", "\ue008", "\ue009"
END, HOME, LEFT, UP, RIGHT, DOWN = "\ue010", "\ue011", "\ue012", "\ue013", "\ue014", "\ue015"

SPP = 65536
BADGE = "#verdict .badge"
_IN_SIGHT = """[...document.querySelectorAll(arguments[0])]
  .filter((node) => node.checkVisibility({visibilityProperty: true}))"""


class Page:
    def __init__(self, browser, daemon):
        self.browser, self.daemon = browser, daemon
        self.dashboard = Dashboard(daemon)
        self.tunnel = Tunnel(self.dashboard.address)

    def push(self, job, frames, **options):
        with parity.connect(self.daemon.socket) as client:
            for frame in frames:
                client.push(job, frame, **options)

    def render(self, job, seed, truth=1.0, **options):
        """Enough for a pass at the default tolerances."""
        self.push(job, noisy_frames(seed, 16, truth, SPP, **options), spp=SPP)

    def url(self, fragment=""):
        return f"{self.tunnel.origin}/#token={self.dashboard.token}{fragment}"

    def open(self, fragment=""):
        self.browser.get(self.url(fragment))

    def open_at_width(self, width, fragment=""):
        self.browser.switch_to.default_content()
        self.browser.get(f"{self.tunnel.origin}/frame/{width}")
        self.script("document.querySelector('iframe').src = arguments[0]", self.url(fragment))
        self.browser.switch_to.frame(0)

    def script(self, text, *arguments):
        return self.browser.execute_script(text, *arguments)

    def place(self):
        """The URL's keys, without the token."""
        keys = dict(urllib.parse.parse_qsl(self.script("return location.hash")[1:]))
        del keys["token"]
        return keys

    def find_all(self, selector):
        return self.script(f"return {_IN_SIGHT}", selector)

    def find(self, selector, text=None):
        script = f"return {_IN_SIGHT}.find((n) => arguments[1] === null || n.innerText === arguments[1])"
        return wait_until(lambda: self.script(script, selector, text))

    def text(self, selector):
        return self.script(f"return {_IN_SIGHT}.map((n) => n.innerText).join('\\n')", selector)

    def wait_for(self, selector, pattern, seconds=30):
        deadline = time.monotonic() + seconds
        while not (found := re.search(pattern, text := self.text(selector))):
            assert time.monotonic() < deadline, f"{selector} has no {pattern!r}: {text!r}"
            time.sleep(0.03)
        return found

    def value(self, selector):
        return self.find(selector).get_property("value")

    def has_focus(self, selector):
        return self.script("return document.activeElement.matches(arguments[0])", selector)

    def click(self, selector, text=None):
        self.find(selector, text).click()

    def type(self, selector, text):
        """In place of what is there."""
        field = self.find(selector)
        field.send_keys(f"{CONTROL}a")
        field.send_keys(text or BACKSPACE)

    def press(self, keys):
        self.browser.switch_to.active_element.send_keys(keys)

    def choose(self, selector, value):
        script = "return [...arguments[0].options].find((option) => option.value === arguments[1])"
        wait_until(lambda: self.script(script, self.find(selector), value)).click()

    def labels(self, selector):
        return self.script("return [...arguments[0].options].map(({text}) => text)", self.find(selector))

    def pixels(self, selector):
        width, data = self.script(
            "const [canvas] = arguments, {width, height} = canvas;"
            "return [width, [...canvas.getContext('2d').getImageData(0, 0, width, height).data]]",
            self.find(selector),
        )
        return np.reshape(data, (-1, width, 4))

    def frame_of(self, canvas):
        return self.script("return arguments[0].closest('.frame')", self.find(canvas))

    def pointer(self, element, across=0.5, down=0.5):
        """Actions that start at those shares of the element's width and height."""
        from selenium.webdriver import ActionChains

        self.script("arguments[0].scrollIntoView({block: 'nearest'})", element)
        x, y = (across - 0.5) * element.size["width"], (down - 0.5) * element.size["height"]
        return ActionChains(self.browser, 0).move_to_element_with_offset(element, round(x), round(y))

    def screenshot(self, name):
        screenshot(self.browser, name)


@pytest.fixture(name="page")
def page_fixture(each_browser, start_daemon):
    """Any exception in the page, or breach of its content security policy, fails the test."""
    page = Page(each_browser, start_daemon("--http", "127.0.0.1:0", "--no-state"))
    yield page
    faults = page.script("return window.faults")
    each_browser.switch_to.default_content()
    each_browser.get("about:blank")
    page.tunnel.close()
    assert not faults
