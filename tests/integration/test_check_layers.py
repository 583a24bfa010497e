"""Suites with layers, signed data, running averages, and references that are the user's own."""

import html
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from support import layered
from support.layered import differing, write_frame, write_render, write_truth
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import PARITYCTL, ctl

TEST_SEED, REFERENCE_SEED = 1, 1_000_000_001
WRITES = "command = cp made/{seed}/* {output}"
STREAMS = f"command = '{PARITYCTL}' push {{job}} made/{{seed}} --all-layers"
both_feeds = pytest.mark.parametrize("command", [WRITES, STREAMS], ids=["files", "live"])


def render(suite, seeds=(TEST_SEED, REFERENCE_SEED), **options):
    for seed in seeds:
        write_render(suite.folder / "made" / str(seed), seed, **options)


def write_case(suite, *keys):
    suite.write("\n".join(["[a]", "gate = compare", "method = sequential", *keys]))


@both_feeds
def test_a_stored_reference_holds_the_layers_and_every_report_names_the_one_that_differs(suite, command):
    render(suite)
    write_case(suite, command, "all-layers = yes")
    assert suite.case("--update")["status"] == "updated"
    assert suite.case("--update")["summary"].endswith("is unchanged")
    assert [layer["name"] for layer in suite.case()["result"]["layers"]] == list(layered.USUAL)

    render(suite, [TEST_SEED], bug="Gloss")
    junit, page = suite.work / "junit.xml", suite.work / "report.html"
    case = suite.case("--junit", junit, "--html", page, expect=1)
    assert differing(case["result"]) == ["Gloss"] and "Gloss" in case["summary"] and case["picture"]
    assert "Gloss" in ET.parse(junit).find(".//failure").get("message")
    assert case["summary"] in html.unescape(page.read_text())
    assert "Gloss" in suite.run(expect=1).stdout.splitlines()[0]


def test_an_update_sees_a_change_in_any_layer(suite):
    render(suite)
    write_case(suite, WRITES, "all-layers = yes")
    suite.case("--update")
    render(suite, bug="Mist")
    assert "the pixels of Mist;" in suite.case("--update")["summary"]


@both_feeds
def test_only_the_named_layers_are_judged_and_a_section_replaces_the_defaults(suite, command):
    render(suite)
    render(suite, [TEST_SEED], bug="Gloss")
    suite.write(f"""
        [defaults]
        gate = compare
        {command}
        reference-{command}
        layer = Mist
        layer = Gloss
        [both]
        [others]
        layer = Combined
        Layer = Mist
    """)
    cases = suite.cases(expect=1)
    assert differing(cases["both"]["result"]) == ["Gloss"]
    assert [layer["name"] for layer in cases["others"]["result"]["layers"]] == ["Combined", "Mist"]
    assert cases["others"]["status"] == "pass"


@both_feeds
@pytest.mark.parametrize("key", ["all-layers = yes", "layer = Combined\nlayer = Mist"])
def test_a_reference_that_lacks_a_layer_asks_for_an_update(suite, command, key):
    render(suite, layers=["Combined", "Gloss"])
    write_case(suite, command, "all-layers = yes")
    suite.case("--update")
    render(suite)
    write_case(suite, command, key)
    summary = suite.case(expect=2)["summary"]
    assert "references/a.parity lacks the layer Mist" in summary and "run --update" in summary
    assert suite.case("--update")["status"] == "updated"
    assert suite.case()["status"] == "pass"


def test_a_layer_that_the_command_no_longer_makes_is_a_fail(suite):
    render(suite)
    write_case(suite, STREAMS, "all-layers = yes")
    suite.case("--update")
    render(suite, layers=["Combined", "Gloss"])
    assert "Mist" in suite.case(expect=1)["summary"]


def test_a_plain_reference_stands_for_one_layer_as_in_the_first_release(suite):
    render(suite)
    write_case(suite, WRITES)
    suite.case("--update")
    write_case(suite, WRITES, "layer = Combined")
    assert suite.case()["status"] == "pass"
    write_case(suite, WRITES, "layer = Gloss")
    assert "run --update" in suite.case(expect=1)["summary"]


def test_a_layer_beside_plain_streams_is_noted_as_unused(suite):
    for seed in (TEST_SEED, REFERENCE_SEED):
        write_batches(suite.folder / "made" / str(seed), noisy_frames(seed, 24, spp=4096))
    write_case(suite, f"command = '{PARITYCTL}' push {{job}} made/{{seed}}; sleep 0.2", "layer = Combined")
    suite.case("--update")
    case = suite.case()
    assert (case["status"], [note["code"] for note in case["notes"]]) == ("pass", ["layer_unused"])


def test_a_layer_is_no_mistake_beside_pfm_files(suite):
    for seed in (TEST_SEED, REFERENCE_SEED):
        write_batches(suite.folder / "made" / str(seed), noisy_frames(seed, 24, spp=4096))
    write_case(suite, WRITES, "layer = Combined")
    suite.case("--update")
    assert suite.case()["status"] == "pass"


def test_cases_that_share_a_reference_are_told_when_it_lacks_their_layer(suite):
    render(suite)
    shared = f"[defaults]\ngate = compare\nreference = a.parity\n{WRITES}\n"
    suite.write(shared + "[a]\nlayer = Gloss\n[b]\nlayer = Mist\n")
    assert "a reference of its own" in suite.cases("--update", expect=2)["b"]["summary"]


