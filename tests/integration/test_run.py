"""`parityctl run`: its verdicts, seeds, references and kept work."""

import os
import shutil

import numpy as np
import pytest
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl, ctl_json
from support.runs import TRACE, replay

NEVER = ("--tolerance", "1e-7")  # too tight for any pass
SLOPE = np.linspace(0.5, 1.5, 32 * 48 * 3).reshape(32, 48, 3)


@pytest.fixture
def sides(tmp_path):
    return "--ref-command", replay(tmp_path / "ref", 1), "--command", replay(tmp_path / "test", 2)


def figures(result):
    return {key: result[key] for key in ("verdict", "batches", "difference", "scales")}


def first_batches(folder, count):
    prefix = folder.with_name(f"{folder.name}-{count}")
    prefix.mkdir()
    for batch in range(count):
        shutil.copy(folder / f"{batch}.pfm", prefix)
    return prefix


@pytest.mark.parametrize(("truth", "status"), [(1, 0), (1.02, 1)])
@pytest.mark.parametrize("method", ["sequential", "regression"])
def test_it_stops_at_the_first_verdict_that_compare_would_give(runs, tmp_path, truth, status, method):
    ref, test = replay(tmp_path / "ref", 1), replay(tmp_path / "test", 2, truth=truth)
    result = runs.json("--ref-command", ref, "--command", test, "--method", method, expect=status)
    count = result["batches"]["test"]
    assert result["end"] == "verdict" and count < 40

    def compare(count, expect):
        folders = (first_batches(tmp_path / side, count) for side in ("ref", "test"))
        return ctl_json("compare", *folders, "--method", method, expect=expect)

    assert figures(compare(count, status)) == figures(result)
    compare(count - 1, 3)


def test_the_answer_does_not_depend_on_the_jobs_nor_on_which_batch_ends_first(runs, sides):
    alone = runs.json(*sides)
    beyond = alone["batches"]["test"]
    erratic = f"sleep 0.0$(({{seed}} % 7)); [ {{batch}} -lt {beyond} ] && {sides[3]}"
    for jobs in (2, 9):
        assert figures(runs.json(*sides[:3], erratic, "--jobs", jobs)) == figures(alone)


def test_jobs_run_at_once_and_waiting_pictures_stay_few(runs, sides):
    """Batch 0 ends only after three later ones have, and gives the others time to run ahead."""
    slow = "[ {batch} != 0 ] || { until [ -e 3.done ]; do sleep 0.01; done; sleep 0.3; }"
    count = 'find "$TMPDIR" -name "*.exr" | wc -l >>counts'
    command = f"{slow}; {sides[3]}; touch {{batch}}.done; {count}"
    runs.text("--expected", 1, "--command", command, "--jobs", 3, "--max-batches", 40, *NEVER, expect=3)
    assert len(runs.numbers("counts")) == 40 and max(runs.numbers("counts"))[0] <= 2 * 3 + 1


def logging_sides(sides):
    log = "echo {{batch}} {{seed}} $PARITY_BATCH $PARITY_SEED >>{}.log; {}"
    return sides[0], log.format("ref", sides[1]), sides[2], log.format("test", sides[3])


def seeds_of(runs, side):
    rows = runs.numbers(f"{side}.log")
    assert all(row[:2] == row[2:] and row[1] < 2**31 for row in rows)
    return [row[1] for row in rows]


def test_seeds_are_distinct_and_batches_count_from_0(runs, sides):
    result = runs.json(*logging_sides(sides), "--max-batches", 6, *NEVER, expect=3)
    assert (result["end"], result["batches"]) == ("batches", {"ref": 6, "test": 6})
    assert [row[0] for row in runs.numbers("test.log")] == list(range(6))
    runs.text(*logging_sides(sides), "--max-batches", 6, "--seed", 2, *NEVER, expect=3)
    assert len({*seeds_of(runs, "ref"), *seeds_of(runs, "test")}) == 24


