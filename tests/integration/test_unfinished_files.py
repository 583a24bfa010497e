"""A writer that meets a limit on file size, or is stopped, leaves the folder as it was."""

import os
import resource
import signal
import subprocess
import sys

import pytest
from support.binding import PACKAGE_PATH, needs_plain_build
from support.faulty_disk import faulty_disk
from support.pictures import noisy_frames, write_batches
from support.product import LIBPARITY, PARITYCTL, run

WRITERS = {
    "save a job": "save job out/a.parity",
    "save a folder": "save ref/ out/a.parity",
    "merge": "merge out/a.parity job.parity",
    "export a job": "export job out/a.exr",
    "export a folder": "export ref/ out/a.exr",
    "map": "compare ref/ test/ --map out/a.png",
    "diff": "golden ref/0.pfm test/0.pfm --diff out/a.png",
}


@pytest.fixture
def out(daemon, tmp_path, monkeypatch):
    """The folder that the writers write in. It has a file of each name already."""
    monkeypatch.chdir(tmp_path)
    daemon.ctl("push", "job", write_batches("ref/", noisy_frames(1, 3)))
    daemon.ctl("save", "job", "job.parity")
    (tmp_path / "out").mkdir()
    daemon.ctl("save", write_batches("test/", noisy_frames(2, 3)), "out/a.parity")
    for name in ("a.exr", "a.png"):
        (tmp_path / "out" / name).write_text("old")
    return tmp_path / "out"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


@pytest.mark.parametrize("writer", WRITERS)
def test_a_limit_on_file_size_is_an_error(daemon, out, writer):
    before = contents(out)
    assert "ulimit -f" in daemon.ctl(*WRITERS[writer].split(), expect=2, preexec_fn=limit_file_size).stderr
    assert contents(out) == before


def test_a_verdict_that_the_limit_cuts_short_is_an_error(out):
    with open("log", "w") as log:
        done = subprocess.run(
            [PARITYCTL, "compare", "ref/", "ref/"],
            stdout=log,
            stderr=subprocess.PIPE,
            preexec_fn=limit_file_size,
        )
    assert done.returncode == 2 and b"cannot write the output" in done.stderr


def test_a_golden_that_the_limit_cuts_short_is_not_blessed(suite):
    suite.picture("render.pfm")
    suite.write(
        "[one]\ngate = golden\ngolden = one.pfm\ncommand = ulimit -Sf $(ulimit -Hf); cp render.pfm {output}\n"
    )
    before = suite.files()
    assert "cannot write" in suite.case("--update", expect=2, preexec_fn=limit_file_size)["summary"]
    assert suite.files() == before


SAVE = """
import ctypes, os, parity, signal, sys
for number in (signal.SIGXFSZ, signal.SIGPIPE):
    signal.signal(number, signal.SIG_DFL)
try:
    parity.connect().save("job", "out/a.parity")
except parity.FileError:
    print("refused")
library, client, (reader, writer) = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p(), os.pipe()
os.close(reader)
assert library.parity_connect(None, ctypes.byref(client)) == 0
assert library.parity_save_fd(client, b"job", writer) != 0
assert not signal.pthread_sigmask(signal.SIG_BLOCK, []) & {signal.SIGXFSZ, signal.SIGPIPE}
"""


@needs_plain_build
def test_the_library_raises_no_signal_at_the_limit_or_on_a_closed_pipe(daemon, out):
    before = contents(out)
    env = {**daemon.env, "PYTHONPATH": str(PACKAGE_PATH)}
    done = run(sys.executable, "-B", "-c", SAVE, LIBPARITY, env=env, preexec_fn=limit_file_size)
    assert done.stdout == "refused\n" and contents(out) == before


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "stop, named_only",
    [(signal.SIGINT, False), (signal.SIGKILL, False), (signal.SIGINT, True), (signal.SIGTERM, True)],
)
def test_a_stop_in_the_middle_of_a_write_leaves_nothing(daemon, out, writer, stop, named_only):
    before, trace = contents(out), out.with_name("trace")
    trace.touch()
    env = {**daemon.env, **faulty_disk(out, trace, 2, "crash", named_only, stop)}
    words = [os.path.abspath(word) if "out/" in word else word for word in WRITERS[writer].split()]
    run(
        PARITYCTL,
        *words,
        env=env,
        expect=-stop,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert trace.read_text().split()[-1] == "write" and contents(out) == before


@pytest.mark.parametrize("named_only", [False, True])
def test_a_new_file_has_the_usual_permissions(daemon, out, named_only):
    env = {**daemon.env, **faulty_disk(out, "/nonexistent", 0, "none", named_only)}
    run(PARITYCTL, "save", "job", "out/new.parity", env=env, umask=0o027)
    assert (out / "new.parity").stat().st_mode & 0o777 == 0o640
