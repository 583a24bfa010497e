"""parityctl's contract: output, exit statuses, and bad input that leaves the job as it was."""

import re

import numpy as np
import pytest
from support.picture_files import decode
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl, ctl_json


@pytest.fixture
def frames():
    return noisy_frames(1, 6)


@pytest.fixture
def folder(tmp_path, frames):
    return write_batches(tmp_path / "batches", frames)


def stable_status(daemon, job):
    return {**daemon.json("status", job), "idle_seconds": None}


def test_status_gives_the_weighted_figures(daemon, tmp_path, frames):
    daemon.ctl("push", "job42", write_batches(tmp_path / "light", frames[:4]), "--spp", 1)
    daemon.ctl("push", "job42", write_batches(tmp_path / "heavy", frames[4:]), "--spp", 8)
    stack, weights = np.array(frames, float), [1] * 4 + [8] * 2
    mean = np.average(stack, 0, weights)
    variance = np.average((stack - mean) ** 2, 0, weights) / 5
    status = daemon.json("status", "job42")
    assert [status[key] for key in ("job", "width", "height", "batches", "samples", "sources")] == [
        "job42",
        48,
        32,
        6,
        20,
        2,
    ]
    assert status["mean"] == pytest.approx(mean.mean((0, 1)), rel=1e-12)
    assert status["noise"] == pytest.approx(np.sqrt(variance.mean()) / mean.mean(), rel=1e-12)
    assert [job["job"] for job in daemon.json("status")["jobs"]] == ["job42"]

    text = daemon.ctl("status", "job42").stdout
    assert re.findall(r"^  (\w+(?: push)?)  ", text, re.M) == [
        "size",
        "samples",
        "sources",
        "rate",
        "mean",
        "noise",
        "last push",
    ]
    assert "\033" not in text

    daemon.ctl("export", "job42", tmp_path / "out.exr")
    np.testing.assert_allclose(decode(tmp_path / "out.exr")[0], mean, rtol=1e-7)
    np.testing.assert_allclose(decode(tmp_path / "out.exr", layer="variance")[0], variance, rtol=1e-7)


def test_jobs_folders_and_state_files_give_one_result(daemon, folder, tmp_path):
    other = write_batches(tmp_path / "other", noisy_frames(2, 6, 1.05))
    daemon.ctl("push", "ref", folder)
    daemon.ctl("push", "test", other)
    daemon.ctl("save", "ref", tmp_path / "ref.parity")
    for method in ("block", "sequential"):
        results = [
            daemon.json("compare", *operands, "--method", method, expect=1)
            for operands in (
                ("ref", "test"),
                (folder, other),
                (tmp_path / "ref.parity", "test"),
                ("ref", other),
            )
        ]
        assert all(result == results[0] for result in results)


def test_a_verbose_verdict_gives_each_region_and_what_it_takes_to_fail(folder, tmp_path):
    truth = np.ones((32, 48, 3))
    truth[8:16, 24:40, 2] = 2
    test = write_batches(tmp_path / "test", noisy_frames(2, 6, truth))
    text = ctl("compare", folder, test, "--verbose", expect=1).stdout
    assert text.startswith("FAIL  2 of 24 blocks differ")
    assert re.search(r"regions +16x8 at \(24, 8\): \+\d+(\.\d)?% in blue", text)
    assert re.search(r"to fail +takes about [\d.]+% overall", text)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: write_pfm(folder / "4.pfm", np.ones((8, 9, 3))), r"48x32.*4\.pfm is 9x8"),
        (lambda folder: (folder / "4.pfm").write_bytes((folder / "4.pfm").read_bytes()[:99]), r"4\.pfm"),
        (lambda folder: write_pfm(folder / "sum_sq.pfm", np.ones((32, 48, 3))), "--sum-sq"),
    ],
)
def test_one_bad_file_pushes_nothing(daemon, folder, spoil, cause):
    daemon.ctl("push", "job", folder)
    before = stable_status(daemon, "job")
    spoil(folder)
    assert re.search(cause, daemon.ctl("push", "job", folder, expect=2).stderr)
    assert stable_status(daemon, "job") == before