def test_paired_seeds_are_equal(runs, tmp_path):
    sides = "--ref-command", replay(tmp_path / "ref"), "--command", replay(tmp_path / "test", truth=1.003)
    result = runs.json(*logging_sides(sides), "--paired", "--tolerance", "0.01%", expect=1)
    count = result["pairs"]
    assert count < 16 and seeds_of(runs, "ref")[:count] == seeds_of(runs, "test")[:count]


def test_a_paired_test_stops_where_its_stored_reference_does(runs, sides):
    flags = ("--paired", *NEVER)
    runs.text(*sides, "--ref-keep", "ref.parity", "--max-batches", 5, *flags, expect=3)
    result = runs.json("--ref", "ref.parity", *sides[2:], *flags, expect=3)
    assert (result["pairs"], result["rendered"]) == (5, {"ref": 0, "test": 5})


REFERENCES = {
    "folder": ["--ref", "ref"],
    "state": ["--ref", "ref.parity"],
    "export": ["--ref", "export.exr"],
    "exact picture": ["--ref", "truth.pfm", "--ref-exact"],
    "converged picture": ["--ref", "truth.pfm", "--ref-samples", 100000, "--spp", 256],
    "exact command": ["--ref-command", "echo 1 >>once; cp truth.pfm {output}", "--ref-exact"],
    "expected picture": ["--expected", "truth.pfm", "--tolerance", "1%"],
}


@pytest.mark.parametrize("form", REFERENCES)
def test_each_form_of_reference_passes_and_fails(runs, tmp_path, form):
    write_batches(tmp_path / "ref", noisy_frames(1, 32, SLOPE, spp=256))
    write_pfm(tmp_path / "truth.pfm", SLOPE)
    ctl("save", tmp_path / "ref", tmp_path / "ref.parity")
    ctl("export", tmp_path / "ref", tmp_path / "export.exr")
    for status, gain in enumerate([1, 1.03]):
        runs.text(
            *REFERENCES[form], "--command", replay(tmp_path / "test", 2, truth=gain * SLOPE), expect=status
        )
    assert len(runs.numbers("once")) == (2 if form == "exact command" else 0)


def test_an_exact_test_is_rendered_once(runs, sides, tmp_path):
    write_pfm(tmp_path / "truth.pfm", np.ones((32, 48, 3)))
    result = runs.json(*sides[:2], "--command", "cp truth.pfm {output}", "--exact")
    assert result["rendered"]["test"] == 1 < result["rendered"]["ref"]


def test_the_block_method_looks_once(runs, sides):
    result = runs.json(*sides, "--method", "block", "--max-batches", 20)
    assert (result["method"], result["batches"]["test"]) == ("block", 20)
    cut = runs.json(
        *sides[:3],
        f"sleep 0.1; {sides[3]}",
        "--method=block",
        "--max-batches=60",
        "--timeout=0.7",
        "--batch-timeout=60",
        expect=3,
    )
    assert cut["end"] == "timeout" and "block" in cut["summary"]


def test_it_shows_the_bounds_as_they_narrow_and_draws_a_map(runs, sides, tmp_path):
    done = runs.text(*sides, "--max-batches", 32, "--map", "map.png", *NEVER, expect=3)
    uppers = [float(line.split(" to ")[1].split("%")[0]) for line in done.stderr.splitlines()]
    assert len(uppers) == 4 and uppers == sorted(uppers, reverse=True)
    assert "UNDECIDED" in done.stdout and "limit of 32 batches" in done.stdout
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_efficiency_weighs_the_variances_by_the_commands_cpu_time(runs, sides, tmp_path):
    result = runs.json(
        *sides, "--keep", "test.parity", "--ref-keep", "ref.parity", "--max-batches", 8, *NEVER, expect=3
    )
    costs = []
    for side, seed in (("ref", 1), ("test", 2)):
        variance = np.var(noisy_frames(seed, 8, spp=256), axis=0, ddof=1, dtype=float).mean()
        costs.append(variance * ctl_json("status", tmp_path / f"{side}.parity")["seconds"])
    assert result["efficiency"] == pytest.approx(costs[0] / costs[1])
    assert result["efficiency_summary"].count("bias") == 1
    assert result["efficiency_lower"] < result["efficiency"] < result["efficiency_upper"]


