"""The one zip, as Blender 3.4's add-on and as a later one's extension, with nothing else of parity."""

import contextlib
import fcntl
import signal
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from support.binding import client_fixture, needs_plain_build  # noqa: F401
from support.blender import BLENDER, at_home, blender_fixture, make_cornell, on  # noqa: F401
from support.product import BUILD, ROOT, ctl_json, run, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BLENDER, reason="needs blender"), needs_plain_build]
NOTHING_ELSE = dict.fromkeys(("PARITY_SOCKET", "PARITY_LIBRARY", "PARITYD", "PARITYCTL", "PYTHONPATH"), "")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("zip") / "parity_blender.zip"
    run(sys.executable, ROOT / "client/blender/make_zip.py", BUILD, path)
    return path


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return make_cornell(tmp_path_factory.mktemp("cornell"), "baseline") / "baseline.blend"


@pytest.fixture
def home(blender, archive):
    """Of a user who has installed the zip. Not tmp_path: a socket's path is limited to 107 bytes."""
    with tempfile.TemporaryDirectory(prefix="parity-") as folder:
        if blender.version == "3.4":
            words = (
                "--python-expr",
                f"import bpy; bpy.ops.preferences.addon_install(filepath={str(archive)!r})",
            )
        else:
            words = ("--command", "extension", "install-file", "-r", "user_default", archive)
        blender(*words, env=at_home(folder))
        yield Path(folder)


@pytest.fixture
def alone(blender, home, scene):
    def check(name, env=None, **options):
        script = ("--python-exit-code", 1, "-P", ROOT / "tests/support/addon_checks.py", "--", name)
        return blender(scene, *script, env={**at_home(home), **NOTHING_ELSE, **(env or {})}, **options)

    return check


@pytest.fixture
def in_addon(alone, daemon):
    return lambda name: alone(name, daemon.env)


def daemon_has_gone(home):
    with (home / "parity/.lock").open("a") as lock, contextlib.suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return not (home / "parity/parity.sock").exists()


def stored_batches(home, job):
    return ctl_json("status", home / f"parity/{job}.parity")["batches"]


@on("4.3", "5.2", latest_in_ci=True)
def test_the_extension_is_valid(blender, archive):
    done = blender("--command", "extension", "validate", archive)
    # Blender's own log, whose lines have a bar, speaks of the machine.
    said = [line for line in (done.stdout + done.stderr).lower().splitlines() if " | " not in line]
    assert "Success" in done.stdout and not [line for line in said if "warn" in line or "error" in line]


@on(latest_in_ci=True)
def test_it_gives_a_verdict_and_leaves_the_users_daemon_running(in_addon, daemon):
    in_addon("installs_and_judges")
    assert daemon.json("status", "job")["batches"] >= 4


@on(latest_in_ci=True)
def test_its_own_daemon_ends_with_blender_and_the_next_has_the_jobs(alone, home):
    for batches in (2, 4):
        alone("own_daemon")
        assert daemon_has_gone(home) and stored_batches(home, "job") == batches


@on()
def test_a_crash_loses_no_batch_and_leaves_no_daemon(alone, home):
    alone("crash_in_a_run", expect=-signal.SIGKILL)
    wait_until(lambda: daemon_has_gone(home))
    assert stored_batches(home, "job") == 1


@on()
def test_a_run_outlives_its_daemon(alone):
    alone("daemon_stops_in_a_run")


@on()
def test_the_script_in_it_starts_a_daemon_unless_a_socket_is_named(blender, home, scene):
    (script,) = home.rglob("push_batches.py")
    words = (scene, "-P", script, "--", "--job", "a", "--batches", 1, "--spp", 1)
    blender(*words, env={**at_home(home), **NOTHING_ELSE})
    assert daemon_has_gone(home) and stored_batches(home, "a") == 1
    blender(*words, env={**at_home(home), **NOTHING_ELSE, "PARITY_SOCKET": str(home / "typo")}, expect=2)


@on()
def test_the_installed_script_finds_the_installed_library_and_daemon(blender, scene, tmp_path, daemon):
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path)
    (script,) = tmp_path.rglob("share/parity/blender/push_batches.py")
    words = (scene, "-P", script, "--", "--job", "a", "--batches", 1)
    if blender.version == "3.4":
        with tempfile.TemporaryDirectory(prefix="parity-") as home:
            blender(*words, env={**at_home(home), **NOTHING_ELSE})
            assert stored_batches(Path(home), "a") == 1
    else:  # the installed parityd needs the libraries of the system that it was built for
        blender(*words, env={**NOTHING_ELSE, **daemon.env})
        assert daemon.json("status", "a")["batches"] == 1


@on(latest_in_ci=True)
def test_awkward_settings_leave_the_pixels_alone_and_are_restored(in_addon, client):
    in_addon("awkward_scene")
    assert client.status("awkward").repeated == 0
    np.testing.assert_array_equal(client.picture("awkward"), client.picture("job"))


@on(latest_in_ci=True)
def test_any_output_format_works_and_is_restored(in_addon):
    in_addon("every_output_is_restored")


@on("5.2")
def test_the_panel_refuses_another_working_space(in_addon):
    in_addon("another_working_space")


@on()
def test_settings_are_restored_however_a_run_ends(in_addon):
    in_addon("every_ending_restores")


@on()
def test_the_addon_pushes_the_passes_of_a_range_of_frames(in_addon, client):
    in_addon("passes_of_two_frames")
    for job in ("job.0002", "job.0003"):
        assert {"Combined", "Combined.A", "Normal"} <= {layer.name for layer in client.layers(job)}
        assert client.status(job).samples == 3 * client.status(job).batches
