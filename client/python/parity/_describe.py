"""A result in words, for a failing test. Numbers take the forms of src/report/differences.c."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import LayerResult, NoiseKind, Region, Result

CHANNELS = ("red", "green", "blue")
REGIONS_SHOWN = 3
NAMES_BYTES = 226  # as name_run_add in src/base/layers.c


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


def _unit(absolute: bool, ref: float, test: float) -> float | None:
    """What turns a relative figure into an absolute one, if that is the one to show."""
    return (abs(ref) or abs(test) or 1) if absolute else None


def _size(share: float, unit: float | None) -> str:
    return _percent(share) if unit is None else _number(share * unit, 3)


def _change(share: float, unit: float | None) -> str:
    return _percent(share, "+") if unit is None else f"{'-' if share < 0 else '+'}{_size(abs(share), unit)}"


def _bounded(middle: float, lower: float, upper: float, unit: float | None) -> str:
    """With both ends, where a ± would misstate them."""
    narrower, wider = sorted((upper - middle, middle - lower))
    hides_difference = abs(middle) <= wider and (lower > 0 or upper < 0)
    if wider <= 1.25 * narrower and not hides_difference:
        return f"{_change(middle, unit)} ± {_size(wider, unit)}"
    return f"{_change(middle, unit)} ({_change(lower, unit)} to {_change(upper, unit)})"


def _pushes(count: float, adjective: str = "") -> str:
    return f"{_number(count, 2)} {adjective}push{'' if count == 1 else 'es'}"


def describe_region(result: Result, region: Region) -> str:
    names = result.channel_names or CHANNELS
    change = _change(region.delta, 1) if result.absolute else _change(region.overall, None)
    place = f"{region.width}x{region.height} at ({region.x}, {region.y})"
    text = f"{place}: {change} in {names[min(region.channel, len(names) - 1)]}"
    if max(region.width, region.height) > region.cell and not result.absolute:
        text += f"; its clearest {region.cell}x{region.cell}, {_percent(region.difference, '+')}"
    return text


def _side(noise: NoiseKind, samples: int, batches: int) -> str:
    return {
        "measured": f"{samples} spp in {_pushes(batches)}",
        "given": f"a picture of {samples} spp, with its variance",
        "per_sample": "a picture with the variance of one sample",
        "borrowed": f"a picture of {samples} spp",
        "none": "an exact picture",
    }[noise]


def _differing(layer: LayerResult) -> str:
    unit, where = _unit(layer.absolute, layer.ref, layer.test), layer.where
    text = f"{layer.name}  {_bounded(layer.difference, layer.lower, layer.upper, unit)}"
    if layer.channels > 1:
        text += f" in {layer.channel_name}"
    if layer.lower <= 0 <= layer.upper and where.width:
        text += f"; differs in {where.width}x{where.height} at ({where.x}, {where.y})"
    return text


def _name_run(names: list[str]) -> str:
    ends = itertools.accumulate(len(f", {name}".encode()) for name in names)
    shown = sum(end - len(", ") <= NAMES_BYTES for end in ends)
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if shown < len(names) else "")


def _layer_rows(layers: tuple[LayerResult, ...]) -> Iterator[tuple[str, str]]:
    yield from (("differ", _differing(layer)) for layer in layers if layer.verdict == "fail")
    groups = {
        "awaited": [layer.name for layer in layers if layer.verdict == "undecided" and layer.required],
        "too noisy": [layer.name for layer in layers if layer.verdict == "undecided" and not layer.required],
        "pass": [layer.name for layer in layers if layer.verdict == "pass"],
    }
    yield from ((label, _name_run(names)) for label, names in groups.items() if names)


def _figure_rows(result: Result) -> Iterator[tuple[str, str]]:
    difference, image = result.difference, result.image
    units = [_unit(result.absolute, ref, test) for ref, test in zip(image.ref, image.test, strict=True)]
    if result.layers and len(result.layers) > 1:
        yield from _layer_rows(result.layers)
    if result.layer:
        yield "layer", result.layer
    for c, name in enumerate(result.channel_names or CHANNELS):
        change = _bounded(difference.relative[c], difference.lower[c], difference.upper[c], units[c])
        yield name, f"{change}: {_number(image.test[c], 6)} against {_number(image.ref[c], 6)}"
    for region in result.regions[:REGIONS_SHOWN]:
        yield "where", describe_region(result, region)
    if more := len(result.regions[REGIONS_SHOWN:]) + result.regions_omitted:
        yield "where", f"and {more} more"
    if math.isnan(result.visible.block):
        return
    if result.absolute:
        widest = max((difference.upper[c] - difference.lower[c]) / 2 * (units[c] or 1) for c in range(3))
        yield "unseen", f"anything under {_size(widest, 1)} overall"
    else:
        overall, block = _percent(result.visible.image), _percent(result.visible.block)
        yield "unseen", f"anything under {overall} overall, or {block} in a typical block"


def _rows(result: Result) -> Iterator[tuple[str, str]]:
    if not result.furnace:
        yield "ref", _side(result.noise.ref, result.samples.ref, result.batches.ref)
    yield "test", _side(result.noise.test, result.samples.test, result.batches.test)
    if not math.isnan(result.difference.relative[0]):
        yield from _figure_rows(result)
    if result.verdict == "undecided" and result.work and result.work.batches > 0:
        yield "needed", f"{'about' if result.scales else 'at least'} {_pushes(result.work.batches, 'more ')}"
    for warning in result.warnings:
        yield "warning", warning


def describe(result: Result) -> str:
    rows = (f"  {label:7} {words}" for label, words in _rows(result))
    return "\n".join([f"{result.verdict.upper()}  {result.summary}", *rows])
