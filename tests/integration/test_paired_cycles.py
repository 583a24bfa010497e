"""A short run of tests/bench/paired_cycles.py."""

import json
import sys

import pytest
from support.binding import needs_plain_build
from support.blender import BLENDER
from support.product import ROOT, run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BLENDER, reason="needs blender"), needs_plain_build]


def test_paired_mode_finds_small_changes_soon_and_raises_no_false_alarm():
    short = ("--seeds", 32, "--looks", 16, "--trials", 25, "--json")
    report = json.loads(
        run(sys.executable, ROOT / "tests/bench/paired_cycles.py", *short, timeout=1800).stdout
    )
    assert report["rendered"]["light_0.3pct"]["fail"] <= 8
    assert report["rendered"]["albedo_5pct"]["fail"] <= 16
    unchanged = [runs["fail"] for name, runs in report["random"].items() if name not in report["rendered"]]
    alarms = [batch is not None for fails in unchanged for batch in fails]
    assert len(alarms) == 100 and sum(alarms) <= 1
