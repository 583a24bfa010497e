"""parityctl shard and gather, as any farm manager would call them."""

import itertools
import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.farms import (
    AWKWARD_WORDS,
    IGNORES_SEED,
    RECORD_WORDS,
    RENDER,
    RENDER_SEED_7,
    assert_equals_job,
    recorded_words,
    shard,
    shard_file,
    shell,
)
from support.pictures import noisy_frames, write_batches
from support.product import PARITYCTL, ROOT, ctl, ctl_json, run, wait_until
from support.suites import is_running


@pytest.fixture
def out(tmp_path):
    return tmp_path / "farm" / "out"


def render_all(out, shards, command=RENDER, *flags):
    """Returns the shards' seeds."""
    return [
        json.loads(shard(out, i, shards, command, "--json", *flags).stdout)["seed"] for i in range(shards)
    ]


def gather(out, shards, *flags, expect=0):
    done = ctl("gather", "--json", "--shards", shards, "--out", out, *flags, expect=expect)
    assert (out / "merged.parity").exists() == (expect == 0)
    return json.loads(done.stdout), done.stderr


def failed_shards(outcome):
    return [problem["shard"] for problem in outcome["problems"]]


def test_shards_merge_to_the_one_process_answer(out, daemon):
    render_all(out, 4, RENDER_SEED_7)
    outcome, warnings = gather(out, 4)
    assert (outcome["batches"], outcome["samples"], outcome["repeats"], warnings) == (16, 32, [], "")
    run(*RENDER_SEED_7, "--batches", 16, "--job", "whole", env=daemon.env)
    assert_equals_job(daemon, out / "merged.parity", "whole")


def test_the_command_gets_its_environment_and_its_words_unchanged(out, tmp_path):
    shown = shard(out, 2, 5, shell('env | grep ^PARITY_; exec "$@"'), "--json")
    variables = dict(line.split("=", 1) for line in shown.stderr.splitlines() if line.startswith("PARITY_"))
    assert (variables["PARITY_SHARD"], variables["PARITY_SHARDS"]) == ("2", "5")
    assert int(variables["PARITY_SEED"]) == json.loads(shown.stdout)["seed"]
    assert not Path(variables["PARITY_SOCKET"]).parent.exists()

    shard(tmp_path / "other", 0, 1, (*RECORD_WORDS, tmp_path / "words", *AWKWARD_WORDS))
    assert recorded_words(tmp_path / "words") == AWKWARD_WORDS


def test_seeds_are_far_apart_and_differ_between_directories(tmp_path):
    seeds = render_all(tmp_path / "a", 3) + render_all(tmp_path / "b", 3)
    assert len(set(seeds)) == 6 and all(0 <= seed < 2**31 for seed in seeds)
    extended = render_all(tmp_path / "a", 6)
    assert extended[:3] == seeds[:3]
    assert min(abs(a - b) for a, b in itertools.combinations(extended, 2)) > 10**8


