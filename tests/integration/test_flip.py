"""FLIP against NVIDIA's own tool, version 1.6. tests/unit/test_flip.c has the awkward pictures."""

import json

import pytest
from support.product import ctl_json


def test_nvidias_figures_hold(shared):
    data = shared / "data"
    rows = json.loads((data / "flip.json").read_text())
    assert len(rows) == 12
    for row in rows:
        distance = ["--ppd", row["ppd"]] if row["ppd"] else []
        flip = ctl_json("golden", "--max-flip", 1, *distance, data / row["expected"], data / row["actual"])[
            "flip"
        ]
        assert flip["mean"] == pytest.approx(row["mean"], abs=1e-4), row
        assert flip["max"] == pytest.approx(row["max"], abs=1e-3), row
