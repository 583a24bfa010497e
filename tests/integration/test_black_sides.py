"""Two sides that hold nothing agree, and never pass without a warning."""

import numpy as np
import pytest
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl, ctl_json
from support.runs import replay

METHODS = ("block", "sequential", "regression")
BLACK = np.zeros((32, 48, 3), np.float32)
ONES = BLACK + 1


def says_black(result):
    return "black" in result["warning_codes"]


@pytest.mark.parametrize("method", METHODS)
def test_files_and_jobs(daemon, tmp_path, method):
    folders = [write_batches(tmp_path / name, [BLACK] * 16) for name in "ab"]
    for folder in folders:
        daemon.ctl("push", folder.name, folder)
    for sides in (folders, "ab"):
        result = daemon.json("compare", *sides, "--method", method)
        assert says_black(result) and "black on both sides" in result["summary"]
    assert "find out why both sides are black" in ctl("compare", *folders, "--method", method).stdout
    assert "wholly black" in daemon.ctl("watch", "a", "b").stdout


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("value", [1e-30, -1])
def test_one_value_on_either_side_is_something(tmp_path, side, value):
    frames = np.zeros((2, 8, 30, 45, 3))
    frames[side, 3, 29, 44, 2] = value
    folders = [write_batches(tmp_path / name, own) for name, own in zip("ab", frames, strict=True)]
    assert not says_black(ctl_json("compare", *folders, expect=None))


@pytest.mark.parametrize("method", METHODS)
def test_only_the_judged_pixels_count(tmp_path, method):
    lit = np.zeros_like(BLACK)
    lit[:, 20:] = 1
    folders = [write_batches(tmp_path / str(seed), noisy_frames(seed, 16) * lit) for seed in (1, 2)]

    def warned(*flags):
        return says_black(ctl_json("compare", *folders, "--method", method, *flags, expect=None))

    assert warned("--region", "0,0,20,32") and warned("--mask", write_pfm(tmp_path / "mask.pfm", 1 - lit))
    assert not warned() and not warned("--region", "0,0,24,32")
    # Only the block method judges the blocks that a region cuts.
    assert warned("--region", "0,0,22,32") == (method != "block")


def test_a_furnace_may_be_told_to_expect_0_but_a_black_file_may_be_a_mistake(tmp_path):
    folder, picture = write_batches(tmp_path / "a", [BLACK] * 16), write_pfm(tmp_path / "0.pfm", BLACK)
    for method in METHODS[:2]:
        assert not says_black(ctl_json("furnace", folder, "--expected", 0, "--method", method))
        assert says_black(ctl_json("furnace", folder, "--expected", picture, "--method", method))
        assert says_black(ctl_json("compare", picture, folder, "--ref-exact", "--method", method))


@needs_library
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("layers", "named", "black"),
    [
        ({"Combined": ONES, "Emit": BLACK}, (), None),
        ({"Combined": ONES, "Emit": BLACK}, ("Combined", "Emit"), "Emit"),
        ({"Normal": ONES, "Combined": BLACK, "Combined.A": ONES[..., 0]}, (), "Combined"),
        ({"beauty": np.dstack([BLACK, ONES[..., 0]])}, (), "beauty"),
        ({"bands": np.dstack([BLACK, BLACK, ONES[..., 0]])}, (), None),
    ],
)
def test_only_a_layer_that_must_pass_is_warned_of(client, method, layers, named, black):
    for job in "ab" * 16:
        client.push(job, layers)
    result = client.compare("a", "b", method=method, **({"layers": named} if named else {}))
    told = [text.split(", both")[0] for text in result.warnings if "wholly black" in text]
    assert result and told == ([f"in {black}"] if black else [])


@needs_library
def test_a_python_assertion_warns(client):
    from parity.testing import assert_same

    with pytest.warns(UserWarning, match="wholly black"):
        assert_same(client, lambda seed: BLACK, lambda seed: BLACK)


def test_run_and_check_warn(runs, suite, tmp_path):
    command = replay(tmp_path / "frames", frames=[BLACK] * 32)
    assert "wholly black" in runs.text("--ref-command", command, "--command", command).stdout
    suite.write(f"""
        [converges]
        gate = compare
        command = {command}
        extension = pfm
        batches = 16
        [golden]
        gate = golden
        command = cp {tmp_path}/frames/0.pfm out.pfm
        output = out.pfm
    """)
    suite.run("--update")
    assert ["wholly black" in case["summary"] for case in suite.cases().values()] == [True, True]


def test_golden_pictures_warn(tmp_path):
    corner = BLACK.copy()
    corner[-1, -1, 2] = 1
    black, lit = write_pfm(tmp_path / "black.pfm", BLACK), write_pfm(tmp_path / "lit.pfm", corner)
    assert "wholly black" in ctl("golden", black, black).stdout
    assert "wholly black" in ctl("golden", lit, lit, "--region", "0,0,16,16").stdout
    assert ctl_json("golden", lit, lit)["warnings"] == []
