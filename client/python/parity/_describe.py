"""A result in words, for a failing test."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import Result

CHANNELS = ("red", "green", "blue")
REGIONS_SHOWN = 3


def _percent(share: float, sign: str = "") -> str:
    return f"{share:{sign}.{2 if abs(share) >= 0.001 else 4}%}"


def _rows(result: Result) -> Iterator[tuple[str, str]]:
    if not result.furnace:
        yield "ref", f"{result.samples.ref} spp in {result.batches.ref} pushes"
    yield "test", f"{result.samples.test} spp in {result.batches.test} pushes"
    difference = result.difference
    for c, relative in enumerate(difference.relative):
        if not math.isnan(relative):
            margin = max(difference.upper[c] - relative, relative - difference.lower[c])
            means = f"{result.image.test[c]:.6g} against {result.image.ref[c]:.6g}"
            yield CHANNELS[c], f"{_percent(relative, '+')} ± {_percent(margin)}  {means}"
    for region in result.regions[:REGIONS_SHOWN]:
        place = f"{region.width}x{region.height} at ({region.x}, {region.y})"
        yield "where", f"{place}: {_percent(region.difference, '+')} in {CHANNELS[region.channel]}"
    if more := len(result.regions[REGIONS_SHOWN:]) + result.regions_omitted:
        yield "where", f"and {more} more"
    if not math.isnan(result.visible.block):
        overall, block = _percent(result.visible.image), _percent(result.visible.block)
        yield "unseen", f"anything under {overall} overall, or {block} in a typical block"
    if result.verdict == "undecided" and result.work and result.work.batches > 0:
        yield "needed", f"about {result.work.batches:.0f} more pushes"
    for warning in result.warnings:
        yield "warning", warning


def describe(result: Result) -> str:
    rows = (f"  {label:8}{words}" for label, words in _rows(result))
    return "\n".join([f"{result.verdict.upper()}  {result.summary}", *rows])
