"""Sides that are easily taken for something else: a lone layer, a variance, one picture, a series."""

import numpy as np
import pytest
from support import layered
from support.layered import write_frame, write_render
from support.picture_files import listed_layers, write_exr, write_exrs
from support.pictures import noisy_frames, write_batches
from support.product import PARITYCTL, ctl, ctl_json

COUNTED = {"samplesPerPixel": 16}
WRITES = "command = cp made/* {output}"
STREAMS = f"command = '{PARITYCTL}' push {{job}} made"
RAMP = np.zeros((32, 48, 3)) + np.linspace(0.2, 1, 48)[:, None]


@pytest.fixture
def renders(tmp_path):
    """Two that are alike, and one whose Gloss is too high."""
    return [
        write_render(tmp_path / str(seed), seed, bug=bug) for seed, bug in enumerate([None, None, "Gloss"])
    ]


@pytest.fixture
def batches(tmp_path):
    return write_exrs(tmp_path / "batches", noisy_frames(1, 12), COUNTED)


@pytest.fixture
def averages(tmp_path):
    (tmp_path / "run").mkdir()
    for total, sums in enumerate(np.cumsum(noisy_frames(2, 12), 0), 1):
        write_exr(tmp_path / f"run/f{total}.exr", sums / total, {"samplesPerPixel": 16 * total})
    return tmp_path / "run"


@pytest.mark.parametrize("layer", ["Gloss", "Mist"])
def test_a_plain_job_goes_on_taking_a_named_layer(daemon, tmp_path, renders, layer):
    plain = [np.broadcast_to(frame[layer], (*layered.SHAPE, 3)) for frame in layered.frames(9)]
    daemon.ctl("push", "old", write_batches(tmp_path / "plain", plain), "--spp", layered.SPP)
    said = daemon.ctl("push", "old", renders[0], "--layer", layer).stderr
    assert said.count(f"plain picture, which is taken to be the layer '{layer}'") == 1
    status = daemon.json("status", "old")
    assert status["batches"] == 32
    assert listed_layers(status)[0]["mean"] == pytest.approx(plain[0].mean((0, 1)), abs=0.001)


@pytest.mark.parametrize("layer", ["Combined", "Mist"])
def test_a_job_of_another_named_layer_takes_none(daemon, renders, layer):
    daemon.ctl("push", "gloss", renders[0], "--layer", "Gloss")
    assert layer in daemon.ctl("push", "gloss", renders[1], "--layer", layer, expect=2).stderr
    assert daemon.json("status", "gloss")["batches"] == 16


@pytest.mark.parametrize("kind", ["export", "state", "job"])
def test_a_lone_layer_is_set_against_its_namesake_in_files(daemon, tmp_path, renders, kind):
    first, same, glossy = renders
    lone = {"export": tmp_path / "g.exr", "state": tmp_path / "g.parity", "job": "job"}[kind]
    daemon.ctl("push", "job", first, "--layer", "Gloss")
    daemon.ctl("export", "job", tmp_path / "g.exr")
    daemon.ctl("save", "job", tmp_path / "g.parity")
    for folder, expect in ((same, 0), (glossy, 1)):
        assert daemon.json("compare", lone, folder, expect=expect)["layer"] == "Gloss"
        assert daemon.json("compare", folder, lone, expect=expect)["layer"] == "Gloss"
    plain = write_batches(tmp_path / "plain", [frame["Gloss"] for frame in layered.frames(9)])
    daemon.ctl("compare", lone, plain, "--spp", layered.SPP)


def test_watch_furnace_and_suites_follow_a_lone_layer_too(daemon, suite, tmp_path, renders):
    daemon.ctl("push", "job", renders[0], "--layer", "Gloss")
    daemon.ctl("watch", renders[1], "job", "--timeout", 60)
    daemon.ctl("furnace", "job", "--expected", layered.write_truth(tmp_path / "truth.exr"))
    daemon.ctl("export", "job", suite.folder / "gloss.exr")
    suite.write(f"[a]\ngate = compare\nreference = gloss.exr\n{WRITES}")
    for bug, expect in (("Combined", 0), ("Gloss", 1)):
        write_render(suite.folder / "made", 5, bug=bug)
        assert suite.case(expect=expect)["result"]["layer"] == "Gloss"


@pytest.mark.parametrize(
    "mean, variance",
    [
        ("mean", "variance"),
        ("image", "Var"),
        ("box", "box_variance"),
        ("box", "box-var"),
        ("box", "box.var"),
        ("box_mean", "box_var"),
    ],
)
def test_a_variance_under_another_name_is_no_batch(daemon, tmp_path, batches, mean, variance):
    (tmp_path / "pair").mkdir()
    mean, variance = (
        write_exr(tmp_path / f"pair/{name}.exr", np.ones_like(RAMP)) for name in (mean, variance)
    )
    for words in (("compare", mean.parent, batches), ("push", "job", mean, variance)):
        said = daemon.ctl(*words, expect=2).stderr
        assert f"{variance} looks like the variance of {mean}" in said and "--ref-variance" in said
    assert daemon.json("status")["jobs"] == []
    ctl("compare", mean, batches, "--ref-variance", variance, "--ref-samples", 4096)


