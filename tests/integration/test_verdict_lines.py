"""A verdict reads in five lines, which agree with it and with each other."""

import re

import numpy as np
import pytest
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl, ctl_json

LABELS = ["how much", "where", "why", "to do"]
METHODS = ["block", "sequential", "regression"]
SEQUENTIAL = "--method=sequential"
SHAPE = (32, 48, 3)
Y, X = np.mgrid[:32, :48]


def write_sides(tmp_path, truth=1.0, counts=(16, 16), spp=64):
    ref = write_batches(tmp_path / "ref", noisy_frames(1, counts[0], spp=spp))
    return [ref, write_batches(tmp_path / "test", noisy_frames(2, counts[1], truth, spp)), f"--spp={spp}"]


def lines_of(result):
    return {line["label"]: line["text"] for line in result["lines"]}


def patch(gain):
    return np.where(((X // 8 == 3) & (Y // 8 == 1))[..., None], gain, 1.0)


@pytest.mark.parametrize(
    ("method", "truth", "flags", "verdict"),
    [
        *[(method, 1.0, [], "PASS") for method in METHODS],
        *[(method, patch(0.7), [], "FAIL") for method in METHODS],
        *[(method, 1.0, ["--tolerance=0.1%"], "UNDECIDED") for method in METHODS[1:]],
    ],
)
def test_five_short_lines_are_those_of_the_json_and_verbose_adds_to_them(
    tmp_path, method, truth, flags, verdict
):
    words = ["compare", *write_sides(tmp_path, truth), "--method", method, *flags]
    text, result = ctl(*words, expect=None).stdout, ctl_json(*words, expect=None)
    printed = text.partition("  warning ")[0].splitlines()
    assert printed == [
        f"{verdict}  {result['summary']}",
        *(f"  {label:10} {lines_of(result)[label]}" for label in LABELS),
    ]
    assert max(map(len, printed)) <= 100
    verbose = ctl(*words, "--verbose", expect=None).stdout
    assert verbose.splitlines()[:5] == printed and re.search(r"\n  green +[+-]", verbose)
    if verdict == "FAIL":
        assert lines_of(result)["where"] == "darker in the 8x8 at (24, 8)"


def test_a_difference_in_one_place_is_placed_even_if_only_the_whole_picture_shows_it(tmp_path):
    found = []
    for gain in np.linspace(0.98, 0.94, 9):
        truth = np.where(((X >= 12) & (X < 36) & (Y >= 8) & (Y < 24))[..., None], gain, 1.0)
        result = ctl_json("compare", *write_sides(tmp_path, truth, (4, 4)), SEQUENTIAL, expect=None)
        if "in one place" in lines_of(result).get("why", ""):
            found.append(lines_of(result)["where"])
    assert all(" at (" in where for where in found) and any("mostly in" in where for where in found)


def test_nothing_under_a_pass_exceeds_what_it_claims(tmp_path):
    shape = (35, 51, 3)  # its edge cells are small, and so noisy
    sides = [
        write_batches(tmp_path / str(seed), noisy_frames(seed, 16, spp=64, shape=shape)) for seed in (1, 2)
    ]
    text = ctl("compare", *sides, SEQUENTIAL, "--spp=64", "--verbose").stdout
    claimed = float(re.match(r"PASS  any difference is within (\S+)% overall", text)[1])
    ends = re.findall(r"\((\S+)% to (\S+)%\)", text)
    assert len(ends) == 4 and max(abs(float(end)) for pair in ends for end in pair) == claimed
    scales = re.findall(r"within (\S+)% +of +(\S+)% allowed", text)
    assert len(scales) >= 3 and all(float(bound) <= float(allowed) for bound, allowed in scales)


def test_the_options_that_an_undecided_answer_offers_pass_as_typed(tmp_path):
    noisy = noisy_frames(2, 16, spp=256)
    for frame, wild in zip(noisy, noisy_frames(3, 16, spp=2), strict=True):
        frame[8:16, 24:32] = wild[8:16, 24:32]
    sides = [
        write_batches(tmp_path / "ref", noisy_frames(1, 16, spp=256)),
        write_batches(tmp_path / "test", noisy),
    ]
    words = ["compare", *sides, SEQUENTIAL, "--spp=256"]
    result = ctl_json(*words, expect=3)
    blocker, lines = result["blocker"], lines_of(result)
    assert (blocker["x"], blocker["y"], blocker["cell"]) == (24, 8, 8)
    assert lines["where"].startswith("the 8x8 at (24, 8) blocks a pass")
    assert ("red", "green", "blue")[blocker["channel"]] in lines["where"]
    tolerance, finest = re.search(
        r"--tolerance (\S+) or --finest (\d+) would pass now", lines["to do"]
    ).groups()
    ctl(*words, f"--tolerance={tolerance}")
    ctl(*words, f"--finest={finest}")


def test_a_reference_that_is_too_noisy_is_named_at_once(tmp_path):
    result = ctl_json("compare", *write_sides(tmp_path, counts=(4, 32), spp=4), SEQUENTIAL, expect=3)
    assert "the reference is too noisy" in lines_of(result)["why"]


def test_too_few_pushes_say_how_many_more(tmp_path):
    result = ctl_json("compare", *write_sides(tmp_path, counts=(8, 2)), SEQUENTIAL, expect=3)
    assert lines_of(result)["to do"] == "render at least 2 more batches" and "blocker" not in result


def test_a_cause_is_the_why_and_has_only_its_own_sizes(tmp_path):
    result = ctl_json("compare", *write_sides(tmp_path, np.pi), SEQUENTIAL, expect=1)
    assert set(result["causes"][0]) == {"kind", "explains", "factor", "form"}
    assert "times π" in lines_of(result)["why"] and "π" in lines_of(result)["to do"]


def test_a_fail_by_pattern_says_that_the_cells_agree(tmp_path):
    checks = np.where(((X + Y) % 2)[..., None], 1.1, 0.9)
    result = ctl_json("compare", *write_sides(tmp_path, checks), SEQUENTIAL, expect=1)
    assert result["summary"] == "the cells agree, but the fine detail differs"
    assert result["pattern"]["clarity"] > 1 and lines_of(result)["where"].startswith("in the fine detail")
    assert "unknown" not in str(result["lines"])


def test_a_regression_fail_says_whether_the_brightness_or_the_noise_changed(tmp_path):
    ref, brighter, spp = write_sides(tmp_path, 1.05, (32, 32), spp=4)
    noisier = write_batches(tmp_path / "noisier", noisy_frames(3, 32, spp=1))
    results = [
        ctl_json("compare", ref, test, spp, "--method=regression", expect=1) for test in (brighter, noisier)
    ]
    assert [result["change"] for result in results] == ["brightness", "noise"]
    assert "the brightness changed" in lines_of(results[0])["why"]
    assert re.match(r"(1\.[89]|2)\S* times the noise", lines_of(results[1])["how much"])


def test_a_job_with_nan_shows_no_figures_that_would_read_as_a_pass(tmp_path):
    sides = write_sides(tmp_path)
    write_pfm(sides[1] / "nan.pfm", np.full(SHAPE, np.nan))
    lines = lines_of(ctl_json("compare", *sides, expect=1))
    assert list(lines) == ["why", "to do"] and "--allow-nonfinite" in lines["to do"]


def test_a_furnace_refuses_the_regression_method_by_name(tmp_path):
    assert "regression method" in ctl("furnace", tmp_path, "--method=regression", expect=2).stderr


def test_a_block_verdict_without_a_warning_has_no_second_opinion(tmp_path):
    result = ctl_json("compare", *write_sides(tmp_path))
    assert result["warnings"] == [] and "sequential" not in result


def blurred_noise(seed):
    """Neighbouring pixels share their noise, which the block method takes to be independent."""
    return [np.kron(frame, np.ones((8, 8, 1))) for frame in noisy_frames(seed, 16, spp=64, shape=(4, 6, 3))]


@pytest.mark.parametrize(
    ("flags", "verdict", "advice"),
    [([], "undecided", "go by that, and "), (["--tolerance=10%"], "pass", "go by that")],
)
def test_a_false_alarm_keeps_its_status_and_is_told_the_sequential_verdict(tmp_path, flags, verdict, advice):
    sides = [write_batches(tmp_path / str(seed), blurred_noise(seed)) for seed in (1, 2)]
    result = ctl_json("compare", *sides, "--spp=64", *flags, expect=1)
    second = ctl_json("compare", *sides, "--spp=64", *flags, SEQUENTIAL, expect=None)
    assert result["sequential"] == {"verdict": verdict, "summary": second["summary"]}
    assert "a false alarm" in lines_of(result)["why"]
    assert lines_of(result)["to do"].startswith(f"--method sequential says {verdict}: {advice}")


def test_a_block_pass_that_misses_a_difference_is_told_so(tmp_path):
    result = ctl_json("compare", *write_sides(tmp_path, patch(0.93)), "--max-fail=10%")
    assert (result["warning_codes"], result["sequential"]["verdict"]) == (["allowance"], "fail")
    assert "(24, 8)" in lines_of(result)["why"] and "says fail: go by that" in lines_of(result)["to do"]


@pytest.mark.parametrize("name", ["cornell/mlt", "caustic/bdpt"])
def test_each_false_alarm_on_pbrt_has_a_warning_and_the_sequential_verdict(shared, tmp_path, name):
    test = shared / "data/pbrt" / name
    results = []
    for first in range(0, 48, 4):
        sides = [tmp_path / f"{role}{first}" for role in ("ref", "test")]
        for side, source in zip(sides, (test.parent / "baseline", test), strict=True):
            side.mkdir()
            for path in sorted(source.glob("*.exr"))[first : first + 4]:
                (side / path.name).symlink_to(path)
        results.append(ctl_json("compare", *sides, expect=None))
    alarms = [result for result in results if result["verdict"] == "fail"]
    assert len(alarms) >= 3
    assert all(alarm["warnings"] and alarm["sequential"]["verdict"] != "fail" for alarm in alarms)
