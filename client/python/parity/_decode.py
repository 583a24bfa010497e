"""From libparity's structs to the dataclasses of results.py."""

import ctypes
import dataclasses
from typing import Any, TypeVar

from . import _abi, results

T = TypeVar("T")


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return tuple(value) if isinstance(value, ctypes.Array) else value


def record(kind: type[T], raw: ctypes.Structure, prefix: str = "", /, **given: Any) -> T:
    """Fills each required field that is not given from the member of the same name."""
    for field in dataclasses.fields(kind):
        if field.name not in given and field.default is dataclasses.MISSING:
            given[field.name] = _plain(getattr(raw, prefix + field.name))
    return kind(**given)


def status(raw: _abi.parity_status) -> results.Status:
    return record(
        results.Status,
        raw,
        kind=_abi.KINDS[raw.kind],
        sealed=bool(raw.sealed),
        running_averages=bool(raw.running_averages),
    )


def _block_fields(raw: _abi.parity_result) -> dict[str, Any]:
    counts = {name: getattr(raw, name) for name in ("block", "blocks", "failed", "allowed")}
    return {**counts, "worst": record(results.Worst, raw, "worst_")}


def _sequential_fields(raw: _abi.parity_result) -> dict[str, Any]:
    return {
        "tolerance": raw.tolerance,
        "paired": bool(raw.paired),
        "pairs": raw.pairs,
        "scales": tuple(record(results.Scale, scale) for scale in raw.scales[: raw.scale_count]),
        "work": results.Work(raw.work_factor, raw.batches_needed, raw.seconds_needed),
    }


def _region(raw: _abi.parity_region, overall: float) -> results.Region:
    rect = raw.rect
    return record(
        results.Region, raw, x=rect.x, y=rect.y, width=rect.width, height=rect.height, overall=overall
    )


def result(raw: _abi.parity_result) -> results.Result:
    method = _abi.METHODS[raw.method]
    by_block = method == "block"
    return record(
        results.Result,
        raw,
        verdict=results.Verdict(_abi.VERDICTS[raw.verdict]),
        method=method,
        furnace=bool(raw.furnace),
        batches=results.Sides(raw.ref_batches, raw.test_batches),
        samples=results.Sides(raw.ref_samples, raw.test_samples),
        image=results.Image(_plain(raw.ref_mean), _plain(raw.test_mean), raw.image_z if by_block else None),
        difference=record(results.Difference, raw, relative=_plain(raw.difference)),
        visible=record(results.Visible, raw, "visible_"),
        regions=tuple(map(_region, raw.regions[: raw.region_count], raw.region_overall)),
        warnings=tuple(_plain(line.value) for line in raw.warnings[: raw.warning_count]),
        warning_codes=tuple(_plain(code.value) for code in raw.warning_codes[: raw.warning_count]),
        mean=_plain(raw.test_mean) if raw.furnace else None,
        **(_block_fields if by_block else _sequential_fields)(raw),
    )
