"""What worked against the last release works today: its programs, its users' programs, and what it stored."""

import json
import re
import shutil
import sys

import numpy as np
import pytest
from support.binding import needs_plain_build
from support.farms import SMALL, shard_file
from support.pictures import noisy_frames, write_batches
from support.product import ROOT, run
from support.release import TODAY
from support.wire import Client

pytestmark = [pytest.mark.slow, needs_plain_build]


@pytest.fixture
def versions(released):
    return {"released": released, "today": TODAY}


def key_paths(value, path=""):
    if isinstance(value, list):
        return {path}.union(*(key_paths(item, path) for item in value))
    if isinstance(value, dict):
        return {path}.union(*(key_paths(item, f"{path}.{key}") for key, item in value.items()))
    return {path}


SESSION = [
    ("push ref ref/ --spp 256", 0),
    ("push same same/ --spp 256 --source mine", 0),
    ("push same same/ --spp 256 --source mine", 0),
    ("push dark dark/ --spp 256", 0),
    ("status same", 0),
    ("status", 0),
    ("compare ref same", 0),
    ("compare ref dark --map map.png", 1),
    ("compare ref dark --method sequential", 1),
    ("compare ref same --method sequential --tolerance 0.001%", 3),
    ("furnace same --expected 1 --region 0,0,16,16", 0),
    ("watch ref dark", 1),
    ("export ref ref.exr", 0),
    ("golden ref.exr ref.exr", 0),
    ("save ref ref.parity", 0),
    ("save same same.parity", 0),
    ("merge both.parity ref.parity same.parity", 0),
    ("load both both.parity", 0),
    ("seal both", 0),
    ("push both dark/ --spp 256", 2),
    ("status both", 0),
    ("drop both", 0),
    ("status both", 2),
]
STABLE_KEYS = ("verdict", "error", "batches", "samples", "mean", "pushed", "duplicates", "sealed")


def play_session(version, daemon, folder):
    for seed, (name, truth) in enumerate({"ref": 1, "same": 1, "dark": 0.9}.items()):
        write_batches(folder / name, noisy_frames(seed, 12, truth, spp=256))
    outputs = [
        version.ctl("--json", *line.split(), env=daemon.env, cwd=folder, expect=status).stdout
        for line, status in SESSION
    ]
    return [
        json.loads(text.splitlines()[-1] if line.startswith("watch") else text)
        for text, (line, _) in zip(outputs, SESSION, strict=True)
    ]


@pytest.mark.parametrize(
    ("ctl", "daemon"), [("released", "today"), ("today", "released"), ("today", "today")]
)
def test_parityctl_answers_as_it_did(versions, released, daemon_of, tmp_path, ctl, daemon):
    then = play_session(released, daemon_of(released), tmp_path / "then")
    now = play_session(versions[ctl], daemon_of(versions[daemon]), tmp_path / "now")
    for (line, _), old, new in zip(SESSION, then, now, strict=True):
        assert key_paths(old) <= key_paths(new), line
        for key in set(STABLE_KEYS) & set(old):
            assert new[key] == pytest.approx(old[key], rel=1e-12), (line, key)


def test_every_command_and_flag_is_still_there(released):
    def flags(program, *words):
        return set(re.findall(r"^  (--[\w-]+)", run(program, *words, "--help").stdout, flags=re.M))

    commands = re.findall(r"^  (\w+) ", released.ctl("--help").stdout, flags=re.M)
    assert "compare" in commands
    for command in commands:
        assert {"--json"} <= flags(released.parityctl, command) <= flags(TODAY.parityctl, command), command
    assert {"--socket"} <= flags(released.parityd) <= flags(TODAY.parityd)


@pytest.mark.parametrize(
    ("package", "library", "daemon"),
    [
        ("released", "released", "today"),
        ("released", "today", "today"),
        ("today", "today", "today"),
        ("today", "today", "released"),
    ],
)
def test_a_python_program(versions, daemon_of, tmp_path, package, library, daemon):
    folder, library = versions[package].source / "client/python", versions[library].library
    env = {**daemon_of(versions[daemon]).env, "PYTHONPATH": str(folder), "PARITY_LIBRARY": str(library)}
    program = shutil.copy(ROOT / "tests/support/released_api.py", tmp_path)
    used = run(sys.executable, program, tmp_path / "saved.parity", env=env).stdout
    assert used == f"{folder}/parity/__init__.py {library.resolve()}\n"


def link(released, program, *sources):
    """Linked to the released shared library, which LD_LIBRARY_PATH then replaces with today's."""
    flags = (
        "-O2",
        "-D_GNU_SOURCE",
        "-pthread",
        "-I",
        released.source / "client/include",
        "-I",
        released.source,
    )
    run("cc", *flags, *sources, "-L", released.library.parent, "-lparity", "-lm", "-o", program)
    env = {"LD_LIBRARY_PATH": str(TODAY.library.parent)}
    assert f"{TODAY.library.parent}/libparity.so" in run("ldd", program, env=env).stdout
    return env


@pytest.mark.parametrize("daemon", ["today", "released"])
def test_the_manual_s_c_example_on_today_s_library(versions, released, daemon_of, tmp_path, daemon):
    page = (released.source / "docs/plugins.md").read_text()
    (tmp_path / "furnace.c").write_text(re.search(r"```c\n(.*?)```", page, flags=re.S)[1])
    program = tmp_path / "furnace"
    env = link(released, program, tmp_path / "furnace.c") | daemon_of(versions[daemon]).env
    run(program, "white", 1, env=env)
    run(program, "grey", 0.99, env=env, expect=1)


