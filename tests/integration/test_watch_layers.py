"""parityctl watch, on layers and against pictures."""

import json

import pytest
from support.layered import differing, write_render, write_truth


@pytest.fixture
def push(daemon, tmp_path):
    def push(job, seed, **options):
        daemon.ctl("push", job, write_render(tmp_path / job, seed, **options), "--all-layers")

    return push


def last_view(daemon, *words, expect=0):
    return json.loads(daemon.ctl("watch", "--json", *words, expect=expect).stdout.splitlines()[-1])


@pytest.mark.parametrize("kind", ["job", "folder", "exact", "counted"])
def test_it_names_the_layer_that_differs_and_judges_only_those_named(daemon, tmp_path, push, kind):
    push("ref", 1)
    push("test", 2, bug="Gloss")
    picture = write_truth(tmp_path / "truth.exr")
    ref = {
        "job": ["ref"],
        "folder": [tmp_path / "ref"],
        "exact": [picture, "--ref-exact"],
        "counted": [picture, "--ref-samples=1000000"],
    }[kind]
    assert differing(last_view(daemon, *ref, "test", "--all-layers", expect=1)) == ["Gloss"]
    named = last_view(daemon, *ref, "test", "--layer=Mist", "--layer=Combined")
    assert {layer["name"] for layer in named["layers"]} == {"Mist", "Combined"}


def test_signed_data_is_awaited_in_absolute_figures(daemon, push):
    for seed, job in enumerate(["ref", "test"]):
        push(job, seed, layers=["Combined", "Normal"])
    words = ["watch", "ref", "test", "--layer=Combined", "--layer=Normal", "--verbose"]
    rows = [line.split() for line in daemon.ctl(*words, "--timeout=0.2", expect=3).stdout.splitlines()]
    assert ["awaited", "Normal"] in rows
    assert "layers 2; the mean and noise are of Combined" in map(" ".join, rows)
    channels = [row for row in rows if row[0] in ("X", "Y", "Z")]
    assert len(channels) == 3 and "%" not in str(channels)
    assert "PASS" in daemon.ctl(*words, "--abs-tolerance=0.005").stdout


def test_a_piped_line_names_every_layer_that_is_awaited(daemon, push):
    push("ref", 1)
    push("test", 2)
    words = ["ref", "test", "--layer=Gloss", "--layer=Mist", "--tolerance=1e-6", "--timeout=1"]
    line = daemon.ctl("watch", *words, expect=3).stdout.splitlines()[0]
    assert "Gloss" in line and "Mist" in line


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["test", "--layer=Mist"], "needs a question"),
        (["test", "test", "--ref-exact"], "is a job"),
        (["test", "--expected=1", "--ref-samples=4"], "has none"),
        (["test", "--expected=1", "--layer=Albedo"], "Albedo"),
        (["./truth.exr", "test"], "--ref-samples"),
    ],
)
def test_mistakes_are_named(daemon, tmp_path, push, words, cause):
    push("test", 1)
    write_truth(tmp_path / "truth.exr")
    assert cause in daemon.ctl("watch", *words, "--timeout=5", cwd=tmp_path, expect=2).stderr
