"""Compare and furnace cases, on the example tracer and on folders of batches."""

import math

import numpy as np
import pytest
from support.pictures import noisy_frames, write_batches

RENDER = "$TRACER --size 48x32 --spp 64 --threads 1"
FOR_EVER = "--batches 1000000"
BUG = {"FAULT": "--bug"}


@pytest.mark.parametrize("method", ["block", "sequential"])
def test_furnace(suite, method):
    suite.write(f"""
        [white]
        gate = furnace
        method = {method}
        command = {RENDER} --scene furnace $FAULT {FOR_EVER if method == "sequential" else ""}
    """)
    case = suite.case()
    assert (case["status"], case["result"]["method"]) == ("pass", method)
    assert suite.case(env=BUG, expect=1)["result"]["verdict"] == "fail"


@pytest.mark.parametrize("method", ["block", "sequential"])
def test_compare_with_a_second_command(suite, method):
    batches = FOR_EVER if method == "sequential" else ""
    suite.write(f"""
        [integrators]
        gate = compare
        method = {method}
        reference-command = {RENDER} --integrator bsdf {batches}
        command = {RENDER} --integrator nee $FAULT {batches}
    """)
    assert suite.case()["status"] == "pass"
    case = suite.case(env=BUG, expect=1)
    assert case["result"]["verdict"] == "fail"
    assert (suite.work / case["picture"]).read_bytes().startswith(b"\x89PNG")
    assert list(suite.files()) == ["suite.ini"]


def test_compare_with_a_stored_reference(suite):
    suite.write(f"""
        [box]
        gate = compare
        method = sequential
        reference = box.parity
        reference-command = {RENDER} --integrator bsdf --batches 64 $FAULT
        command = {RENDER} $FAULT {FOR_EVER}
    """)
    assert suite.case()["status"] == "skipped"
    assert suite.case("--strict", expect=1)["status"] == "fail"
    assert suite.case("--update")["summary"] == "created box.parity"
    before = suite.files()

    case = suite.case()
    assert (case["status"], [command["key"] for command in case["commands"]]) == ("pass", ["command"])
    assert suite.case(env=BUG, expect=1)["result"]["verdict"] == "fail"
    assert suite.case("--update")["summary"] == "box.parity is unchanged"
    assert suite.files() == before
    assert suite.case("--update", env=BUG)["summary"].startswith("changed box.parity: ")


@pytest.mark.parametrize(("method", "too_few"), [("block", "1"), ("sequential", "3")])
def test_a_reference_needs_enough_batches_and_keeps_its_warm_up(suite, method, too_few):
    case = f"[box]\ngate = compare\nmethod = {method}\ncommand = {RENDER} --spp 1 --batches $BATCHES\n"
    suite.write(case + "warmup = 2")
    assert suite.case("--update", env={"BATCHES": too_few}, expect=2)["status"] == "error"
    assert list(suite.files()) == ["suite.ini"]
    assert suite.case("--update", env={"BATCHES": "8"})["summary"] == "created references/box.parity"
    suite.write(case)
    assert "warm-up mismatch" in suite.case(expect=2)["summary"]


@pytest.mark.parametrize("budget", ["--batches 5", FOR_EVER + "\nmax-batches = 5"])
def test_undecided_at_the_end_of_the_budget_is_no_pass(suite, budget):
    suite.write(
        f"[a]\ngate=furnace\nmethod=sequential\ntolerance=0.001%\ncommand={RENDER} --scene furnace {budget}"
    )
    assert suite.case(expect=3)["status"] == "undecided"


def test_undecided_at_the_timeout_is_no_pass(suite):
    suite.write(
        f"[a]\ngate=furnace\nmethod=sequential\ncommand={RENDER} --scene furnace --batches 2; sleep 600"
    )
    assert suite.case("--timeout", 2, expect=1)["summary"].startswith("timed out")


def test_a_crash_after_good_batches_fails(suite):
    suite.write(f"[a]\ngate=furnace\ncommand={RENDER} --scene furnace --batches 8; exit 9")
    assert suite.case(expect=1)["summary"] == "the command exited with status 9"


def test_a_command_that_gives_nothing_fails(suite):
    suite.write("[a]\ngate=furnace\ncommand=true")
    assert "pushed nothing" in suite.case(expect=1)["summary"]