def test_a_seed_can_be_fixed_but_not_changed(tmp_path):
    first, again, other = (
        render_all(tmp_path / name, 2, RENDER, "--seed", seed)
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert first == again and not set(first) & set(other)
    assert "begun with --seed 1" in shard(tmp_path / "a", 2, 3, RENDER, "--seed", 2, expect=2).stderr


def test_tasks_that_start_together_agree_on_the_seed_and_count_once(out, daemon):
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda i: json.loads(shard(out, i // 2, 3, RENDER, "--json").stdout), range(6)))
    seeds = [done["seed"] for done in runs]
    assert seeds[::2] == seeds[1::2] == render_all(out, 3)
    assert gather(out, 3)[0]["batches"] == 12
    for index, seed in enumerate(seeds[::2]):
        run(
            *RENDER, "--job", "whole", env=daemon.env | {"PARITY_SEED": str(seed), "PARITY_SHARD": str(index)}
        )
    assert_equals_job(daemon, out / "merged.parity", "whole")


def test_a_saved_shard_is_not_rendered_again(out, tmp_path):
    command = shell(f'echo >>"{tmp_path}/runs"; exec "$@"')
    shard(out, 0, 1, command)
    assert "already saved" in shard(out, 0, 1, command).stdout
    assert (tmp_path / "runs").read_text() == "\n"


def test_another_command_needs_the_users_word(out):
    shard(out, 0, 2)
    refusal = shard(out, 1, 2, (*RENDER, "--bug"), expect=2).stderr
    assert "another command" in refusal and "--batches 4" in refusal
    assert not shard_file(out, 1).exists()
    shard(out, 1, 2, (*RENDER, "--threads", "2"), "--same-picture")
    gather(out, 2)


@pytest.mark.parametrize(
    "command, cause",
    [
        (shell('"$@"; exit 3'), "exited with status 3"),
        (shell('"$@"; kill -9 $$'), "killed by signal 9"),
        (("true",), "pushed nothing"),
        ((*RENDER, "--job", "mine"), "pushed to the job 'mine'"),
        (("./no-such-renderer",), "cannot run ./no-such-renderer"),
    ],
)
def test_a_failed_or_empty_shard_saves_nothing(out, command, cause):
    assert cause in shard(out, 0, 1, command, expect=2).stderr
    assert [path.name for path in out.iterdir()] == ["plan.json"]


def test_a_stopped_shard_saves_nothing_even_if_its_command_exits_0(out, tmp_path):
    marker = tmp_path / "pid"
    script = f'"$@"; trap "exit 0" TERM; echo $$ >"{marker}"; while sleep 0.05; do :; done'
    words = [PARITYCTL, "shard", "--index=0", "--shards=1", "--out", out, "--", *shell(script)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as task:
        pid = int(wait_until(lambda: marker.exists() and marker.read_text()))
        task.send_signal(signal.SIGTERM)
        assert "stopped by a signal" in task.communicate(timeout=60)[1]
    assert task.returncode == 2 and not shard_file(out, 0).exists() and not is_running(pid)


def test_a_missing_shard_is_named_with_its_log_and_leaves_no_merged_file(out):
    render_all(out, 2)
    gather(out, 2)
    earlier = (out / "merged.parity").read_bytes()
    shard_file(out, 2, ".log").write_text("loading\n50%\rout of \x1b[31mmemory\n\n")
    outcome, message = gather(out, 4, expect=2)
    assert failed_shards(outcome) == [2, 3]
    assert f"shard 2: not saved: out of memory (log: {shard_file(out, 2, '.log')})" in message
    assert (out / "previous.parity").read_bytes() == earlier


def test_a_smaller_count_merges_only_those_shards_and_says_so(out):
    render_all(out, 3)
    outcome, message = gather(out, 2)
    assert (outcome["batches"], outcome["left_out"]) == (8, 1) and "left out" in message
    assert gather(out, 3)[0]["batches"] == 12


DAMAGE = {
    "empty": lambda good: b"",
    "cut short": lambda good: good[:-100],
    "one bit": lambda good: good[:-100] + bytes([good[-100] ^ 1]) + good[-99:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("found_by", ["gather", "shard"])
def test_a_damaged_shard_is_set_aside_and_rendered_again(out, damage, found_by):
    render_all(out, 2)
    damaged = DAMAGE[damage](shard_file(out, 1).read_bytes())
    shard_file(out, 1).write_bytes(damaged)
    if found_by == "gather":
        assert failed_shards(gather(out, 2, expect=2)[0]) == [1]
    assert json.loads(shard(out, 1, 2, RENDER, "--json").stdout)["rendered"]
    assert shard_file(out, 1, ".damaged").read_bytes() == damaged
    assert gather(out, 2)[0]["batches"] == 8


def test_a_copied_shard_and_one_of_another_size_are_refused(out):
    shard(out, 0, 3)
    shutil.copy(shard_file(out, 0), shard_file(out, 1))
    shard(out, 2, 3, (*RENDER, "--size", "16x16"), "--same-picture")
    copied, resized = gather(out, 3, expect=2)[0]["problems"]
    assert "counted twice" in copied["problem"] and "16x16" in resized["problem"]


PUSH_NAN = """
import os, numpy, support.wire as wire
try:
    client = wire.Client(os.environ["PARITY_SOCKET"])
    client.push(os.environ["PARITY_JOB"], numpy.full((24, 32, 3), numpy.nan))
except wire.Refused:
    pass
"""


def test_a_shard_that_met_nan_is_merged_only_on_request(out):
    options = {"env": {"PYTHONPATH": str(ROOT / "tests"), "PYTHON": sys.executable, "PUSH_NAN": PUSH_NAN}}
    command = shell('"$@" && if [ "$PARITY_SHARD" = 1 ]; then "$PYTHON" -c "$PUSH_NAN"; fi')
    for index in range(2):
        shard(out, index, 2, command, **options)
    outcome, _ = gather(out, 2, expect=2)
    assert (outcome["error"], failed_shards(outcome)) == ("nonfinite", [1])
    gather(out, 2, "--allow-nonfinite")
    assert ctl_json("status", out / "merged.parity")["nonfinite"] == 1
    only_nan = shard(out, 2, 3, (sys.executable, "-c", PUSH_NAN), "--same-picture", expect=2, **options)
    assert "NaN" in only_nan.stderr


def test_shards_that_ignored_their_seed_are_named(out):
    render_all(out, 3, IGNORES_SEED)
    outcome, message = gather(out, 3)
    assert outcome["repeats"] == [{"shard": 1, "of": 0}, {"shard": 2, "of": 0}]
    assert outcome["repeated"] == 8
    assert "shard 2: rendered the same frames as shard 0" in message and "PARITY_SEED" in message


def test_a_partial_repeat_is_found_after_thousands_of_other_frames(out, tmp_path):
    frames = noisy_frames(1, 5, shape=(8, 8, 3))
    folders = [frames[:4], None, frames[3:]]
    for index, batches in enumerate(folders):
        if batches is None:
            command = (*RENDER, "--size", "8x8", "--spp", "1", "--batches", "1100")
        else:
            folder = write_batches(tmp_path / str(index), batches)
            command = ("sh", "-c", '"$0" push "$PARITY_JOB" "$1"', PARITYCTL, folder)
        shard(out, index, 3, command, "--same-picture")
    assert gather(out, 3)[0]["repeats"] == [{"shard": 2, "of": 0}]
    assert ctl_json("status", out / "merged.parity")["repeated"] == 1


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--index 4 --shards 4 --out o -- true", "from 0 to 3"),
        ("--shards 4 --out o -- true", "--index"),
        ("--index 0 --out o -- true", "--shards"),
        ("--index 0 --shards 10001 --out o -- true", "10000"),
        ("--index 0 --shards 1 -- true", "--out"),
        ("--index 0 --shards 1 --out /dev/null -- true", "not a directory"),
        ("--index 0 --shards 1 --out o true", "put -- before"),
    ],
)
def test_usage_errors_touch_nothing(tmp_path, words, cause):
    assert cause in ctl("shard", *words.split(), cwd=tmp_path, expect=2).stderr
    assert not any(tmp_path.iterdir())
