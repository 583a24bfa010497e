"""A result in words, for a failing test. Numbers take the forms of src/base/figures.c."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import Difference, Region, Result

CHANNELS = ("red", "green", "blue")
REGIONS_SHOWN = 3


def _number(value: float, digits: int) -> str:
    if not math.isfinite(value):
        return str(value).replace("inf", "infinity")
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    power = int(exponent)
    plain = -6 <= power <= 14
    text = f"{value:.{max(digits - 1 - power, 0)}f}" if plain else mantissa
    return (text.rstrip("0").rstrip(".") if "." in text else text) + ("" if plain else f"e{power}")


def _percent(share: float, plus: str = "") -> str:
    size = abs(100 * share)
    if math.isnan(size):
        return "unknown"
    decimals = 1 if size >= 10 else 2 if size >= 0.1 else 3 if size >= 0.01 else 4
    text = _number(size, 3) if size >= 100 or size == 0 else f"{size:.{decimals}f}"
    return f"{'-' if share < 0 else plus}{text}%"


def _bounded(difference: Difference, channel: int) -> str:
    """With both ends, where a ± would misstate them."""
    middle, lower, upper = difference.relative[channel], difference.lower[channel], difference.upper[channel]
    narrower, wider = sorted((upper - middle, middle - lower))
    hides_difference = abs(middle) <= wider and (lower > 0 or upper < 0)
    if wider <= 1.25 * narrower and not hides_difference:
        return f"{_percent(middle, '+')} ± {_percent(wider)}"
    return f"{_percent(middle, '+')} ({_percent(lower, '+')} to {_percent(upper, '+')})"


def _pushes(count: float, adjective: str = "") -> str:
    return f"{_number(count, 2)} {adjective}push{'' if count == 1 else 'es'}"


def describe_region(region: Region) -> str:
    place = f"{region.width}x{region.height} at ({region.x}, {region.y})"
    text = f"{place}: {_percent(region.overall, '+')} in {CHANNELS[region.channel]}"
    if max(region.width, region.height) > region.cell:
        text += f"; its clearest {region.cell}x{region.cell}, {_percent(region.difference, '+')}"
    return text


def _rows(result: Result) -> Iterator[tuple[str, str]]:
    if not result.furnace:
        yield "ref", f"{result.samples.ref} spp in {_pushes(result.batches.ref)}"
    yield "test", f"{result.samples.test} spp in {_pushes(result.batches.test)}"
    for c, relative in enumerate(result.difference.relative):
        if not math.isnan(relative):
            means = f"{_number(result.image.test[c], 6)} against {_number(result.image.ref[c], 6)}"
            yield CHANNELS[c], f"{_bounded(result.difference, c)}: {means}"
    for region in result.regions[:REGIONS_SHOWN]:
        yield "where", describe_region(region)
    if more := len(result.regions[REGIONS_SHOWN:]) + result.regions_omitted:
        yield "where", f"and {more} more"
    if not math.isnan(result.visible.block):
        overall, block = _percent(result.visible.image), _percent(result.visible.block)
        yield "unseen", f"anything under {overall} overall, or {block} in a typical block"
    if result.verdict == "undecided" and result.work and result.work.batches > 0:
        yield "needed", f"{'about' if result.scales else 'at least'} {_pushes(result.work.batches, 'more ')}"
    for warning in result.warnings:
        yield "warning", warning


def describe(result: Result) -> str:
    rows = (f"  {label:8}{words}" for label, words in _rows(result))
    return "\n".join([f"{result.verdict.upper()}  {result.summary}", *rows])
