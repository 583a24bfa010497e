"""A result's heat map: saved, shown in a notebook, and kept by the assertions."""

import base64
import copy
import dataclasses
import importlib
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from support.binding import PACKAGE_PATH, client_fixture, needs_library, parity  # noqa: F401
from support.pictures import noisy_frames, write_pfm
from support.product import run

pytestmark = needs_library
testing = importlib.import_module("parity.testing")
PNG = b"\x89PNG"
HOSTILE = "-<b>&x $y$"


def feed(client, job, seed, truth=1.0, count=8):
    for index, frame in enumerate(noisy_frames(seed, count, truth, 256)):
        client.push(job, frame, 256, pair_index=index if count > 1 else None)
    client.sync()


@pytest.fixture
def pair(client):
    truth = np.ones((32, 48, 3))
    truth[8:16, 24:40] = 1.2
    feed(client, "ref", 1)
    feed(client, "test", 2, truth)
    return client


def shown(result):
    """What IPython would send to a notebook."""
    formatters = pytest.importorskip("IPython.core.formatters")
    return formatters.DisplayFormatter().format(result)[0]


QUESTIONS = [
    ({}, ""),
    (
        {"block": 16, "z": 3.5, "max_fail": 0.0, "floor": 1e-3, "allow_nonfinite": True},
        "--block 16 --z 3.5 --max-fail 0 --floor 0.001 --allow-nonfinite",
    ),
    (
        {"method": "sequential", "tolerance": 1 / 64, "abs_tolerance": 1e-7, "alpha": 1e-3, "finest": 16},
        "--method sequential --tolerance 0.015625 --abs-tolerance 1e-7 --alpha 0.001 --finest 16",
    ),
    (
        {"method": "sequential", "max_sample": 9, "independent": True, "region": (8, 0, 32, 24)},
        "--method sequential --max-sample 9 --independent --region 8,0,32,24",
    ),
    (
        {"method": "regression", "paired": True, "all_layers": False, "layers": ["RGB"]},
        "--method regression --paired --layer RGB",
    ),
]


def test_the_map_is_parityctls_with_every_option(pair, daemon, tmp_path):
    assert {name for options, _ in QUESTIONS for name in options} == set(parity.question.keyword_options())
    for options, flags in QUESTIONS:
        pair.compare("ref", "test", **options).save_map(tmp_path / "ours.png")
        daemon.ctl("compare", "ref", "test", *flags.split(), "--map", tmp_path / "its.png", expect=1)
        assert (tmp_path / "ours.png").read_bytes() == (tmp_path / "its.png").read_bytes()


def test_masks_and_expected_values_are_those_of_the_question_though_the_arrays_change(pair, daemon, tmp_path):
    mask, truth = np.tri(32, 48, 20), np.linspace(0.9, 1.1, 32 * 48 * 3).reshape(32, 48, 3)
    flags = "--mask", tmp_path / "mask.pfm", "--map", tmp_path / "its.png"
    write_pfm(tmp_path / "mask.pfm", np.dstack([mask] * 3))
    write_pfm(tmp_path / "truth.pfm", truth)
    results = {
        "1,0.5,1": pair.furnace("test", (1, 0.5, 1), mask=mask),
        tmp_path / "truth.pfm": pair.furnace("test", truth, mask=mask),
    }
    mask[:], truth[:] = 1, 5
    for expected, result in results.items():
        daemon.ctl("furnace", "test", "--expected", expected, *flags, expect=1)
        assert result.map_png() == (tmp_path / "its.png").read_bytes()


@pytest.mark.parametrize(
    ("layer", "channels"), [("Z", 1), ("a.b.A", 2), ("N", 3), ("Combined", 4), (HOSTILE, 11)]
)
def test_an_expected_picture_of_any_layer(client, layer, channels):
    truth = np.arange(1.0, channels + 1) * np.ones((32, 48, 1))
    for frame in noisy_frames(1, 8, truth, 256, truth.shape):
        client.push("both", {"Combined": frame[..., 0], layer: frame}, 256)
        client.push("alone", {layer: frame}, 256)
    for job, options in (("both", {"layers": layer}), ("alone", {})):
        result = client.furnace(job, truth, mask=np.tri(32, 48, 20), **options)
        assert result and result.map_png().startswith(PNG)


def test_a_notebook_gets_the_verdict_as_text_over_its_map(client):
    for job, truth in (("ref", 1), ("test", 1.1)):
        for frame in noisy_frames(len(job), 8, truth, 256):
            client.push(job, {"Combined": frame, HOSTILE: frame}, 256)
    result = client.compare("ref", "test", layers=HOSTILE)
    bundle = shown(result)
    page = bundle["text/html"]
    assert "FAIL" in page and "-&lt;b&gt;&amp;x" in page and "<b>" not in page
    assert base64.b64decode(re.search('base64,(.*?)"', page)[1]) == bundle["image/png"] == result.map_png()


