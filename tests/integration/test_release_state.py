"""State between the last release, which knows only format 1, and today."""

import json

import numpy as np
import pytest
from support import state_file
from support.binding import needs_plain_build
from support.pictures import noisy_frames, write_batches
from support.product import ctl, run
from support.release import TODAY
from support.state_samples import BATCHES, REC_709, pattern
from support.wire import Client, refusal

pytestmark = [pytest.mark.slow, needs_plain_build]


def fill(daemon, job, batches):
    with Client(daemon.socket) as client:
        for source, frame, samples, index in batches:
            keys = {"samples": samples, "pair_index": index, "chromaticities": REC_709, "lossy": index == 1}
            client.push(job, frame, source=source, seq=100 + index % 99, **keys)
        client.request("flush", job=job)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.parity*")}


def test_an_upgrade_loses_nothing_and_going_back_destroys_nothing(released, daemon_of):
    daemon = daemon_of(released)
    for job in ("idle", "busy"):
        fill(daemon, job, BATCHES[:4])
        with Client(daemon.socket) as client:
            refusal(client.push, job, pattern(0) * np.nan)
    daemon.stop()
    old = contents(daemon.state)

    daemon.wrapper = TODAY.daemon_wrapper()
    daemon.start().ctl("compare", "idle", "busy", expect=1)
    daemon.ctl("seal", "busy", "--undo")
    daemon.stop()
    new = contents(daemon.state)
    assert new["idle.parity"] == old["idle.parity"] and new["busy.parity"][8] == 2

    words = (released.parityd, "--socket", daemon.socket, "--state-dir", daemon.state)
    assert "upgrade parity" in run(*words, expect=2).stderr
    assert contents(daemon.state) == new

    with Client(daemon.start().socket) as client:
        assert client.request("save", job="busy").payload == old["busy.parity"]
    fill(daemon, "busy", BATCHES)
    assert state_file.read(daemon.state / "busy.parity").pushes == len(BATCHES)


def test_the_formats_merge_and_compare_as_at_the_release(released, daemon_of, tmp_path):
    old, new = daemon_of(released), daemon_of(TODAY)
    for job in ("left", "right"):
        fill(old, job, [batch for batch in BATCHES if batch[0] == job])
        released.ctl("save", job, f"{job}.parity", env=old.env, cwd=tmp_path)
    new.ctl("load", "right", tmp_path / "right.parity")
    new.ctl("save", "right", tmp_path / "right2.parity")
    assert state_file.read(tmp_path / "right2.parity").version == 2
    figures, answers = [], []
    for version, right in ((released, "right.parity"), (TODAY, "right2.parity")):
        version.ctl("merge", "both.parity", "left.parity", right, cwd=tmp_path)
        state = state_file.read(tmp_path / "both.parity")
        figures.append([state.mean, state.m2, state.cell_moments, state.pair_groups, state.sources])
        answer = json.loads(
            version.ctl("--json", "compare", "left.parity", right, cwd=tmp_path, expect=None).stdout
        )
        answers.append([answer["verdict"], answer["difference"]["relative"]])
    np.testing.assert_equal(*figures)
    assert answers[0] == answers[1]


def test_its_daemon_is_given_what_it_can_hold(released, daemon_of, tmp_path):
    daemon, path = daemon_of(released), tmp_path / "plain.parity"
    ctl("save", write_batches(tmp_path / "frames", noisy_frames(1, 12)), path)
    assert state_file.read(path).version == 2
    daemon.ctl("load", "job", path)
    with Client(daemon.socket) as client:
        np.testing.assert_equal(client.picture("job")[0], state_file.read(path).mean)
    daemon.ctl("push", "dark", write_batches(tmp_path / "dark", noisy_frames(2, 12, 0.5)))
    daemon.ctl("watch", path, "dark", expect=1)
    for name, cause in (("v2-layers", "several layers"), ("v2-picture", "finished picture")):
        message = daemon.ctl("load", "other", state_file.COMMITTED / f"{name}.parity", expect=2).stderr
        assert cause in message and "parityd is too old" in message


def test_its_client_is_told_why_it_cannot_save_layers(released, daemon, tmp_path):
    daemon.ctl("load", "job", state_file.COMMITTED / "v2-layers.parity")
    assert (
        "several layers"
        in released.ctl("save", "job", tmp_path / "job.parity", env=daemon.env, expect=2).stderr
    )
    assert not list(tmp_path.iterdir())
