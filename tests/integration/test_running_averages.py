"""Running averages pushed as batches are named wherever a figure rests on them, and honest batches never."""

import importlib
import json

import numpy as np
import pytest
from reference import scenarios
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.picture_files import decode
from support.pictures import noisy_frames, write_batches
from support.product import ctl, ctl_json
from support.state_file import without_trail

testing = importlib.import_module("parity.testing")
WORDS = "running average"


def averages(frames):
    return (np.cumsum(frames, 0) / np.arange(1, len(frames) + 1)[:, None, None, None]).astype(np.float32)


def said(done):
    return WORDS in " ".join(done.stdout.split())


def looks(client, frames, weights, job="job"):
    flags = []
    for frame, spp in zip(frames, weights, strict=False):
        client.push(job, np.float32(frame), spp)
        flags.append(client.status(job).running_averages)
    client.drop(job)
    return flags


def test_status_and_watch_say_so_and_the_target_is_not_reached(daemon, tmp_path):
    daemon.ctl("push", "job", write_batches(tmp_path / "job", averages(noisy_frames(1, 32))))
    assert said(daemon.ctl("status", "job")) and said(daemon.ctl("status"))
    assert daemon.json("status", "job")["running_averages"] is True
    watch = daemon.ctl("watch", "job", "--target-noise=5%", expect=3)
    assert said(watch) and "reached" not in watch.stdout
    last = json.loads(daemon.ctl("watch", "job", "--target-noise=5%", "--json", expect=3).stdout)
    assert (last["end"], last["seconds_to_target"]) == ("running_averages", None)
    assert WORDS in daemon.ctl("watch", "job", "--timeout=1", expect=3).stdout.splitlines()[0]


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        (["--z=1000"], "pass"),
        ([], "fail"),
        (["--method=sequential", "--alpha=1e-12", "--tolerance=1e-4"], "undecided"),
    ],
)
def test_every_verdict_says_so_of_either_side(tmp_path, options, verdict):
    running = write_batches(tmp_path / "running", averages(noisy_frames(1, 8)))
    other = write_batches(tmp_path / "other", noisy_frames(2, 8, spp=4096))
    for words in (("compare", running, other), ("compare", other, running), ("furnace", running)):
        result = ctl_json(*words, *options, expect=None)
        assert result["verdict"] == verdict and WORDS in result["summary"]
        assert str(running) in result["warnings"][result["warning_codes"].index("progressive")]


@needs_library
@pytest.mark.parametrize("labels", ["equal", "growing"])
@pytest.mark.parametrize("name", [name for name in scenarios.NULL if "stratified" not in name])
def test_simulated_renderers(client, name, labels):
    _, sampler, truth, spp = scenarios.NULL[name]
    rng = np.random.default_rng(1)
    weights = [spp(k) if labels == "equal" else 4 * (k + 1) for k in range(24)]
    honest, passes = ([sampler(rng, truth, w, 1).repeat(3, 2) for w in each] for each in (weights, [4] * 24))
    assert not any(looks(client, honest, weights))
    assert all(looks(client, averages(passes), [4] * 24 if labels == "equal" else weights)[7:])


@needs_library
def test_an_assertion_that_passes_warns(client):
    frames = averages(noisy_frames(1, 8))
    with pytest.warns(UserWarning, match=WORDS):
        testing.assert_furnace(client, frames.__getitem__, batches=8, method="block", z=1000)


@needs_library
def test_it_shows_by_the_first_verdict(client):
    assert looks(client, averages(noisy_frames(1, 4)), [16] * 4) == [False] * 3 + [True]


@needs_library
@pytest.mark.parametrize(
    "shown",
    [np.arange(100, 132), 2 ** np.arange(8) - 1, np.arange(16).repeat(3)],
    ids=["joined late", "doubling", "each frame thrice"],
)
def test_any_snapshots_of_a_running_average(client, shown):
    frames = averages(noisy_frames(1, 132))[shown]
    assert looks(client, frames, [16] * len(shown))[-1]
    assert looks(client, frames, (16 * (shown + 1)).tolist())[-1]


@needs_library
def test_after_many_honest_batches(client):
    frames = [*noisy_frames(1, 200), *averages(noisy_frames(2, 80))]
    flags = looks(client, frames, [16] * len(frames))
    assert not any(flags[:200]) and flags[-1]


@needs_library
@pytest.mark.parametrize("side", [1, 4, 8])
def test_tiny_pictures_take_longer(client, side):
    frames = noisy_frames(1, 256, shape=(side, side, 3))
    assert not any(looks(client, frames, [16] * 256))
    assert looks(client, averages(frames), [16] * 256)[-1]


@needs_library
@pytest.mark.parametrize("cumulative", [False, True])
def test_running_totals_need_to_be_declared_cumulative(client, cumulative):
    samples = np.array(noisy_frames(1, 64, spp=1), float)
    totals, squares = samples.cumsum(0), (samples**2).cumsum(0)
    for count in range(8, 65, 8):
        client.push_sums("job", totals[count - 1], squares[count - 1], count, cumulative=cumulative)
    assert client.status("job").running_averages is not cumulative


@needs_library
def test_renderers_that_take_turns(daemon, client):
    streams = [averages(noisy_frames(seed, 12)) for seed in (1, 2)]
    with parity.connect(daemon.socket) as second:
        for frames in zip(*streams, strict=True):
            for each, frame in zip((client, second), frames, strict=True):
                each.push("job", frame, 16)
                each.sync()
    assert client.status("job").running_averages