@pytest.mark.parametrize("names", [("1_variance", "2_variance"), ("boli", "bolivar"), ("a", "b-var")])
def test_names_that_only_resemble_a_pair_are_batches(tmp_path, names):
    for name, frame in zip(names, noisy_frames(1, 2), strict=True):
        write_frame(tmp_path / f"both/{name}.exr", {"Combined": frame}, 16)
    assert ctl_json("status", tmp_path / "both")["batches"] == 2


def test_a_converged_picture_in_the_wrong_place_gets_advice_that_works(tmp_path, batches):
    picture = write_exr(tmp_path / "one.exr", noisy_frames(3, 1, spp=4096)[0], {"samplesPerPixel": 4096})
    state = tmp_path / "one.parity"
    assert "swap the two" in ctl("compare", batches, picture, expect=2).stderr
    assert "swap" not in ctl("furnace", picture, expect=2).stderr
    ctl("compare", picture, batches)
    ctl("save", picture, state)
    for sides in ((state, batches), (batches, state)):
        assert "save that with --ref-samples" in ctl("compare", *sides, expect=2).stderr
    ctl("save", picture, state, "--ref-samples", 4096)
    ctl("compare", state, batches)


@pytest.mark.parametrize("gain, expect", [(1, 0), (1.2, 1)])
def test_watch_may_expect_a_picture(daemon, tmp_path, gain, expect):
    daemon.ctl("push", "job", write_exrs(tmp_path / "made", noisy_frames(1, 16, RAMP * gain, 64), COUNTED))
    asked = ("job", "--expected", write_exr(tmp_path / "truth.exr", RAMP), "--tolerance", "5%")
    verdict = daemon.json("furnace", *asked, "--method", "sequential", expect=expect)["summary"]
    assert verdict in daemon.ctl("watch", *asked, "--timeout", 60, expect=expect).stdout


def test_watch_reads_its_expected_picture_before_the_job_exists(daemon, tmp_path):
    truth = tmp_path / "truth.exr"
    assert str(truth) in daemon.ctl("watch", "job", "--expected", truth, expect=2).stderr
    daemon.ctl("watch", "job", "--expected", write_exr(truth, RAMP), "--timeout", 0.1, expect=3)


@pytest.mark.parametrize("command", [WRITES, STREAMS], ids=["files", "live"])
@pytest.mark.parametrize("method", ["", "method = sequential\ntolerance = 5%"], ids=["block", "sequential"])
def test_a_suite_may_expect_a_picture(suite, command, method):
    suite.write(f"[ramp]\ngate = furnace\nexpected = {{name}}.exr\n{command}\n{method}")
    write_exrs(suite.folder / "made", noisy_frames(1, 16, RAMP, 64), COUNTED)
    assert "ramp.exr" in suite.case(expect=2)["summary"]
    write_exr(suite.folder / "ramp.exr", RAMP)
    assert suite.case()["result"]["furnace"]
    write_exr(suite.folder / "ramp.exr", RAMP * 1.2)
    assert suite.case(expect=1)["picture"]


def test_a_suite_calls_its_sides_the_reference_and_the_test(suite):
    write_exrs(suite.folder / "made", noisy_frames(1, 12), COUNTED)
    write_exr(suite.folder / "one.exr", noisy_frames(3, 1, spp=4096)[0], {"samplesPerPixel": 4096})
    suite.write(f"[a]\ngate = compare\nreference = one.exr\n{WRITES}")
    case = suite.case()
    (warning,) = case["result"]["warnings"]
    assert "the reference" in warning and "the test" in warning and warning in case["summary"]


@pytest.mark.parametrize("options", [(), ("--spp", 16)])
def test_averages_in_a_shells_order_are_refused_for_that(daemon, averages, options):
    words = ("push", "job", *sorted(averages.iterdir()), "--running", *options)
    said = daemon.ctl(*words, expect=2).stderr
    assert "give their folder" in said and "--spp" not in said


def test_averages_as_the_reference_point_to_their_own_option(averages, batches):
    assert "--ref-running" in ctl("compare", averages, batches, "--running", expect=2).stderr
    assert "--ref-running" in ctl("compare", averages, batches, expect=None).stdout
    assert "--ref-running" not in ctl("compare", averages, batches, "--ref-running").stdout


def test_status_says_that_it_shows_every_layer_of_a_job(daemon, renders):
    daemon.ctl("push", "job", renders[0], "--all-layers")
    assert "every layer of job is shown" in daemon.ctl("status", "job", "--layer", "Gloss").stderr
    assert "every layer" not in ctl("status", renders[0], "--layer", "Gloss").stderr