def test_bad_requests_name_their_cause_and_change_nothing(daemon, folder, tmp_path):
    one = folder / "0.pfm"
    daemon.ctl("push", "job", one)
    before = stable_status(daemon, "job")
    for words, code, cause in [
        (
            ["push", "job", write_pfm(tmp_path / "small.pfm", np.ones((2, 3, 3)))],
            "mismatch",
            "48x32, but this push is 3x2",
        ),
        (
            ["push", "job", "--sum", one, "--sum-sq", one, "--samples", 4],
            "mismatch",
            "holds batches, but this push holds sums",
        ),
        (["push", "job", "--sum", one, "--samples", 4], "invalid", "both --sum and --sum-sq"),
        (["push", "job", folder, "--warmup", 6], "too_few", "leaves nothing"),
        (["push", "../job", folder], "invalid", "not a job name"),
        (["furnace", "job"], "too_few", "job has 1"),
        (["compare", "job", "jbo"], "no_job", "'jbo'"),
        (["compare", "job", "job", "--block", 0], "invalid", "block is 0"),
        (["compare", "job", "job", "--z", "4,5"], "invalid", "'4,5'"),
        (["compare", "job"], "invalid", "Usage: parityctl compare REF TEST"),
        (["status", "batches"], "no_job", "./batches"),
        (["drop", "jbo"], "no_job", "'jbo'"),
        (["save", "job", tmp_path / "out.exr"], "invalid", ".parity"),
    ]:
        done = daemon.ctl(*words, "--json", expect=2, cwd=tmp_path)
        assert cause in done.stderr
        assert f'"error": "{code}"' in done.stdout
    assert stable_status(daemon, "job") == before


def test_a_nan_file_is_counted_and_the_rest_are_pushed(daemon, folder, frames):
    frames[2][3, 4] = np.inf
    write_pfm(folder / "2.pfm", frames[2])
    assert re.search(
        r"2\.pfm.*1 pixel is NaN or Inf, the first at \(4, 3\)",
        daemon.ctl("push", "job", folder, expect=2).stderr,
    )
    daemon.kill()
    daemon.start()
    status = daemon.json("status", "job")
    assert (status["batches"], status["nonfinite"]) == (5, 1)
    daemon.ctl("furnace", "job", expect=1)


def test_warmup_leaves_out_the_first_files(daemon, folder, frames):
    status = daemon.json("push", "job", folder, "--warmup", 4)
    assert status["batches"] == 2
    assert status["mean"] == pytest.approx(np.mean(frames[4:], (0, 1, 2), float))


def test_a_named_source_counts_a_rerun_once(daemon, folder):
    counts = [daemon.json("push", "job", folder, "--source", "nightly") for _ in range(2)]
    assert [(count["pushed"], count["duplicates"], count["batches"]) for count in counts] == [
        (6, 0, 6),
        (0, 6, 6),
    ]


def test_a_source_name_cannot_swallow_new_renders(daemon, folder, tmp_path):
    daemon.ctl("push", "job", folder, "--source", "nightly")
    brighter = write_batches(tmp_path / "brighter", noisy_frames(2, 6, 1.02))
    assert "other pixels" in daemon.ctl("push", "job", brighter, "--source", "nightly", expect=2).stderr


def test_outputs_do_not_destroy_inputs(folder, tmp_path):
    assert ".png" in ctl("furnace", folder, "--map", folder / "0.pfm", expect=2).stderr
    first, second = tmp_path / "first.parity", tmp_path / "second.parity"
    for path in (first, second):
        ctl("save", folder, path)
    before = first.read_bytes()
    assert "first.parity~" in ctl("merge", first, second).stderr
    assert (tmp_path / "first.parity~").read_bytes() == before
    assert "kept" not in ctl("merge", first, second).stderr


def test_options_that_do_not_apply_are_named(daemon, folder):
    daemon.ctl("push", "job", folder)
    assert "--spp" in daemon.ctl("furnace", "job", "--spp=64", expect=2).stderr
    assert "--expected" in daemon.ctl("watch", "job", "--tolerance=1%", expect=2).stderr
    for options in (["--tolerance=0.1%"], ["--method=sequential", "--z=1"]):
        assert "unused_option" in daemon.json("furnace", "job", *options, expect=None)["warning_codes"]


def test_drop_ends_a_job(daemon, folder):
    daemon.ctl("push", "job", folder)
    daemon.ctl("drop", "job")
    assert daemon.json("status") == {"jobs": []}
    assert [path.name for path in daemon.state.iterdir()] == [".lock"]


def test_a_missing_daemon_is_an_error_that_says_where_it_looked(tmp_path):
    assert "is it running?" in ctl_json("--socket", tmp_path / "none", "status", expect=2)["message"]


def test_every_command_has_help():
    commands = re.findall(r"^  (\w+) ", ctl("--help").stdout, re.M)
    assert {"push", "status", "compare", "furnace", "watch", "export", "drop"} <= set(commands)
    for command in commands:
        assert ctl(command, "--help").stdout.startswith(f"Usage: parityctl {command}")


def test_the_hint_about_paths_names_each_folder_that_is_no_job(daemon, tmp_path, frames):
    for name in ("f1", "f2"):
        write_batches(tmp_path / name, frames)
    for command in (ctl, daemon.ctl):
        assert "write ./f1 ./f2)" in command("compare", "f1", "f2", cwd=tmp_path, expect=2).stderr
    daemon.ctl("push", "f1", tmp_path / "f1")
    assert "write ./f2)" in daemon.ctl("compare", "f1", "f2", cwd=tmp_path, expect=2).stderr
    assert "write ./" not in daemon.ctl("compare", "f1", "typo", cwd=tmp_path, expect=2).stderr
