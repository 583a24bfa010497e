import gc
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.pictures import noisy_frames

pytestmark = needs_library

READ_IN_PLACE = {
    "rgb": lambda rgba: rgba[..., :3].copy(),
    "rgba": lambda rgba: rgba,
    "rgb of rgba": lambda rgba: rgba[..., :3],
    "rgb of argb": lambda rgba: rgba[..., 1:],
    "bottom up": lambda rgba: rgba[::-1],
    "crop": lambda rgba: rgba[3:-2, 5:-7],
    "every other row, bottom up": lambda rgba: rgba[-2::-2, 1:],
    "read-only": lambda rgba: np.frombuffer(rgba.tobytes(), np.float32).reshape(rgba.shape),
}
CONVERTED = {
    "float64": lambda rgba: rgba.astype(np.float64),
    "float16": lambda rgba: rgba.astype(np.float16),
    "big-endian": lambda rgba: rgba.astype(">f4"),
    "bgr": lambda rgba: rgba[..., 2::-1],
    "mirrored": lambda rgba: rgba[:, ::-1],
    "every other column": lambda rgba: rgba[:, ::2],
    "transposed": lambda rgba: rgba.transpose(1, 0, 2),
    "planar": lambda rgba: np.ascontiguousarray(rgba.transpose(2, 0, 1)).transpose(1, 2, 0),
    "one row repeated": lambda rgba: np.broadcast_to(rgba[0], rgba.shape),
    "unaligned": lambda rgba: np.frombuffer(b"." + rgba.tobytes(), np.float32, offset=1).reshape(rgba.shape),
    "one column": lambda rgba: rgba[::-1, 4:5, :3],
    "one pixel": lambda rgba: rgba[7:8, 4:5],
    "lists": lambda rgba: rgba[:4, :5].tolist(),
}


@pytest.mark.parametrize("inline_only", [False, True])
def test_every_layout_gives_the_pixels_that_numpy_shows(daemon, inline_only):
    (rgba,) = noisy_frames(1, 1, shape=(90, 120, 4))
    with parity.connect(daemon.socket, inline_only=inline_only) as connected:
        for number, (name, arrange) in enumerate({**READ_IN_PLACE, **CONVERTED}.items()):
            frame = arrange(rgba)
            connected.push(f"job{number}", frame)
            assert_array_equal(connected.picture(f"job{number}").mean, np.asarray(frame)[..., :3], name)
        assert (connected.counters().shared == 0) == inline_only


