"""docs/plugins.md, as its reader follows it; and the ways in which the package finds libparity."""

import os
import re
import shutil
import sys

import pytest
from support.binding import needs_plain_build
from support.blender import BLENDER, make_cornell
from support.packages import NOTHING_OF_OURS, OFFLINE, QUICK_BUILD, copy_sources
from support.product import BUILD, LIBPARITY, PARITYCTL, PARITYD, ROOT, run

pytestmark = needs_plain_build

PAGE = (ROOT / "docs/plugins.md").read_text()
WHICH_LIBRARY = "import parity; parity.library_version(); print(open('/proc/self/maps').read())"


def blocks(heading, language):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, flags=re.S)


@pytest.fixture
def checkout(tmp_path):
    """A built checkout that the reader may write in, with the page's files saved as it says."""
    folder = copy_sources(tmp_path / "checkout")
    (folder / "build").symlink_to(BUILD)
    for name, source in re.findall(r"as `([\w.]+)`:\n\n```\w+\n(.*?)```", PAGE, flags=re.S):
        (folder / name).write_text(source)
    return folder


@pytest.fixture
def shell(daemon):
    path = os.pathsep.join(
        [str(PARITYD.parent), str(PARITYCTL.parent), os.path.dirname(sys.executable), os.environ["PATH"]]
    )
    environment = {**daemon.env, **NOTHING_OF_OURS, **OFFLINE, **QUICK_BUILD, "PATH": path}
    return lambda script, cwd, **more: run(
        "bash", "-ec", script, cwd=cwd, env=environment, timeout=900, **more
    )


def test_the_c_example(checkout, shell):
    (commands,) = blocks("C", "sh")
    done = shell(commands.replace("cc ", "cc -Wall -Wextra -Werror "), checkout)
    assert re.search(r"white: any difference is within.*\ngrey: .* -(1\.0|0\.9)\d%.*\nexit 1\n", done.stdout)


@pytest.mark.slow
def test_the_python_example_runs_from_a_fresh_venv_with_the_checkout_gone(checkout, shell, tmp_path):
    pytest.importorskip("ensurepip", reason="needs python3-venv")
    install, use = blocks("Python", "sh")
    shell(install.replace("./client", "checkout/client"), tmp_path)
    for name in ("sky.py", "test_sky.py"):
        shutil.move(checkout / name, tmp_path)
    shutil.rmtree(checkout)
    output = shell(use, tmp_path).stdout
    assert output.startswith("PASS") and "1 passed" in output
    (package,) = tmp_path.glob("venv/lib/*/site-packages/parity")
    assert str(package / "libparity.so.0") in shell(f'venv/bin/python -c "{WHICH_LIBRARY}"', tmp_path).stdout
    assert (package / "py.typed").exists()
    shell("venv/bin/parityctl status", tmp_path)

    sky = tmp_path / "sky.py"
    sky.write_text(sky.read_text().replace("2 * cos * cos", "2.04 * cos * cos"))
    assert "VerdictError: FAIL" in shell(use.splitlines()[1], tmp_path, expect=1).stdout


def test_the_library_is_found_in_a_checkout_or_the_system_and_its_absence_is_explained(checkout):
    def load(expect=0, **env):
        environment = {**NOTHING_OF_OURS, "PYTHONPATH": str(checkout / "client/python"), **env}
        return run(sys.executable, "-c", WHICH_LIBRARY, env=environment, expect=expect)

    assert str(LIBPARITY.resolve()) in load().stdout
    complaint = load(expect=1, PARITY_LIBRARY="/nonexistent/lib.so").stderr
    assert "/nonexistent/lib.so" in complaint and "set PARITY_LIBRARY" in complaint
    (checkout / "build").unlink()
    assert str(LIBPARITY.resolve()) in load(LD_LIBRARY_PATH=str(LIBPARITY.parent)).stdout


@pytest.mark.slow
@pytest.mark.skipif(not BLENDER, reason="needs blender")
def test_the_blender_example(checkout, shell):
    make_cornell(checkout, "baseline", "light_1pct")
    (checkout / "baseline.blend").rename(checkout / "before.blend")
    (checkout / "light_1pct.blend").rename(checkout / "after.blend")
    (commands,) = blocks("Blender", "sh")
    private = f"export HOME=$PWD XDG_CONFIG_HOME=$PWD PARITY_SEED=0\n{commands}"
    assert "FAIL" in shell(private, checkout, expect=1).stderr
