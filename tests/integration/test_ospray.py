"""OSPRay's path tracer, live, through the example that CMake builds against an installed libparity."""

import os
import re
import shutil

import pytest
from support.binding import client_fixture, needs_library  # noqa: F401
from support.installs import cmake_build, install_library, needs_cmake
from support.product import PARITYCTL, PARITYD, ROOT, run

OSPRAY = ROOT / ".tools/ospray"
FRAMES = 24

pytestmark = [
    pytest.mark.slow,
    needs_cmake,
    needs_library,
    pytest.mark.skipif(not OSPRAY.is_dir(), reason="needs `scripts/conda-tool ospray 3.2 tbb-devel`"),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ospray")
    install_library(folder / "library", folder / "prefix")
    (folder / "prefix/bin").mkdir()
    for program in (PARITYCTL, PARITYD):
        shutil.copy(program, folder / "prefix/bin")
    cmake_build(ROOT / "client/examples/ospray", folder / "build-ospray", folder / "prefix", OSPRAY)
    return folder / "build-ospray"


@pytest.fixture
def render(built, daemon):
    def render(job, material, frames=FRAMES, skipped=0):
        assert run(built / "parity-ospray", job, material, frames, skipped, env=daemon.env).stderr == ""

    return render


def verdicts(result):
    return {layer.name: layer.verdict for layer in result.layers}


def test_the_manual_has_white_pass_and_the_rough_metal_and_a_changed_material_fail(built, daemon, client):
    section = (ROOT / "docs/plugins.md").read_text().split("\n## OSPRay\n")[1]
    commands = re.findall(r"```sh\n(.*?)```", section, flags=re.S)[1]
    env = daemon.env | {"PATH": f"{PARITYCTL.parent}:{os.environ['PATH']}"}
    shown = run("bash", "-ec", commands, cwd=built.parent, env=env).stdout
    assert re.match(
        r"PASS.*\nFAIL[^\n]* -12\.\d%.*\nexit 1\nFAIL  in color[^\n]*albedo.*\nexit 1\n", shown, flags=re.S
    )
    assert client.furnace("metal", method="sequential", region=(0, 0, 8, 8)).verdict == "pass"
    result = client.compare("diffuse", "tinted", method="sequential")
    assert verdicts(result) == {"color": "fail", "albedo": "fail", "normal": "pass"}
    assert "seed_blind" not in result.warning_codes


def test_runs_pass_on_every_layer_and_are_independent_only_if_one_skips_frames(render, client):
    for job, skipped in {"first": 0, "again": 0, "later": FRAMES}.items():
        render(job, "alloy", skipped=skipped)
    assert client.status("later").samples == 16 * FRAMES
    for method in ("block", "sequential", "regression"):
        result = client.compare("first", "later", method=method, all_layers=True)
        assert verdicts(result) == {"color": "pass", "albedo": "pass", "normal": "pass"}
        assert result.verdict == "pass" and not result.warnings
    assert "identical frames" in client.compare("first", "again").warnings[0]


def test_the_top_row_is_first(render, client):
    render("ball", "white", 2)
    upward = client.picture("ball", layer="normal").mean[..., 1]
    assert upward[8, 32] > 0.5 > -0.5 > upward[-9, 32]


def test_ctest_passes_the_furnaces_of_white_and_alloy(built):
    done = run("ctest", "--verbose", "--no-tests=error", cwd=built)
    assert "PASS 2 cases" in done.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [("", "usage"), ("job wood 1", "usage"), ("job white -1", "usage"), ("job white 1", "parityd")],
)
def test_mistakes_are_explained(built, words, cause):
    assert cause in run(built / "parity-ospray", *words.split(), expect=2).stderr