def test_a_run_of_parityctl_for_each_file(daemon, tmp_path):
    for path in sorted(write_batches(tmp_path / "job", averages(noisy_frames(1, 5))).iterdir()):
        daemon.ctl("push", "job", path)
    assert said(daemon.ctl("status", "job"))


def honest_oddities(rng):
    texture = rng.gamma(2, 0.5, (32, 48, 3))
    noisy = np.array(noisy_frames(1, 32))
    steps = np.arange(32)[:, None, None, None]
    return {
        "one gain for each batch": texture * rng.normal(1, 0.1, (32, 1, 1, 3)),
        "one jitter for each batch": [
            texture + x * np.roll(texture, 1, 0) + y * np.roll(texture, 1, 1) for x, y in rng.random((32, 2))
        ],
        "a huge first frame": noisy * np.where(steps == 0, 50, 1),
        "a drift": texture * (1 + steps) + 0.01 * noisy,
        "a change of scene": noisy * np.where(steps < 12, 1, texture),
        "unlabelled growing spp": [noisy_frames(k, 1, spp=k + 1)[0] for k in range(32)],
        "unlabelled doubling spp": [noisy_frames(k, 1, spp=2**k)[0] for k in range(12)],
        "unlabelled 1 and 1024 spp": [noisy_frames(k, 1, spp=1024 ** (k % 2))[0] for k in range(32)],
    }


@needs_library
def test_honest_oddities(client):
    for name, frames in honest_oddities(np.random.default_rng(1)).items():
        assert not any(looks(client, frames, [16] * 32)), name


@needs_library
@pytest.mark.parametrize(("noise", "named"), [(1e-2, True), (3e-6, False)])
def test_a_flat_picture_that_wanders_only_in_its_last_bits_is_not_named(client, noise, named):
    """As OSPRay's white furnace does, in the batches that are taken from its running average."""
    walks = [averages(np.random.default_rng(seed).normal(1, noise, (32, 1, 1, 1))) for seed in range(8)]
    assert any(any(looks(client, walk * np.ones((4, 4, 3)), [16] * 32)) for walk in walks) == named


@needs_library
def test_real_renders(shared, client):
    folders = sorted({path.parent for path in shared.glob("data/*/*/*/*15.exr")})
    assert len(folders) > 50
    for folder in folders:
        frames = [decode(path)[0] for path in sorted(folder.glob("*.exr"))[:16]]
        assert not any(looks(client, frames, [16] * 16)), folder
        if folder.parent.name != "furnace":
            assert all(looks(client, averages(frames), [16] * 16)[7:]), folder


@pytest.mark.parametrize("released", [False, True], ids=["today's", "the release's"])
@pytest.mark.parametrize("place", [0, 1])
def test_stored_and_merged_files(daemon, tmp_path, released, place):
    paths = [tmp_path / f"{side}.parity" for side in range(2)]
    for side, path in enumerate(paths):
        frames = noisy_frames(side, 12)
        folder = write_batches(tmp_path / str(side), averages(frames) if side == place else frames)
        daemon.ctl("push", f"job{side}", folder, "--source", f"shard{side}")
        daemon.ctl("save", f"job{side}", path)
        if released:
            path.write_bytes(without_trail(path.read_bytes()))
        assert said(ctl("status", path)) == (side == place)
    ctl("merge", tmp_path / "all.parity", *paths)
    assert said(ctl("status", tmp_path / "all.parity"))
    assert said(ctl("furnace", tmp_path / "all.parity", expect=None))


@needs_library
def test_a_released_file_with_growing_labels(client, tmp_path):
    for count, frame in enumerate(averages(noisy_frames(1, 128)), 1):
        client.push("job", frame, 16 * count)
    path = tmp_path / "job.parity"
    client.save("job", path)
    path.write_bytes(without_trail(path.read_bytes()))
    assert said(ctl("status", path))


def test_it_outlasts_a_restart(daemon, tmp_path):
    frames = averages(noisy_frames(1, 106))[100:]
    daemon.ctl("push", "job", write_batches(tmp_path / "job", frames))
    daemon.kill()
    daemon.start()
    assert said(daemon.ctl("status", "job"))


@needs_library
@pytest.mark.parametrize("renders", [2, 4, 16])
@pytest.mark.parametrize("clients", ["one", "each its own"])
def test_the_running_averages_of_several_renders_in_turns(daemon, client, tmp_path, renders, clients):
    batches = np.array(noisy_frames(renders, 48))
    senders = [client if clients == "one" else parity.connect(daemon.socket) for _ in range(renders)]
    for k in range(len(batches)):
        senders[k % renders].push("job", batches[k % renders : k + 1 : renders].mean(0))
        senders[k % renders].sync()
    client.save("job", tmp_path / "job.parity")
    assert client.status("job").running_averages
    assert ctl_json("status", tmp_path / "job.parity")["running_averages"]


def test_a_suite_does_not_bless_them_as_its_reference(suite):
    write_batches(suite.folder / "made", averages(noisy_frames(1, 32)))
    suite.write("[a]\ngate = compare\ncommand = cp made/* {output}\n")
    assert WORDS in suite.case("--update", expect=2)["summary"]
    assert not (suite.folder / "references/a.parity").exists()


@needs_library
def test_a_renderer_that_learns_is_not_taken_for_several_running_averages(client):
    frames = [noisy_frames(k, 1, spp=4 * (k + 1))[0] for k in range(32)]
    assert not any(looks(client, frames, [1] * 32)) and not any(looks(client, frames, range(4, 200, 4)))