def test_signed_data_passes_with_an_absolute_tolerance(suite):
    render(suite, layers=["Combined", "Normal"])
    keys = [WRITES, f"reference-{WRITES}", "layer = Normal"]
    write_case(suite, *keys)
    assert suite.case(expect=3)["status"] == "undecided"
    write_case(suite, *keys, "abs-tolerance = 0.005")
    assert suite.case()["status"] == "pass"


@both_feeds
@pytest.mark.parametrize("key", ["ref-exact = yes", "ref-samples = 1000000", "ref-variance = variance.exr"])
def test_a_picture_is_a_reference_that_no_update_touches(suite, command, key):
    render(suite)
    write_truth(suite.folder / "truth.exr")
    variance = {name: np.full_like(layered.truth(name), layered.SAMPLE_NOISE**2) for name in layered.USUAL}
    write_frame(suite.folder / "variance.exr", variance)
    write_case(suite, command, "all-layers = yes", "reference = truth.exr", key)
    assert suite.case("--strict")["status"] == "pass"
    render(suite, bug="Mist")
    before = suite.files()
    assert differing(suite.case("--update", expect=1)["result"]) == ["Mist"]
    assert suite.files() == before


@pytest.mark.parametrize("name", ["truth.png", "truth", "missing.EXR", "missing/"])
def test_nor_does_it_touch_or_make_one_that_cannot_be_read(suite, name):
    render(suite)
    for unreadable in ("truth.png", "truth"):
        (suite.folder / unreadable).write_text("precious")
    write_case(suite, WRITES, f"reference = {name}")
    before = suite.files()
    assert name.rstrip("/") in suite.case("--update", expect=2)["summary"]
    assert suite.files() == before


def test_a_folder_is_a_reference_and_a_state_file_may_have_any_name(suite):
    render(suite)
    write_case(suite, WRITES, f"reference = made/{REFERENCE_SEED}", "layer = Gloss")
    assert suite.case("--update")["result"]["verdict"] == "pass"
    write_case(suite, WRITES, "reference = box.state")
    assert suite.case("--update")["summary"] == "created box.state"
    render(suite, bug="Combined")
    assert suite.case("--update")["summary"].startswith("changed box.state: R G B by")
    assert suite.case()["status"] == "pass"


def test_batches_without_a_count_cannot_lend_their_noise(suite):
    write_batches(suite.folder / "made/1", noisy_frames(1, 24, spp=4096))
    write_pfm(suite.folder / "ones.pfm", np.ones((32, 48, 3)))
    keys = [WRITES, "reference = ones.pfm", "ref-samples = 1000000"]
    write_case(suite, *keys)
    assert "spp" in suite.case(expect=2)["summary"]
    write_case(suite, *keys, "spp = 4096")
    assert suite.case()["status"] == "pass"


def test_a_reference_command_may_write_one_picture_to_store(suite):
    render(suite)
    write_truth(suite.folder / "truth.exr")
    keys = ["reference = a.parity", "reference-command = cp truth.exr {output}", "ref-samples = 1000000"]
    write_case(suite, WRITES, "all-layers = yes", *keys)
    assert suite.case("--update")["status"] == "updated"
    assert suite.case("--update")["summary"].endswith("is unchanged")
    assert suite.case()["status"] == "pass"

    write_case(suite, WRITES, "all-layers = yes", "reference = a.parity")
    before = suite.files()
    assert "holds a finished picture" in suite.case("--update", expect=2)["summary"]
    assert suite.files() == before
    write_frame(suite.folder / "made/1/0.exr", layered.frames(1)[0])
    assert "spp" in suite.case(expect=2)["summary"]


def test_the_test_may_be_one_exact_picture(suite):
    render(suite)
    write_truth(suite.folder / "truth.exr")
    keys = ["command = cp truth.exr {output}", "exact = yes", "all-layers = yes", f"reference-{WRITES}"]
    write_case(suite, *keys)
    assert suite.case()["status"] == "pass"
    render(suite, bug="Gloss")
    assert differing(suite.case(expect=1)["result"]) == ["Gloss"]


def test_running_averages_give_the_result_of_their_batches(suite):
    batches = noisy_frames(1, 24, spp=4096)
    write_batches(suite.folder / "batches", batches)
    write_batches(suite.folder / "running", [np.mean(batches[: n + 1], axis=0) for n in range(24)])
    suite.write("""
        [defaults]
        gate = furnace
        method = sequential
        spp = 4096
        command = cp {name}/* {output}
        [batches]
        [running]
        running = yes
    """)
    plain, running = (case["result"] for case in suite.cases().values())
    assert running["difference"]["upper"] == pytest.approx(plain["difference"]["upper"], rel=0.01)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("reference = a.exr\nreference-command = true", "must not replace"),
        ("reference = a.exr\nref-exact = yes\nref-samples = 4", "contradict"),
        ("ref-samples = 4", "name one as the reference"),
        ("exact = yes\nrunning = yes", "contradict"),
        ("reference = made/\noutput = made/", "would overwrite made/"),
        ("spp = 1\nspp = 2", "already on line"),
        ("layers = A, B", "did you mean 'layer'"),
    ],
)
def test_mistakes_show_before_anything_runs(suite, keys, cause):
    write_case(suite, "command = touch ran", keys)
    assert cause in ctl(*suite.words("--update"), expect=2).stderr
    assert list(suite.files()) == ["suite.ini"]