def test_a_failing_reference_command_stops_the_other(suite):
    suite.write("[a]\ngate=compare\nreference-command=exit 4\ncommand=sleep 600")
    assert suite.case(expect=1)["summary"] == "the reference-command exited with status 4"


def test_another_size_fails(suite):
    render = "$TRACER --batches 4 --spp 1 --size"
    suite.write(f"[a]\ngate=compare\nreference-command={render} 8x8\ncommand={render} 16x8")
    summary = suite.case(expect=1)["summary"]
    assert "8x8" in summary
    assert "16x8" in summary


def seeds(suite, *flags):
    case = suite.case(*flags, expect=None)
    return {command["key"]: int(command["output"].split()[0]) for command in case["commands"]}


def test_seeds_differ_unless_paired(suite):
    render = f"echo {{seed}}; {RENDER} --spp 1 --batches 8 --paired"
    case = f"[a]\ngate=compare\nmethod=sequential\nseed=7\nreference-command={render}\ncommand={render}\n"
    suite.write(case)
    assert seeds(suite) == {"command": 7, "reference-command": 1_000_000_007}
    assert seeds(suite, "--seed", 8) == {"command": 8, "reference-command": 1_000_000_008}
    suite.write(case + "paired = yes")
    assert seeds(suite) == {"command": 7, "reference-command": 7}


@pytest.mark.parametrize("reference", ["", "reference = a.parity"], ids=["live", "stored"])
def test_paired_commands(suite, reference):
    render = f"{RENDER} --spp 4 --paired --batches 200"
    suite.write(f"""
        [a]
        gate = compare
        method = sequential
        paired = yes
        reference-command = {render}
        command = {render} $FAULT
        {reference}
    """)
    suite.run("--update")
    assert suite.case("--update")["status"] == "pass"
    assert suite.case()["status"] == "pass"
    assert suite.case(env=BUG, expect=1)["result"]["verdict"] == "fail"


@pytest.mark.parametrize("method", ["block", "sequential"])
def test_commands_that_only_write_folders(suite, method):
    for seed, (name, truth) in enumerate({"ref": 1, "same": 1, "bright": 1.03}.items()):
        write_batches(suite.folder / name, noisy_frames(seed, 16, truth, spp=256))
    suite.write(f"""
        [defaults]
        gate = compare
        method = {method}
        spp = 256
        reference-command = cp ref/* {{output}}
        command = cp {{name}}/* {{output}}
        [same]
        [bright]
    """)
    assert suite.statuses("--jobs", 2, expect=1) == {"same": "pass", "bright": "fail"}


def test_a_nan_in_a_folder_neither_passes_nor_is_blessed(suite):
    frames = noisy_frames(1, 64)
    frames[5][3, 7] = math.nan
    write_batches(suite.folder / "made", frames)
    suite.write("[defaults]\ncommand = cp made/* {output}\n[a]\ngate = furnace\n[b]\ngate = compare")
    for case in suite.cases("--update", expect=1).values():
        assert case["status"] == "fail"
        assert "NaN" in case["summary"]
    assert not (suite.folder / "references").exists()


def test_each_scene_can_have_its_own_mask(suite):
    frames = noisy_frames(1, 64)
    for frame in frames:
        frame[:, 24:] *= 2
    write_batches(suite.folder / "made", frames)
    left = np.broadcast_to((np.arange(48) < 24)[:, None], (32, 48, 3))
    suite.picture("left.pfm", left, left.shape)
    suite.picture("right.pfm", ~left, left.shape)
    suite.write("[s]\ngate = furnace\nscenes = *.pfm\nmask = {scene}\ncommand = cp made/* {output}")
    assert suite.statuses(expect=1) == {"s/left": "pass", "s/right": "fail"}


def test_a_folder_s_warm_up_frames_are_dropped_and_stale_ones_refused(suite):
    write_batches(suite.folder / "made", noisy_frames(1, 3, truth=0.1) + noisy_frames(2, 64))
    case = "[a]\ngate = furnace\noutput = frames\ncommand = mkdir -p frames; cp made/$WHICH frames\n"
    suite.write(case)
    assert suite.case(env={"WHICH": "*"}, expect=1)["result"]["verdict"] == "fail"
    suite.write(case + "warmup = 3")
    assert suite.case(env={"WHICH": "*"})["status"] == "pass"
    assert "frames/10.pfm is stale" in suite.case(env={"WHICH": "?.pfm"}, expect=1)["summary"]
