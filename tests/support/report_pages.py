"""Reads the HTML report of `parityctl check`, with no browser."""

import base64
import html.parser
import tempfile
from pathlib import Path

from support.picture_files import decode


def png_pixels(data):
    with tempfile.NamedTemporaryFile(suffix=".png") as file:
        Path(file.name).write_bytes(data)
        return decode(file.name, "raster")[0][..., :3].astype(int)


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self.texts.append(data)

    def attributes(self, wanted):
        return [attributes for tag, attributes in self.tags if tag == wanted]

    def panels(self):
        """The pixels of each panel, by its title. The last case's win."""
        return {
            image["alt"]: png_pixels(base64.b64decode(image["src"].partition(",")[2], validate=True))
            for image in self.attributes("img")
            if image["class"] == "whole"
        }

    def text(self):
        return "".join(self.texts)


def page_of(suite, *flags, **options):
    """Runs the suite. Gives its cases, and its page."""
    path = suite.work / "report.html"
    return suite.cases("--html", path, *flags, **options), Page(path.read_text(encoding="utf-8"))