def pictures(daemon, jobs):
    with Client(daemon.socket) as client:
        return {job: (client.status(job)["samples"], client.picture(job)) for job in jobs}


SHAPES = ("frames", "tiles", "film")


def stream(tracer, daemon, *flags, env=None):
    for shape in SHAPES:
        words = (*SMALL, "--batches", 6, "--push", shape, "--job", shape, *flags)
        run(tracer, *words, env=daemon.env | (env or {}))


def test_the_example_tracer_streams_the_same_pictures(released, daemon_of, tmp_path):
    relinked = tmp_path / "tracer"
    env = link(released, relinked, *(released.source / "client/examples").glob("*.c"))
    found = []
    for tracer, version in [
        (released.tracer, released),
        (released.tracer, TODAY),
        (relinked, TODAY),
        (relinked, released),
    ]:
        daemon = daemon_of(version)
        stream(tracer, daemon, env=env)
        found.append(pictures(daemon, SHAPES))
    for other in found[1:]:
        np.testing.assert_equal(other, found[0])


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_state_directory_opens_whole_and_takes_more(released, daemon_of, tmp_path, ending):
    daemon = daemon_of(released)
    stream(released.tracer, daemon)
    push = ("--json", "push", "named", write_batches(tmp_path, noisy_frames(1, 4)), "--source", "mine")
    released.ctl(*push, env=daemon.env)
    released.ctl("seal", "film", env=daemon.env)
    before = pictures(daemon, (*SHAPES, "named"))
    getattr(daemon, ending)()

    daemon.wrapper = TODAY.daemon_wrapper()
    daemon.start()
    assert json.loads(daemon.ctl(*push).stdout)["duplicates"] == 4
    np.testing.assert_equal(pictures(daemon, before), before)
    assert daemon.json("status", "film")["sealed"]
    run(TODAY.tracer, *SMALL, "--batches", 2, "--seed", 5, "--job", "frames", env=daemon.env)
    assert daemon.json("status", "frames")["batches"] == 8


def test_state_files_load_merge_and_compare(released, daemon_of, tmp_path):
    old, new = daemon_of(released), daemon_of(TODAY)
    stream(released.tracer, old)
    for shape in SHAPES:
        released.ctl("save", shape, tmp_path / f"{shape}.parity", env=old.env)
        new.ctl("load", shape, tmp_path / f"{shape}.parity")
    np.testing.assert_equal(pictures(new, SHAPES), pictures(old, SHAPES))

    run(TODAY.tracer, *SMALL, "--batches", 6, "--seed", 5, "--job", "fresh", env=new.env)
    new.ctl("save", "fresh", tmp_path / "fresh.parity")
    new.ctl("merge", "both.parity", "frames.parity", "fresh.parity", cwd=tmp_path)
    assert new.json("status", tmp_path / "both.parity")["batches"] == 12
    new.ctl("compare", "frames.parity", "fresh", "--method", "sequential", cwd=tmp_path, expect=3)


def test_a_suite_that_it_blessed_passes_unchanged(released, suite):
    suite.env["TRACER"] = str(released.tracer)
    suite.write(f"""
        [defaults]
        warmup = 2
        command = $TRACER {" ".join(SMALL)} --batches 1 --out {{output}} $FAULT
        [looks]
        gate = golden
        golden = looks.pfm
        [box]
        gate = compare
        command = $TRACER --size 32x24 --spp 256 --batches 32 $FAULT
        [whole]
        gate = instructions
        [paths]
        gate = instructions
        functions = trace_path
        max-drift = 0
    """)
    released.ctl(*suite.words("--update"), env=suite.env)
    before = suite.files()
    assert {"looks.pfm.warmup.json", "references/box.parity", "instructions.json"} < set(before)
    assert set(suite.statuses("--strict").values()) == {"pass"}
    assert set(suite.statuses("--update", "--exclude", "whole").values()) == {"pass"}
    assert suite.files() == before
    assert set(suite.statuses(env={"FAULT": "--bug"}, expect=1).values()) == {"fail"}
    suite.write(suite.path.read_text().replace("warmup = 2", "warmup = 3"))
    assert "warm-up mismatch" in suite.case("looks", expect=2)["summary"]


def test_a_farm_that_it_began_is_finished_to_the_same_picture(released, daemon, tmp_path):
    command = ("--", released.tracer, *SMALL, "--batches", 4)

    def render(version, out, index, *flags):
        words = ("--json", "--index", index, "--shards", 3, "--out", out, *flags, *command)
        return json.loads(version.ctl("shard", *words).stdout)["rendered"]

    whole, begun = tmp_path / "whole", tmp_path / "begun"
    for index in range(3):
        render(released, whole, index, "--seed", 7)
    released.ctl("gather", "--shards", 3, "--out", whole)
    shutil.copytree(whole, begun)
    shard_file(begun, 1).unlink()

    planned = TODAY.ctl("farm", "--json", "--dry-run", "--shards", 3, "--out", begun, *command)
    assert json.loads(planned.stdout)["missing"] == [1]
    assert [render(TODAY, begun, index) for index in range(3)] == [False, True, False]
    TODAY.ctl("gather", "--shards", 3, "--out", begun)
    for out in (whole, begun):
        daemon.ctl("load", out.name, out / "merged.parity")
    np.testing.assert_equal(*pictures(daemon, ["whole", "begun"]).values())