def grow(client, *_):
    feed(client, "ref", 3, count=1)


def replace_by_its_mirror_image(client, *_):
    truth = np.ones((32, 48, 3))
    truth[8:16, 24:40] = 1.2
    client.drop("test")
    for frame in noisy_frames(2, 8, truth, 256):
        client.push("test", frame[::-1], 256)
    client.sync()


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (grow, parity.MismatchError, "jobs have changed"),
        (replace_by_its_mirror_image, parity.MismatchError, "jobs have changed"),
        (lambda client, *_: client.drop("test"), parity.NoJobError, "test"),
        (lambda _, daemon, __: daemon.stop(), parity.ConnectError, "parityd"),
        (lambda _, __, patch: patch.setenv("PARITYCTL", "/nonexistent"), parity.FileError, "set PARITYCTL"),
        (lambda _, __, patch: patch.setenv("PARITYCTL", "/bin/false"), parity.Error, "status 1"),
        (lambda _, __, patch: patch.setattr("tempfile.tempdir", "/nonexistent"), parity.FileError, "draw"),
    ],
)
def test_a_map_that_is_not_the_verdicts_is_never_shown(
    pair, daemon, monkeypatch, tmp_path, change, error, words
):
    drawn, undrawn = pair.compare("ref", "test"), pair.compare("ref", "test")
    png = drawn.map_png()
    change(pair, daemon, monkeypatch)
    assert drawn.map_png() == png
    assert undrawn._repr_png_() is None
    assert re.fullmatch(f"(?s)<pre.*FAIL.*There is no map: .*{words}.*</pre>", undrawn._repr_html_())
    with pytest.raises(error, match=words):
        undrawn.save_map(tmp_path / "map.png")
    assert not (tmp_path / "map.png").exists()


def test_the_map_outlives_the_client_its_folder_and_its_environment(pair, daemon, monkeypatch):
    monkeypatch.chdir(Path(daemon.socket).parent)
    monkeypatch.setenv("PARITY_SOCKET", Path(daemon.socket).name)
    with parity.connect() as other:
        result = other.compare("ref", "test")
    monkeypatch.chdir("/")
    monkeypatch.setenv("PARITY_SOCKET", "/nonexistent/parity.sock")
    for twin in (pickle.loads(pickle.dumps(result)), copy.copy(result), result):
        assert twin.map_png() == pair.compare("ref", "test").map_png()
    assert set(vars(result)) == set(dataclasses.asdict(result))
    assert "There is no map" in dataclasses.replace(result, summary="another")._repr_html_()


def test_saving_refuses_another_format_and_names_a_missing_folder(pair, tmp_path):
    result = pair.compare("ref", "test")
    with pytest.raises(parity.InvalidError, match="must end in .png"):
        result.save_map(tmp_path / "ref.exr")
    with pytest.raises(parity.FileError, match="cannot write .*absent"):
        result.save_map(tmp_path / "absent/map.png")


def render(seed):
    return noisy_frames(seed, 1, 1.0, 4096)[0]


def test_assertions_draw_before_their_jobs_go(client, tmp_path):
    with pytest.raises(testing.VerdictError) as caught:
        testing.assert_furnace(client, render, 1.1, spp=4096)
    assert client.jobs() == [] and pickle.loads(pickle.dumps(caught.value)).result.map_png().startswith(PNG)
    result = testing.assert_same(client, render, render, spp=4096, map=tmp_path / "pass.png")
    assert (tmp_path / "pass.png").read_bytes() == result.map_png()
    with pytest.raises(testing.VerdictError), pytest.warns(UserWarning, match="no map: cannot write"):
        testing.assert_furnace(client, render, 1.1, spp=4096, map=tmp_path / "absent/map.png")


USERS_TESTS = """
import numpy as np, pytest
from parity.testing import VerdictError, assert_furnace

def dark(seed):
    return np.random.default_rng(seed).normal(0.9, 0.01, (16, 16, 3))

@pytest.mark.parametrize("scene", ["../a", "..:a"])
def test_dark(parity_client, scene):
    assert_furnace(parity_client, dark)

@pytest.mark.xfail
def test_known(parity_client):
    assert_furnace(parity_client, dark)
"""


def test_pytest_names_a_map_for_each_failure(tmp_path):
    (tmp_path / "test_mine.py").write_text(USERS_TESTS)
    command = (sys.executable, "-m", "pytest", "-p", "parity.pytest_plugin")
    output = run(*command, cwd=tmp_path, env={"PYTHONPATH": str(PACKAGE_PATH)}, expect=1).stdout
    named = {Path(line) for line in re.findall(r"parity's map -+\n(.*)", output)}
    assert len(named) == 2 and named == set(tmp_path.glob(".pytest_cache/d/parity/*"))
    assert all(path.read_bytes().startswith(PNG) for path in named)