def bytes_allocated(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("layout", READ_IN_PLACE)
def test_float32_is_not_copied(client, layout):
    frame = READ_IN_PLACE[layout](np.ones((400, 400, 4), np.float32))
    assert bytes_allocated(lambda: client.push("job", frame)) < frame.nbytes / 20
    wide = frame.astype(np.float64)
    assert bytes_allocated(lambda: client.push("job", wide)) > frame.nbytes / 2


def test_batches_are_weighted_and_alpha_is_ignored(client):
    first, second = noisy_frames(2, 2, shape=(8, 9, 4))
    first[..., 3] = np.nan
    client.push("job", first, spp=1)
    client.push("job", second, spp=3)
    assert_allclose(client.picture("job").mean, (first[..., :3] + 3.0 * second[..., :3]) / 4, rtol=1e-6)
    status = client.status("job")
    assert (status.width, status.height, status.batches, status.samples) == (9, 8, 2, 4)


def test_sums_cumulative_sums_and_a_film_agree_with_numpy(client):
    samples = np.array(noisy_frames(3, 6, spp=1, shape=(5, 7, 3)), np.float64)
    with client.film("film", 7, 5) as film:
        for end in (2, 4, 6):
            new, seen = samples[end - 2 : end], samples[:end]
            total, squares = new.sum(0), (new**2).sum(0)
            client.push_sums("double", total, squares, 2)
            client.push_sums("single", total.astype("f4"), squares.astype("f4"), 2)
            client.push_sums("unalike", total.astype("f4"), squares[::-1].copy()[::-1], 2)
            client.push_sums("flipped", total, squares[::-1].copy()[::-1], 2)
            for _ in range(2):
                client.push_sums("running", seen.sum(0), (seen**2).sum(0), end, cumulative=True)
            for index, y, x in np.ndindex(2, 5, 7):
                film.add(x, y, new[index, y, x])
            film.push()
    assert len(client.jobs()) == 6
    for status in client.jobs():
        assert (status.kind, status.batches, status.samples) == ("sums", 3, 6)
        mean, variance = client.picture(status.job)
        tolerance = 1e-5 if status.job in ("single", "unalike") else 1e-12
        assert_allclose(mean, samples.mean(0), rtol=tolerance)
        assert_allclose(variance, samples.var(0, ddof=1) / 6, rtol=tolerance)


def test_tiles_from_threads_equal_whole_frames(client):
    frames = noisy_frames(4, 3, shape=(30, 45, 4))
    places = [(number, x, y) for number in range(3) for x in range(0, 45, 16) for y in range(0, 30, 16)]
    np.random.default_rng(4).shuffle(places)
    with client.tiles("tiles", 45, 30, spp=2) as tiles, ThreadPoolExecutor(4) as pool:
        puts = [pool.submit(tiles.put, n, x, y, frames[n][y : y + 16, x : x + 16]) for n, x, y in places]
        assert [put.result() for put in puts] == [None] * 18
    for frame in frames:
        client.push("whole", frame, spp=2)
    assert_array_equal(client.picture("tiles"), client.picture("whole"))


def test_an_unfinished_batch_of_tiles_is_reported_unless_it_would_hide_the_cause(client):
    with pytest.raises(parity.InvalidError, match="unfinished"), client.tiles("job", 8, 8) as tiles:
        tiles.put(0, 0, 0, np.ones((4, 4, 3)))
    with pytest.raises(ZeroDivisionError), client.tiles("job", 8, 8) as tiles:
        tiles.put(0, 0, 0, np.ones((4, 4, 3)))
        raise ZeroDivisionError


def test_a_borrowed_frame_is_pushed_in_place_and_then_emptied(client):
    frames = noisy_frames(5, 6, shape=(64, 80, 3))
    for frame in frames:
        borrowed = client.borrow_frame(80, 64)
        borrowed[:] = frame
        client.push("job", borrowed)
        assert borrowed.size == 0
    assert_allclose(client.picture("job").mean, np.mean(frames, 0, dtype=float), rtol=1e-12)
    assert client.counters().shared == 6


def test_nothing_touches_freed_memory_after_close(client):
    replaced, last = client.borrow_frame(64, 64), client.borrow_frame(256, 256)
    film, tiles = client.film("film", 1, 1), client.tiles("tiles", 1, 1)
    client.close()
    client.close()
    assert replaced.size == last.size == 0
    for use in (client.sync, film.push, lambda: tiles.put(0, 0, 0, np.ones((1, 1, 3)))):
        with pytest.raises(parity.InvalidError, match="closed"):
            use()


def test_a_film_keeps_its_client_alive(daemon):
    film = parity.connect(daemon.socket).film("job", 1, 1)
    gc.collect()
    film.add(0, 0, (1, 2, 3))
    film.push()
    assert daemon.json("status", "job")["mean"] == [1, 2, 3]


ONES = np.ones((4, 6, 3), np.float32)
REC709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda c: c.push("job", ONES[0, 0]), parity.InvalidError, r"not \(3,\)"),
        (lambda c: c.push("job", ONES[None]), parity.InvalidError, r"not \(1, 4, 6, 3\)"),
        (lambda c: c.push("job", ONES[:0]), parity.InvalidError, "shape"),
        (lambda c: c.push("job", ONES.astype(np.uint8)), parity.InvalidError, "linear floats, not uint8"),
        (lambda c: c.push("job", ONES, spp=0), parity.InvalidError, "samples per pixel"),
        (lambda c: c.push("job", ONES, spp=2**64 + 1), parity.InvalidError, "spp must be"),
        (lambda c: c.push("job", ONES, spp=1.5), TypeError, "integer"),
        (lambda c: c.push("job", ONES, pair_index=-2), parity.InvalidError, "pair_index"),
        (lambda c: c.push("job", ONES, pair_index=0), parity.ExistsError, "job"),
        (lambda c: c.push("job", ONES, pair_index=2**20), parity.LimitError, "pair index"),
        (lambda c: c.push("job\0other", ONES), parity.InvalidError, "NUL"),
        (lambda c: c.push("../job", ONES), parity.InvalidError, "name"),
        (lambda c: c.push("job", ONES[:2]), parity.MismatchError, "6x2"),
        (lambda c: c.push("job", ONES, chromaticities=[0.5] * 8), parity.MismatchError, "chromaticities"),
        (lambda c: c.push("job", ONES, chromaticities=[0.5]), parity.InvalidError, "8 numbers"),
        (lambda c: c.push("job", ONES * np.nan), parity.NonFiniteError, r"\(0, 0\)"),
        (lambda c: c.push("job", ONES.astype(float) * 1e300), parity.NonFiniteError, r"\(0, 0\)"),
        (lambda c: c.push_sums("job", ONES, ONES, 2), parity.MismatchError, "sums"),
        (lambda c: c.push_sums("new", ONES, ONES[:2], 2), parity.MismatchError, "squares"),
        (lambda c: (c.seal("job"), c.push("job", ONES), c.sync()), parity.SealedError, "job"),
    ],
)
def test_a_bad_push_names_its_cause_and_leaves_the_job(client, misuse, error, words):
    client.push("job", 2 * ONES, pair_index=0, chromaticities=REC709)
    with pytest.raises(error, match=words):
        misuse(client)
        client.sync()
    assert [(status.batches, status.mean) for status in client.jobs()] == [(1, (2, 2, 2))]


def test_warmup_is_dropped_and_a_named_source_counts_once(daemon):
    for _ in range(2):
        with parity.connect(daemon.socket, source="run", warmup=2, synchronous=True) as connected:
            for value in range(5):
                connected.push("job", value * ONES)
            counters, status = connected.counters(), connected.status("job")
    assert (status.batches, status.mean, counters.warmup, counters.duplicates) == (3, (3, 3, 3), 2, 3)


def test_a_restart_keeps_what_was_flushed_and_reports_the_rest(daemon, client):
    client.push("job", ONES)
    client.flush()
    client.push("job", ONES)
    client.sync()
    daemon.kill()
    with pytest.raises(ConnectionError):
        client.status("job")
    daemon.start()
    with pytest.raises(parity.LostError):
        client.status("job")
    assert client.status("job").batches == client.counters().lost_pushes == 1


def test_connect_follows_the_socket_rule(daemon, monkeypatch):
    with pytest.raises(parity.ConnectError, match="/nonexistent/parity.sock"):
        parity.connect()
    monkeypatch.setenv("PARITY_SOCKET", str(daemon.socket))
    with parity.connect() as connected:
        assert connected.jobs() == []
