#!/usr/bin/python3
"""Writes client/python/parity/options.py from the table in proto/question.c, as built into libparity.

The package reads that table as it runs. Type checkers and editors cannot, so they get this copy.
"""

import sys
from pathlib import Path

PACKAGES = Path(__file__).resolve().parent.parent / "client/python"
sys.path.insert(0, str(PACKAGES))

from parity._abi import METHODS  # noqa: E402
from parity.question import keyword_options  # noqa: E402

TYPES = {
    "switch": "bool",
    "whole": "int",
    "positive": "float",
    "share": "float",
    "tolerance": "float",
    "method": "Method",
    "region": "tuple[int, int, int, int]",
    "layers": "str | Sequence[str]",
}
NAMES = ", ".join(f'"{name}"' for name in METHODS)
HEAD = f'''"""The types of a question's options. Written by scripts/python_options.py: do not edit."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

Method = Literal[{NAMES}]


class Options(TypedDict, total=False):
    mask: ArrayLike  # (height, width); judge only where it is nonzero
'''


def source() -> str:
    rows = (f"    {row.name}: {TYPES[row.notation]}  # {row.help}\n" for row in keyword_options().values())
    return HEAD + "".join(rows)


if __name__ == "__main__":
    (PACKAGES / "parity/options.py").write_text(source())
