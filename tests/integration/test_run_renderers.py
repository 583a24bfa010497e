"""`parityctl run` on real renderers: Blender as it is, and the example tracer through its history."""

import re
import shlex
import shutil

import pytest
from support.blender import BLENDER, at_home, blender_fixture, make_cornell, on  # noqa: F401
from support.product import ROOT, TRACER, run
from support.runs import TRACE

pytestmark = pytest.mark.slow


def recipe(name):
    """A shell variable of the manual's."""
    (line,) = re.findall(
        rf"^ *{name}=.*?[^\\]$", (ROOT / "docs/run.md").read_text(), re.MULTILINE | re.DOTALL
    )
    return run("sh", "-c", f'{line}\nprintf %s "${name}"').stdout


@pytest.mark.skipif(not BLENDER, reason="needs blender")
@on()
def test_blender_passes_against_sobol_sampling_and_fails_with_a_brighter_light(blender, runs, tmp_path):
    make_cornell(tmp_path, "baseline", "sobol", "light_1pct")
    runs.env = at_home(tmp_path) | runs.env

    def command(scene):
        return f"TMPDIR=. {shlex.join(map(str, blender.command))} -b {scene}.blend {recipe('cycles')}"

    common = (
        "--ref-command",
        command("baseline"),
        "--ref-keep",
        "ref.parity",
        "--jobs",
        2,
        "--max-batches",
        64,
    )
    for status, scene in enumerate(["sobol", "light_1pct"]):
        result = runs.json(*common, "--command", command(scene), expect=status, timeout=900)
        assert result["end"] == "verdict" and result["batches"]["test"] < 32
    assert result["causes"][0]["kind"] == "gain"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_bisect_finds_the_commit_that_plants_the_tracers_bug(runs, tmp_path):
    """Of 16 commits, 11 plants it, and the renderer of 8 is broken."""
    alone = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null", **runs.env}

    def git(*words):
        return run(
            "git", "-c", "user.name=parity", "-c", "user.email=", *words, cwd=tmp_path, env=alone, timeout=600
        ).stdout

    git("init", "-q")
    for commit in range(1, 17):
        program = "false" if commit == 8 else shlex.quote(str(TRACER))
        (tmp_path / "render").write_text(f'# {commit}\n{program} "$@"{" --bug" if commit >= 11 else ""}\n')
        git("add", "render")
        git("commit", "-qm", f"commit {commit}")
    good = f"{TRACE} --size 48x32 --spp 32"
    test = "sh render " + good[good.index("--size") :]
    git("bisect", "start", "HEAD", "HEAD~15")
    git(
        "bisect",
        "run",
        *runs.words(
            "--bisect", "--jobs", 2, "--ref-command", good, "--ref-keep", "ref.parity", "--command", test
        ),
    )
    assert re.search(r"first bad commit: \S+ commit 11$", git("bisect", "log"), re.MULTILINE)
    assert re.search(r"skip: \S+ commit 8$", git("bisect", "log"), re.MULTILINE)