def test_layers_are_judged_and_named(runs, shared):
    sets = shared / "data/layers/cycles"

    def command(name):
        return f'cp "$(ls {sets / name}/*.exr | sed -n $(({{batch}} + 1))p)" {{output}}'

    sides = (
        "--ref-command",
        command("baseline"),
        "--command",
        command("no_glossy_light"),
        "--max-batches",
        12,
    )
    for flags in (["--all-layers"], ["--layer", "GlossDir"]):
        assert "GlossDir" in runs.json(*sides, *flags, expect=1)["layers"][0]["name"]


def test_nan_fails_at_once_and_names_its_seed(runs, tmp_path):
    frames = noisy_frames(1, 8)
    frames[2][3, 4] = np.nan
    command = "echo {seed} >>seeds; " + replay(tmp_path / "test", frames=frames)
    done = runs.text("--expected", 1, "--command", command, expect=1)
    assert f"batch 2, with seed {runs.numbers('seeds')[2][0]}" in " ".join(done.stdout.split())
    assert (
        runs.json("--expected", 1, "--command", "cp test/2.pfm {output}", expect=1)["rendered"]["test"] == 1
    )


@pytest.mark.parametrize(
    "command",
    [
        TRACE.replace("{output}", "{output}0001.pfm"),  # as Blender adds its frame's number
        f"echo log >{{output}}.txt; {TRACE}",
        f"# a comment\n{TRACE}",
        f"sh <<EOF\n{TRACE.replace('{output}', 'one.pfm')}\nEOF\nmv one.pfm {{output}}",
        "sh -c " + repr(TRACE.replace("{output}", '"$PARITY_OUTPUT"')),
    ],
)
def test_commands_as_people_write_them(runs, command):
    result = runs.json(
        "--expected", 1, "--command", command, "--max-batches", 3, "--extension", ".pfm", expect=3
    )
    assert result["batches"]["test"] == 3


def test_a_later_run_goes_on_from_kept_work_with_fresh_seeds(runs, sides):
    keep = (*logging_sides(sides), "--keep", "kept/test.parity", "--ref-keep", "kept/ref.parity", *NEVER)
    runs.text(*keep, "--max-batches", 5, expect=3)
    resumed = runs.json(*keep, "--max-batches", 4, "--jobs", 3, expect=3)
    assert len({*seeds_of(runs, "ref"), *seeds_of(runs, "test")}) == 18
    assert resumed["rendered"] == {"ref": 4, "test": 4}
    assert figures(resumed) == figures(runs.json(*sides, "--max-batches", 9, *NEVER, expect=3))
    stored = ctl_json(
        "compare",
        "kept/ref.parity",
        "kept/test.parity",
        "--method=sequential",
        *NEVER,
        cwd=runs.folder,
        expect=3,
    )
    assert figures(stored) == figures(resumed)


def test_a_kept_reference_grows_only_once_the_test_has_caught_up(runs, sides):
    runs.text(*sides, "--ref-keep", "ref.parity", "--max-batches", 5, *NEVER, expect=3)
    result = runs.json(*sides, "--ref-keep", "ref.parity", "--max-batches", 7, *NEVER, expect=3)
    assert result["rendered"] == {"ref": 2, "test": 7}


def test_a_reference_can_be_rendered_alone(runs, sides):
    alone = (*sides[:2], "--ref-keep", "ref.parity", "--max-batches", 20)
    assert [runs.json(*alone)["batches"] for _ in range(2)] == [20, 40]
    assert runs.json("--ref", "ref.parity", *sides[2:])["batches"]["ref"] == 40
    assert "--max-batches" in runs.text(*alone[:4], expect=2).stderr


def test_it_gives_up_on_a_reference_that_is_too_noisy_unless_told_how_far_to_go(runs, tmp_path):
    write_batches(tmp_path / "ref", noisy_frames(1, 4, spp=256))
    flags = ("--ref", "ref", "--command", replay(tmp_path / "test", 2, 70), "--tolerance", "0.01%")
    result = runs.json(*flags, expect=3)
    assert (result["end"], result["batches"]["test"]) == ("reference", 64)
    assert runs.json(*flags, "--max-batches", 70, expect=3)["end"] == "batches"


