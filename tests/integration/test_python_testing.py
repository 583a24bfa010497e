"""parity.testing, the private daemon and the pytest plugin."""

import importlib
import sys

import numpy as np
import pytest
from support.binding import PACKAGE_PATH, client_fixture, needs_library, parity  # noqa: F401
from support.pictures import noisy_frames
from support.product import run

pytestmark = needs_library
testing = importlib.import_module("parity.testing")


class Renderer:
    def __init__(self, truth=1.0, spp=1024):
        self.truth, self.spp, self.seeds = truth, spp, []

    def __call__(self, seed):
        self.seeds.append(seed)
        return noisy_frames(seed, 1, self.truth, self.spp)[0]


def test_equal_renderers_pass_early_on_seeds_of_their_own(client):
    ref, test = Renderer(), Renderer()
    result = testing.assert_same(client, ref, test, spp=1024, seed=100)
    assert result.method == "sequential" and result.samples.test == 1024 * len(test.seeds)
    assert len(set(ref.seeds + test.seeds)) == 2 * len(test.seeds) < 100 <= min(ref.seeds)
    assert client.jobs() == []


def test_a_bias_fails_with_its_size(client):
    with pytest.raises(AssertionError, match=r"(?s)^FAIL.*how much +\+[45]\.\d+%") as caught:
        testing.assert_same(client, Renderer(), Renderer(1.05), spp=1024)
    assert caught.value.result.verdict == "fail" and client.jobs() == []


def test_undecided_never_passes(client):
    with pytest.raises(testing.VerdictError, match="(?s)^UNDECIDED.*not a pass"):
        testing.assert_same(client, Renderer(spp=1), Renderer(spp=1), batches=6)
    with pytest.raises(parity.InvalidError, match="batches"):
        testing.assert_furnace(client, Renderer(), batches=0)


def test_pairing_shares_seeds_and_finds_what_is_otherwise_lost_in_noise(client):
    options = {"spp": 16, "batches": 12, "tolerance": 0.001}
    with pytest.raises(testing.VerdictError, match="^UNDECIDED"):
        testing.assert_same(client, Renderer(spp=16), Renderer(1.003, 16), **options)
    ref, test = Renderer(spp=16), Renderer(1.003, 16)
    with pytest.raises(testing.VerdictError, match="^FAIL"):
        testing.assert_same(client, ref, test, paired=True, **options)
    assert ref.seeds == test.seeds


def test_furnace_and_the_block_method_which_looks_once(client):
    assert testing.assert_furnace(client, Renderer(0.5), 0.5, spp=1024, tolerance=0.01)
    assert testing.assert_furnace(client, Renderer(), method="block", batches=20).batches.test == 20
    with pytest.raises(testing.VerdictError, match="^FAIL"):
        testing.assert_furnace(client, Renderer(0.98), spp=1024)


def test_operands_may_be_jobs_and_state_files_which_stay(client, tmp_path):
    for frame in noisy_frames(2**20, 64, spp=1024):
        client.push("ref", frame, 1024)
    client.save("ref", tmp_path / "ref.parity")
    for ref in ("ref", tmp_path / "ref.parity", str(tmp_path / "ref.parity")):
        assert testing.assert_same(client, ref, Renderer(), spp=1024).batches.ref == 64
    with pytest.raises(testing.VerdictError):
        testing.assert_furnace(client, "ref", 1.1)
    with pytest.raises(TypeError, match="not ndarray"):
        testing.assert_same(client, "ref", np.ones((2, 2, 3)))
    assert [status.job for status in client.jobs()] == ["ref"]


def test_a_private_daemon_leaves_nothing_and_says_why_it_did_not_start(tmp_path, monkeypatch):
    long_folder = tmp_path / ("x" * 120)
    long_folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long_folder))
    with parity.private_daemon() as socket:
        connected = parity.connect(socket)
    assert not socket.parent.exists()
    with connected, pytest.raises(parity.ConnectError):
        connected.jobs()
    with pytest.raises(parity.ConnectError, match="no-such-flag"), parity.private_daemon("--no-such-flag"):
        pass
    monkeypatch.setenv("PARITYD", "/nonexistent/parityd")
    with pytest.raises(parity.ConnectError, match="set PARITYD"), parity.private_daemon():
        pass


USERS_TESTS = """
import numpy as np, parity
from parity.testing import assert_furnace

def test_first(parity_client):
    parity_client.push("job", np.ones((1, 1, 3)))
    assert parity.connect().status("job").batches == 1

def test_second_has_another_daemon(parity_client):
    assert parity_client.jobs() == []

def test_dark(parity_client):
    assert_furnace(parity_client, lambda seed: np.random.default_rng(seed).normal(0.9, 0.01, (16, 16, 3)))
"""


def test_the_plugin_gives_each_test_a_daemon_and_a_failure_shows_the_users_line(tmp_path):
    (tmp_path / "test_mine.py").write_text(USERS_TESTS)
    command = (sys.executable, "-m", "pytest", "-p", "parity.pytest_plugin")
    output = run(*command, cwd=tmp_path, env={"PYTHONPATH": str(PACKAGE_PATH)}, expect=1).stdout
    assert "1 failed, 2 passed" in output and "VerdictError: FAIL" in output
    assert ">       assert_furnace(parity_client" in output and "testing.py" not in output
