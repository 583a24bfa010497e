"""Golden cases: blessing, faults, warm-up and scenes."""

import json
import math

import pytest
from support.picture_files import named_channels, random_pixels, write_exr

ONE = "[one]\ngate = golden\ngolden = golden/one.pfm\ncommand = cp render.pfm {output}\n"


@pytest.fixture
def blessed(suite):
    suite.picture("render.pfm")
    suite.write(ONE)
    assert suite.case("--update")["summary"] == "created golden/one.pfm"
    return suite


@pytest.mark.parametrize(
    ("tier", "harmless", "fault"),
    [("family", 0.505, 0.55), ("lockdown", 0.502, 0.51), ("exact", 0.5, 0.5000001)],
)
def test_each_tier_fails_on_its_fault_and_rewrites_nothing(blessed, tier, harmless, fault):
    blessed.write(f"{ONE}tier = {tier}")
    blessed.picture("render.pfm", harmless)
    assert blessed.case()["status"] == "pass"
    assert not list(blessed.work.iterdir())

    blessed.picture("render.pfm", fault)
    before = blessed.files()
    case = blessed.case(expect=1)
    assert (case["status"], case["result"]["tier"]) == ("fail", tier)
    assert (blessed.work / case["picture"]).read_bytes().startswith(b"\x89PNG")
    assert blessed.files() == before


def test_another_size_or_a_broken_picture_fails_and_a_broken_golden_is_an_error(blessed):
    blessed.picture("render.pfm", shape=(8, 8, 3))
    assert "8x8" in blessed.case(expect=1)["summary"]
    (blessed.folder / "render.pfm").write_text("PF\n24 16\n-1\n")
    assert "actual.pfm" in blessed.case(expect=1)["summary"]
    blessed.picture("render.pfm")
    (blessed.folder / "golden/one.pfm").write_text("")
    assert "golden/one.pfm" in blessed.case(expect=2)["summary"]


def test_update_leaves_an_equal_golden_alone_and_lists_a_change(blessed):
    before = blessed.files()
    assert blessed.case("--update")["summary"] == "golden/one.pfm is unchanged"
    assert blessed.files() == before

    blessed.picture("render.pfm", 0.7)
    assert "changed golden/one.pfm: 384 pixels" in blessed.run("--update").stdout
    assert blessed.case()["status"] == "pass"


@pytest.mark.parametrize(
    "command", ["cp nan.pfm {output}", "cp other.pfm {output}; exit 1", "echo >{output}"]
)
def test_update_blesses_nothing_bad(blessed, command):
    blessed.picture("nan.pfm", math.nan)
    blessed.picture("other.pfm", 0.1)
    blessed.write(ONE.replace("cp render.pfm {output}", command))
    before = blessed.files()
    assert blessed.case("--update", expect=1)["status"] == "fail"
    assert blessed.files() == before


def test_cases_that_share_a_golden_must_agree_even_while_updating(blessed):
    blessed.picture("other.pfm", 0.1)
    blessed.picture("render.pfm", 0.9)
    blessed.write(
        ONE + ONE.replace("[one]", "[same]") + ONE.replace("[one]", "[other]").replace("render", "other")
    )
    statuses = blessed.statuses("--update", "--jobs", 3, expect=1)
    assert statuses == {"one": "updated", "same": "pass", "other": "fail"}


SCENES = """
[looks]
gate = golden
scenes = scenes/*.pfm
golden = golden/{stem}.pfm
command = echo warm-up {warmup} $PARITY_WARMUP; cp {scene} {output}
"""


def test_a_scene_with_no_golden_is_skipped_in_sight_and_fails_when_strict(suite):
    for name in "ab":
        suite.picture(f"scenes/{name}.pfm")
    suite.write(SCENES)
    assert suite.statuses("--update", "looks/a") == {"looks/a": "updated"}
    assert suite.statuses() == {"looks/a": "pass", "looks/b": "skipped"}
    assert "no golden at golden/b.pfm" in suite.run().stdout
    assert suite.statuses("--strict", expect=1) == {"looks/a": "pass", "looks/b": "fail"}

    suite.write(SCENES + "[looks/b]\nskip = needs a GPU")
    assert "needs a GPU" in suite.cases("--strict")["looks/b"]["summary"]
    assert suite.statuses("--update") == {"looks/a": "pass", "looks/b": "skipped"}


def test_warm_up_reaches_the_command_and_must_match_the_golden_s(suite):
    for name in ["still", "smoke"]:
        suite.picture(f"scenes/{name}.pfm")
    suite.write(SCENES + "[looks/smoke]\nwarmup = 30")
    suite.run("--update")
    cases = suite.cases()
    assert cases["looks/smoke"]["commands"][0]["output"] == "warm-up 30 30\n"
    assert cases["looks/still"]["commands"][0]["output"] == "warm-up 0 0\n"
    record = suite.folder / "golden/smoke.pfm.warmup.json"
    assert json.loads(record.read_text()) == {"version": 1, "warmup": 30}

    suite.write(SCENES)
    case = suite.case("looks/smoke", expect=2)
    assert case["status"] == "error"
    assert "was made after 30 warm-up frames, and the case asks for 0" in case["summary"]
    assert "warm-up 0, was 30" in suite.case("looks/smoke", "--update")["summary"]
    assert not record.exists()


def test_a_stale_picture_fails_though_it_matches(blessed):
    fixed = (
        ONE.replace("cp render.pfm {output}", "$RENDER render.pfm out/frame.pfm") + "output = out/frame.pfm"
    )
    blessed.write(fixed)
    for _ in range(2):
        assert blessed.case(env={"RENDER": "cp -p"})["status"] == "pass"
    assert "out/frame.pfm is stale" in blessed.case(env={"RENDER": "true"}, expect=1)["summary"]


def test_cases_that_share_an_output_take_turns(suite):
    for level, name in enumerate("abc"):
        suite.picture(f"scenes/{name}.pfm", level / 4)
    suite.write(SCENES.replace("{output}", "{output}; sleep 0.2") + "output = frame.pfm")
    suite.run("--update")
    assert set(suite.statuses("--jobs", 3).values()) == {"pass"}


@pytest.mark.parametrize("flags", [(), ("--update",)])
def test_a_picture_too_new_for_this_build_is_an_error_and_no_fail(blessed, flags):
    newer = {"compression": ("compression", bytes([200]))}
    write_exr(blessed.folder / "render.pfm", named_channels(random_pixels()), newer)
    case = blessed.case(*flags, expect=2)
    assert case["status"] == "error" and "compression method 200" in case["summary"]
