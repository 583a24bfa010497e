"""What every result can do with its picture: give it, save it, and show it in a notebook."""

import base64
import html
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._library import StrPath
from .errors import Error, FileError, InvalidError


def check_map_path(path: StrPath | None) -> None:
    if path is not None and Path(path).suffix.lower() != ".png":
        raise InvalidError(f"a map is a PNG, so its name must end in .png, unlike {path}")


class Illustrated:
    """The base of frozen results. What draws the map lies in a slot, out of sight of vars() and asdict()."""

    __slots__ = ("_drawer", "_png")
    _drawer: Callable[[Any], bytes]

    def _illustrate(self, drawer: Callable[[Any], bytes]) -> None:
        """`drawer` gives this result's PNG. It must survive pickling, as the result does."""
        object.__setattr__(self, "_drawer", drawer)

    def map_png(self) -> bytes:
        """The map, as the bytes of a PNG. It is drawn when first wanted, and then kept."""
        png: bytes | None = getattr(self, "_png", None)
        if png is None:
            if not hasattr(self, "_drawer"):
                raise InvalidError("this result has nothing to draw a map from")
            png = self._drawer(self)
            object.__setattr__(self, "_png", png)
        return png

    def save_map(self, path: StrPath) -> None:
        """Writes the map as a PNG. If it cannot be drawn, this raises and leaves the file alone."""
        check_map_path(path)
        png = self.map_png()
        try:
            Path(path).write_bytes(png)
        except OSError as error:
            raise FileError(f"cannot write {path}: {error.strerror}") from None

    def _repr_png_(self) -> bytes | None:
        try:
            return self.map_png()
        except Error:
            return None

    def _repr_html_(self) -> str:
        try:
            data = base64.b64encode(self.map_png()).decode()
            picture = f'<img src="data:image/png;base64,{data}" alt="Its map" style="max-width: 100%">'
        except Error as error:
            picture = _preformatted(f"There is no map: {error}")
        return _preformatted(str(self)) + picture

    def __getstate__(self) -> dict[str, Any]:
        slots = {name: getattr(self, name) for name in Illustrated.__slots__ if hasattr(self, name)}
        return vars(self) | slots

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            object.__setattr__(self, name, value)


def _preformatted(text: str) -> str:
    # Jupyter looks for formulas between dollar signs, but not inside <pre>.
    return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'
