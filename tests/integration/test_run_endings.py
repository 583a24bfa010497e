"""`parityctl run` with commands that go wrong, and when it is stopped."""

import json
import os
import signal
import subprocess

import numpy as np
import pytest
from support.pictures import noisy_frames, write_pfm
from support.product import ctl_json, run, wait_until
from support.runs import TRACE, replay

ENDLESS = ("--expected", 1, "--tolerance", "1e-7", "--alpha", "1e-9")
FURNACE = f"{TRACE} --scene furnace"
# Children in the command's group, in a group of their own, in a session of their own, and deaf to SIGTERM.
SLEEPER = "sh -c 'echo $$ >>pids; exec sleep 600'"
FAMILY = f"{SLEEPER} & timeout 600 {SLEEPER} & setsid {SLEEPER} & (trap '' TERM; {SLEEPER}) &"
FAMILY_IS_UP = 'until [ "$(cat pids | wc -l)" = 4 ]; do sleep 0.01; done'


def at_batch(number, trouble):
    return f"if [ {{batch}} = {number} ]; then echo {{seed}} >seed; {trouble}\nelse {FURNACE}; fi"


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ("exit 7", "status 7"),
        ("kill -SEGV $$", "signal 11"),
        ("no-such-renderer", "status 127"),
        ("true", "wrote nothing"),
        ("touch {output}", "test.exr"),
        ("echo PF 16 16 >{output}", "test.exr"),
        ("touch {output}1.png", "test.exr1.png"),
        pytest.param(f"{FURNACE} --size 8x8", "the first test.exr is 16x16", id="size"),
        ("sleep 600", "hang"),
    ],
)
def test_a_bad_batch_is_an_error_with_its_seed_and_the_end_of_its_output(runs, trouble, words):
    command = at_batch(2, f"seq 50000; echo last words >&2; {trouble}")
    limit = ("--batch-timeout", 2) if words == "hang" else ()
    done = runs.text(*ENDLESS, "--command", command, "--jobs", 3, "--json", *limit, expect=2)
    error, ((seed,),) = json.loads(done.stdout), runs.numbers("seed")
    assert words in error["message"] and (error["batch"], error["seed"]) == (2, seed)
    assert f"seed {seed}" in done.stderr and "50000\n  | last words" in done.stderr
    assert len(done.stderr.splitlines()) < 40


def test_the_command_that_it_shows_can_be_pasted(runs):
    command = "echo {seed}>seed; printf %s \"{batch}\" '{output}' >said; false"
    error = runs.json(*ENDLESS, "--command", command, expect=2)
    (runs.folder / "seed").unlink()
    run("sh", "-c", error["command"], cwd=runs.folder, expect=1)
    assert runs.numbers("seed") == [[error["seed"]]] and (runs.folder / "said").read_text() == "0test.exr"


def test_at_the_time_limit_a_hang_is_an_error_and_steady_work_is_undecided(runs):
    assert "hang" in runs.json(*ENDLESS, "--command", "sleep 600", "--timeout", 0.5, expect=2)["message"]
    result = runs.json(*ENDLESS, "--command", f"sleep 0.2; {FURNACE}", "--timeout", 2, expect=3)
    assert result["end"] == "timeout" and result["batches"]["test"] >= 1


@pytest.mark.parametrize("ending", ["true", "exit 1", "sleep 600"])
def test_no_child_outlives_its_batch(runs, ending):
    command = at_batch(0, f"{FAMILY} {FAMILY_IS_UP}; {FURNACE}; {ending}")
    flags = ("--max-batches", 2, "--batch-timeout", 2 if "sleep" in ending else 60)
    runs.text(*ENDLESS, "--command", command, *flags, expect=3 if ending == "true" else 2)
    assert len(runs.numbers("pids")) == 4 and not runs.living()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_child_and_unless_it_kills_is_undecided_with_the_evidence(runs, stop):
    words = runs.words(
        *ENDLESS, "--json", "--keep", "kept.parity", "--command", at_batch(6, f"{FAMILY} wait")
    )
    options = {"cwd": runs.folder, "env": os.environ | runs.env, "stdout": subprocess.PIPE}
    obey = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(words, start_new_session=True, preexec_fn=obey, **options) as process:
        try:
            wait_until(lambda: len(runs.numbers("pids")) == 4)
        finally:
            os.killpg(process.pid, stop)
        printed = process.stdout.read()
    if stop == signal.SIGKILL:
        wait_until(lambda: not runs.living())
        return
    result = json.loads(printed)
    assert (process.returncode, result["verdict"], result["end"]) == (3, "undecided", "interrupted")
    assert result["difference"]["lower"][0] < 0 < result["difference"]["upper"][0]
    assert ctl_json("status", runs.folder / "kept.parity")["batches"] == result["batches"]["test"] >= 5
    assert not runs.living() and not list(runs.temporary.iterdir())


def last_bits_differ():
    (frame,) = noisy_frames(1, 1)
    return [frame, np.nextafter(frame, np.float32(9))] * 4


@pytest.mark.parametrize("side", ["--command", "--ref-command"])
@pytest.mark.parametrize(
    ("frames", "batch"), [(noisy_frames(1, 1) * 8, 1), (last_bits_differ(), 1), (noisy_frames(1, 3) * 3, 3)]
)
def test_a_renderer_that_ignores_its_seed_is_told_so(runs, tmp_path, side, frames, batch):
    commands = {"--command": replay(tmp_path / "good", 2), "--ref-command": replay(tmp_path / "good", 2)}
    commands[side] = replay(tmp_path / "blind", frames=frames)
    kept = "--keep" if side == "--command" else "--ref-keep"
    error = runs.json(*(word for pair in commands.items() for word in pair), kept, "kept.parity", expect=2)
    assert "ignores its seed" in error["message"] and error["batch"] == batch
    assert ("reference" in error["message"]) == (side == "--ref-command")
    assert not (tmp_path / "kept.parity").exists()


def test_a_picture_whose_noise_is_in_a_few_pixels_may_repeat(runs, tmp_path):
    frames = np.ones((12, 32, 32, 3))
    for batch, frame in enumerate(frames):
        frame[batch % 3, 5] = 0.9
    result = runs.json(
        *ENDLESS, "--command", replay(tmp_path / "sparse", frames=frames), "--max-batches", 12, expect=None
    )
    assert "verdict" in result and result["batches"]["test"] > 4


@pytest.mark.parametrize("word", ["${seed}", "{sead}"])
def test_a_misspelt_seed_is_pointed_out(runs, word):
    assert (
        "holds no {seed}"
        in runs.json(*ENDLESS, "--command", f": {word}; " + TRACE.replace("{seed}", "1"), expect=2)["message"]
    )


@pytest.mark.parametrize(("level", "status"), [(1, 0), (0.9, 1)])
def test_a_flat_picture_may_repeat(runs, tmp_path, level, status):
    write_pfm(tmp_path / "flat.pfm", np.full((32, 32, 3), level))
    runs.text("--expected", 1, "--command", "cp flat.pfm {output}", expect=status)


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (["--command", FURNACE, "--tolerance", "20%"], 0),
        (["--command", TRACE], 1),
        (["--command", FURNACE, "--max-batches", 2], 125),
        (["--command", "exit 1"], 125),
        (["--command", FURNACE, "--jbos", 2], 125),
        (["--command", FURNACE, "--keep", "test.parity"], 125),
    ],
)
def test_bisect_skips_what_it_cannot_judge(runs, flags, status):
    runs.text("--expected", 1, *flags, "--bisect", expect=status)
