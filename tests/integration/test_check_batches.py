"""Suite cases with `batches`, whose commands run once for each batch."""

from pathlib import Path

import numpy as np
import pytest
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl_json
from support.runs import TRACE, replay


def case(suite, keys, gate="compare", batches=64):
    suite.write(f"[a]\ngate = {gate}\nbatches = {batches}\n{keys}")


@pytest.mark.parametrize(("truth", "status"), [(1, 0), (1.02, 1)])
def test_a_case_gives_the_answer_of_run_and_stops_early(suite, runs, truth, status):
    ref, test = replay(suite.folder / "ref", 1), replay(suite.folder / "test", 2, truth=truth)
    case(suite, f"reference-command = {ref}\ncommand = {test}")
    found = suite.case(expect=status)
    result, alone = found["result"], runs.json("--ref-command", ref, "--command", test, expect=status)
    assert result["method"] == "sequential" and result["batches"]["test"] < 40
    assert all(result[key] == alone[key] for key in ("batches", "difference", "scales"))
    assert not status or Path(found["picture"]).exists()


def test_update_renders_every_batch_with_other_seeds_than_the_tests(suite):
    case(suite, f"tolerance = 20%\nfinest = 16\ncommand = echo {{seed}} >>seeds; {TRACE}", batches=24)
    assert suite.statuses() == {"a": "skipped"}
    assert suite.statuses("--update") == {"a": "updated"}
    assert ctl_json("status", suite.folder / "references/a.parity")["batches"] == 24
    assert suite.statuses() == {"a": "pass"}
    seeds = (suite.folder / "seeds").read_text().split()
    assert 24 < len(seeds) == len(set(seeds))
    assert "unchanged" in suite.case("--update")["summary"]


@pytest.mark.parametrize(
    ("gate", "keys"),
    [
        ("compare", "reference = ref/"),
        ("compare", "reference = truth.pfm\nref-exact = yes"),
        ("compare", "reference-command = cp truth.pfm {output}\nref-samples = 100000\nspp = 256"),
        ("furnace", "tolerance = 1%"),
        ("furnace", "expected = truth.pfm\ntolerance = 1%"),
        ("furnace", "method = block\nextension = pfm\nwarmup = 3"),
    ],
)
def test_each_form_of_reference(suite, gate, keys):
    write_batches(suite.folder / "ref", noisy_frames(1, 32, spp=256))
    write_pfm(suite.folder / "truth.pfm", np.ones((32, 48, 3)))
    for status, truth in enumerate([1, 1.03]):
        case(suite, f"{keys}\ncommand = {replay(suite.folder / 'test', 2, truth=truth)}", gate, 40)
        assert suite.case(expect=status)["result"]["verdict"] == ["pass", "fail"][status]


@pytest.mark.parametrize("method", ["sequential", "block"])
def test_a_case_that_runs_out_of_time_is_undecided(suite, method):
    tight = "tolerance = 1e-7\nalpha = 1e-9" if method == "sequential" else "method = block"
    case(suite, f"timeout = 2\n{tight}\ncommand = sleep 0.2; {TRACE} --scene furnace", "furnace", 1000)
    found = suite.case(expect=3)
    assert found["status"] == "undecided" and found["summary"].startswith("timed out after 2 s")


def test_so_is_one_that_runs_out_of_batches(suite):
    case(suite, f"command = {TRACE} --scene furnace", "furnace", 5)
    assert "limit of 5 batches" in suite.case(expect=3)["summary"]


def test_half_a_reference_is_not_blessed(suite):
    case(suite, f"timeout = 1\nbatch-timeout = 60\ncommand = sleep 0.2; {TRACE}", batches=1000)
    assert "not blessed" in suite.case("--update", expect=2)["summary"]
    assert list(suite.files()) == ["suite.ini"]


def test_a_crash_fails_the_case_with_its_seed_and_what_it_had_made(suite):
    crash = "[ {batch} != 4 ] || { echo seed {seed}; exit 9; }"
    case(suite, f"command = {crash}; {TRACE} --scene furnace", "furnace")
    found = suite.case(expect=1)
    (command,) = found["commands"]
    assert f"batch 4, with {command['output'].strip()}: the command exited" in found["summary"]
    assert found["result"]["batches"]["test"] == 4


@pytest.mark.parametrize(
    "form", ["batches = 4\ncommand = " + TRACE, "command = $TRACER --size 16x16 --batches 4"]
)
def test_a_new_size_fails_and_shows_both_pictures(suite, form):
    suite.write(f"[a]\ngate = compare\n{form}")
    suite.run("--update")
    suite.write(f"[a]\ngate = compare\n{form} --size 24x8")
    found = suite.case(expect=1)
    assert "sizes differ" in found["summary"] and Path(found["picture"]).exists()


def test_an_ignored_seed_is_an_error(suite):
    case(suite, f"command = {TRACE} --seed 1", "furnace")
    assert "ignores its seed" in suite.case(expect=2)["summary"]


@pytest.mark.parametrize("key", ["output = out", "max-batches = 3", "running = yes"])
def test_keys_of_the_other_form_are_refused(suite, key):
    case(suite, f"{key}\ncommand = true", "furnace")
    assert f"'{key.split()[0]}' cannot apply" in suite.run(expect=2).stderr


def test_a_case_that_forgets_the_key_is_told_of_it(suite):
    suite.write(f"[a]\ngate = furnace\ncommand = {TRACE}")
    assert "the key 'batches'" in suite.case(expect=1)["summary"]


def test_without_batches_the_word_is_plain_text(suite):
    suite.picture("a.pfm")
    suite.write("[a]\ngate = golden\ngolden = a.pfm\ncommand = echo '{batch}' >said; cp a.pfm {output}")
    suite.run()
    assert (suite.folder / "said").read_text() == "{batch}\n"
