"""Files that are running averages, read with --running."""

import numpy as np
import pytest
from support.picture_files import listed_layers, named_channels, write_exr
from support.pictures import noisy_frames
from support.product import ctl, ctl_json

SPP = 4


def write_averages(folder, frames, totals=None, recorded=True, kind="<f4"):
    """A file after each of `totals` frames."""
    folder.mkdir(exist_ok=True)
    sums = np.cumsum(frames, 0, dtype=np.float64)
    for total in totals or range(1, len(frames) + 1):
        count = total * SPP if recorded is True else recorded
        average = sums[total - 1] / total
        channels = named_channels(average) | {"Z": average[..., 0] * 2}
        write_exr(
            folder / f"frame{total}.exr", channels, {"samplesPerPixel": count} if count else {}, kind=kind
        )
    return folder


def write_frames(folder, frames):
    folder.mkdir()
    for number, frame in enumerate(frames):
        write_exr(
            folder / f"{number}.exr",
            named_channels(frame) | {"Z": frame[..., 0] * 2},
            {"samplesPerPixel": SPP},
        )
    return folder


def figures(status):
    numbers = [status["batches"], status["samples"]]
    return pytest.approx(
        numbers + [x for layer in listed_layers(status) for x in (*layer["mean"], layer["noise"])], 1e-4
    )


@pytest.mark.parametrize("recorded, options", [(True, ()), (0, ("--spp", SPP)), (4096, ("--spp", SPP))])
@pytest.mark.parametrize("more", [(), ("--warmup", 3, "--all-layers")])
def test_running_averages_equal_their_batches(daemon, tmp_path, recorded, options, more):
    frames = noisy_frames(1, 12)
    folder = write_averages(tmp_path / "averages", frames, recorded=recorded)
    expected = figures(ctl_json("status", write_frames(tmp_path / "batches", frames), *more)).expected
    daemon.ctl("push", "job", folder, "--running", *options, *more)
    assert expected == figures(daemon.json("status", "job"))
    assert expected == figures(ctl_json("status", folder, "--running", *options, *more))


def test_each_side_says_whether_it_is_running(tmp_path):
    ref = write_averages(tmp_path / "ref", noisy_frames(1, 32), [1, 2, 4, 8, 12, 16, 20, 24, 28, 32])
    same = write_frames(tmp_path / "same", noisy_frames(2, 16))
    bright = write_averages(tmp_path / "bright", noisy_frames(3, 16, 1.05))
    assert ctl_json("compare", ref, same, "--ref-running")["samples"]["ref"] == 32 * SPP
    ctl("compare", same, ref, "--running")
    ctl("compare", ref, bright, "--ref-running", "--running", expect=1)


@pytest.mark.parametrize(
    "totals, recorded, options, words",
    [
        (None, 0, (), "no sample count"),
        (None, 4096, (), "must rise"),
        (None, True, ("--spp", 2 * SPP), "leave it out"),
        ([1, 2, 4], 0, ("--spp", SPP), "not evenly numbered"),
    ],
)
def test_doubtful_totals_are_refused(daemon, tmp_path, totals, recorded, options, words):
    folder = write_averages(tmp_path / "a", noisy_frames(1, 4), totals, recorded)
    assert words in daemon.ctl("push", "job", folder, "--running", *options, expect=2).stderr
    assert daemon.json("status")["jobs"] == []


def test_a_second_push_counts_no_sample_twice(daemon, tmp_path):
    frames = noisy_frames(1, 12)
    daemon.ctl("push", "job", write_averages(tmp_path / "a", frames[:6]), "--running")
    later = write_averages(tmp_path / "later", frames, range(7, 13))
    assert "all its files" in daemon.ctl("push", "job", later, "--running", expect=2).stderr
    assert daemon.json("status", "job")["samples"] == 6 * SPP
    grown = daemon.json("push", "job", write_averages(tmp_path / "a", frames), "--running")
    assert (grown["pushed"], grown["samples"]) == (6, 12 * SPP)
    other = write_averages(tmp_path / "other", noisy_frames(2, 4))
    assert "--source" in daemon.ctl("push", "job", other, "--running", expect=2).stderr
    assert daemon.json("push", "job", other, "--running", "--source", "seed2")["samples"] == 16 * SPP


@pytest.mark.parametrize("kind, coarse", [("<f2", True), ("<f4", False)])
def test_floats_that_cannot_hold_the_steps_are_named(daemon, tmp_path, kind, coarse):
    frames = noisy_frames(1, 412, spp=64, shape=(16, 16, 3))
    folder = write_averages(tmp_path / "a", frames, [1, 2, 3, *range(400, 412)], kind=kind)
    assert ("can no longer hold" in daemon.ctl("push", "job", folder, "--running").stderr) == coarse
    assert ("coarse" in daemon.json("furnace", "job", expect=None)["warning_codes"]) == coarse


def test_a_grown_folder_keeps_its_pair_indices(daemon, tmp_path):
    frames = noisy_frames(1, 12)
    for count in (6, 12):
        daemon.ctl("push", "job", write_averages(tmp_path / "a", frames[:count]), "--running", "--paired")
    daemon.ctl("push", "ref", write_frames(tmp_path / "b", frames), "--paired")
    assert (
        daemon.json("compare", "ref", "job", "--method", "sequential", "--paired", expect=None)["pairs"] == 12
    )