def test_a_kept_test_that_serves_as_the_reference_shares_no_seed_with_the_new_one(runs, sides):
    command = logging_sides(sides)[2:]
    runs.text("--expected", 1, *command, "--keep", "old.parity", "--max-batches", 5, *NEVER, expect=3)
    runs.text("--ref", "old.parity", *command, "--max-batches", 5, *NEVER, expect=3)
    assert len(set(seeds_of(runs, "test"))) == 10


def test_kept_work_is_never_mixed_with_another_renderers(runs, tmp_path):
    script, kept = tmp_path / "render.sh", tmp_path / "test.parity"
    script.write_text(TRACE.replace("{seed}", "$1").replace("{output}", '"$2"'))
    flags = ("--expected", 1, "--keep", kept, "--max-batches", 2, "--command")
    command = "sh render.sh {seed} {output}"
    runs.text(*flags, command, expect=3)
    before = kept.read_bytes()
    assert "another command" in runs.text(*flags, command + " --bug", expect=2).stderr
    assert "--spp" in runs.text(*flags, command, "--spp", 8, expect=2).stderr
    while script.stat().st_ctime_ns <= kept.stat().st_ctime_ns:
        script.touch()
    assert "render.sh has changed" in runs.text(*flags, command, expect=2).stderr
    assert kept.read_bytes() == before
    kept.touch()
    assert runs.json(*flags, command, expect=None)["batches"]["test"] == 4


def test_one_side_is_kept_even_if_the_other_cannot_be(runs, sides, tmp_path):
    keep = ("--ref-keep", "gone/ref.parity", "--keep", "test.parity", "--max-batches", 3)
    assert "gone/ref.parity" in runs.text(*sides[:3], f"rm -rf gone; {sides[3]}", *keep, expect=2).stderr
    assert ctl_json("status", tmp_path / "test.parity")["batches"] == 3


def test_work_is_kept_when_a_command_fails(runs, sides, tmp_path):
    command = f"[ {{batch}} != 3 ] && {sides[3]}"
    runs.text("--expected", 1, "--command", command, "--keep", "test.parity", "--jobs", 4, expect=2)
    assert ctl_json("status", tmp_path / "test.parity")["batches"] == 3


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "--ref-command"),
        (["--expected", 1, "--ref", "ref"], "one of"),
        (["--ref", "missing"], "missing"),
        (["--expected", 1, "--ref-exact"], "furnace"),
        (["--expected", 1, "--method", "block"], "--max-batches"),
        (["--expected", 1, "--jobs", 257], "256"),
        (["--expected", 1, "--extension", "../x"], "exr or pfm"),
        (["--expected", 1, "--keep", "test.txt"], ".parity"),
        (["--expected", 1, "--keep", "/dev/null/test.parity"], "cannot"),
        (["--expected", 1, "--ref-keep", "ref.parity"], "--ref-command"),
        (["--ref", "a.parity", "--keep", "./a.parity"], "both"),
        (["--expected", 1, "--map", "map.exr"], ".png"),
        (["--expected", 1, "--map", "/dev/null/map.png"], "cannot"),
        (["--expected", 1, "operand"], "quotes"),
    ],
)
def test_a_mistake_is_told_before_anything_is_rendered(runs, flags, words):
    assert words in runs.text("--command", "echo 1 >ran", *flags, expect=2).stderr
    assert not runs.numbers("ran")


@pytest.mark.skipif("asan" in os.environ.get("PARITY_BUILD", ""), reason="the sanitizer holds freed memory")
def test_memory_does_not_grow_with_the_batches(runs):
    """The command's grandparent is parityctl. A batch alone holds 16 KiB for its command's output."""
    memory = "grep RssAnon /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status | tr -dc '0-9\n' >>memory"
    command = f"{TRACE} --scene furnace --spp 1; case {{batch}} in 50|349) {memory};; esac"
    runs.text("--expected", 1, "--command", command, "--max-batches", 350, "--alpha", 1e-9, *NEVER, expect=3)
    (early,), (late,) = runs.numbers("memory")
    assert late - early < 300
