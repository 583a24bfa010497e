"""Layers, by every way of pushing. test_layer_messages.py has them on the wire."""

import ctypes
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.daemons import frozen
from support.product import wait_until
from support.wire import Client, push_layers

pytestmark = needs_library

abi = parity._abi


def random_layers(rng, widths, size=(6, 9)):
    return {name: rng.gamma(2, size=(*size, width)).astype("f4") for name, width in widths.items()}


def pictures(client, job):
    return {layer.name: np.array(client.picture(job, layer.name)).tobytes() for layer in client.layers(job)}


def interleaved(frame):
    """As slices of one buffer, whose spare channel and spare columns are NaN."""
    whole = np.concatenate([*frame.values(), np.full_like(next(iter(frame.values()))[..., :1], np.nan)], 2)
    whole = np.pad(whole, ((0, 0), (0, 2), (0, 0)), constant_values=np.nan)[:, :-2]
    ends = np.cumsum([layer.shape[2] for layer in frame.values()])
    return dict(zip(frame, np.split(whole, ends, 2), strict=False))


def each(change):
    return lambda frame: {name: change(layer) for name, layer in frame.items()}


LAYOUTS = [
    lambda frame: frame,
    interleaved,
    each(lambda layer: layer[::-1].copy()[::-1]),
    each(lambda layer: np.repeat(layer, 2, 1)[:, ::2]),
    each(lambda layer: layer.transpose(2, 0, 1).copy().transpose(1, 2, 0)),
    each(lambda layer: layer.astype(layer.dtype.newbyteorder(">"))),
    each(lambda layer: layer[..., 0] if layer.shape[2] == 1 else layer),
]


def disguised(frame, pick):
    return pick.choice(LAYOUTS)({name: frame[name] for name in pick.sample(list(frame), len(frame))})


def put_tiles(tiles, number, frame, pick):
    height, width, _ = next(iter(frame.values())).shape
    across, down = pick.randint(width // 3 + 1, width + 1), pick.randint(height // 3 + 1, height + 1)
    corners = [(x, y) for x in range(0, width, across) for y in range(0, height, down)]
    for x, y in pick.sample(corners, len(corners)):
        tile = {name: layer[y : y + down, x : x + across] for name, layer in frame.items()}
        tiles.put(number, x, y, disguised(tile, pick))


def random_job(seed):
    pick, rng = random.Random(seed), np.random.default_rng(seed)
    widths = {f"layer {i}": pick.choice([1, 1, 2, 3, 3, 4, 5, 7, 31]) for i in range(pick.randint(1, 5))}
    size = pick.randint(1, 40), pick.choice([1, 8, 63, 64, 65, 150])
    return pick, [random_layers(rng, widths, size) for _ in range(3)]


@pytest.mark.parametrize("seed", range(12))
def test_every_transport_and_layout_gives_the_bits_of_the_wire(daemon, client, seed):
    pick, frames = random_job(seed)
    with Client(daemon.socket) as wire:
        for frame in frames:
            push_layers(wire, "wire", frame, samples=2)
    expected = pictures(client, "wire")
    for name in frames[0]:
        assert_allclose(client.picture("wire", name).mean, np.mean([f[name] for f in frames], 0, "f8"))

    height, width, _ = frames[0]["layer 0"].shape
    for way, options in enumerate([{}, {"inline_only": True}, {"synchronous": True}]):
        with parity.connect(daemon.socket, **options) as pusher:
            tiles = pusher.tiles(f"tiles{way}", width, height, 2)
            for number, frame in enumerate(frames):
                pusher.push(f"whole{way}", disguised(frame, pick), 2)
                put_tiles(tiles, number, frame, pick)
        assert pictures(client, f"whole{way}") == expected
        assert pictures(client, f"tiles{way}") == expected


@pytest.mark.parametrize("seed", range(6))
def test_sums_and_their_running_totals_give_the_bits_of_the_wire(daemon, client, seed):
    pick, frames = random_job(100 + seed)
    dtype = pick.choice(["f4", "f8"])
    # Whole numbers, so that totals hold them exactly.
    frames = [each(lambda layer: np.rint(8 * layer).astype(dtype))(frame) for frame in frames]
    squares = [each(np.square)(frame) for frame in frames]
    with Client(daemon.socket) as wire, parity.connect(daemon.socket, inline_only=seed % 2) as pusher:
        for count, parts in enumerate(zip(frames, squares, strict=True), 1):
            push_layers(wire, "wire", *parts, samples=2)
            pusher.push_sums("sums", *(disguised(part, pick) for part in parts), 2)
            totals = [
                {name: sum(f[name] for f in part[:count]) for name in part[0]} for part in (frames, squares)
            ]
            pusher.push_sums(
                "totals", *(disguised(part, pick) for part in totals), 2 * count, cumulative=True
            )
    assert pictures(client, "sums") == pictures(client, "totals") == pictures(client, "wire")


def test_a_frame_too_large_for_the_cache_is_cut_and_checked_alike(client):
    frame = random_layers(np.random.default_rng(0), {"bands": 31, "depth": 1, "uv": 2}, (251, 249))
    client.push("job", interleaved(frame))
    for name, layer in frame.items():
        assert_array_equal(client.picture("job", name).mean, layer)
    for name, place in [("bands", (0, 64, 3)), ("bands", (250, 248, 30)), ("depth", (9, 30, 0))]:
        spoilt = interleaved(frame)
        spoilt[name][place] = np.inf
        client.push("job", frame)
        with pytest.raises(
            parity.NonFiniteError, match=rf"layer {name}, the first at \({place[1]}, {place[0]}\)"
        ):
            client.push("job", spoilt)


def test_a_film_of_layers_equals_its_samples(client):
    widths = {"depth": 1, "RGB": 3, "bands": 5}
    samples = [random_layers(np.random.default_rng(seed), widths, (3, 4)) for seed in range(4)]
    with client.film("job", 4, 3, widths, channel_names={"bands": "abcde"}) as film:
        for number, frame in enumerate(samples):
            for y, x in np.ndindex(3, 4):
                named = {name: frame[name][y, x] for name in reversed(widths)}
                film.add(x, y, named if number % 2 else np.concatenate([named[name] for name in widths]))
        for wrong in ([1, 2, 3], {"RGB": [1, 2, 3]}, {**named, "depth": [1, 2]}):
            with pytest.raises(parity.MismatchError, match="depth"):
                film.add(0, 0, wrong)
        film.push()
    for name in widths:
        stack = np.array([frame[name] for frame in samples], "f8")
        assert_allclose(client.picture("job", name), [stack.mean(0), stack.var(0, ddof=1) / 4])
    assert client.layers("job")[2].channel_names == tuple("abcde")


@pytest.mark.parametrize(
    ("shape", "name", "channels"),
    [
        ((), "Y", 1),
        ((1,), "Y", 1),
        ((2,), "values", 2),
        ((3,), "RGB", 3),
        ((4,), "RGB", 3),
        ((31,), "values", 31),
    ],
)
def test_a_lone_array_is_one_layer_and_only_a_fourth_channel_is_ignored(client, shape, name, channels):
    frame = np.random.default_rng(0).random((5, 7, *shape), "f4")
    client.push("lone", frame)
    client.push("named", {"named": frame})
    assert [(layer.name, layer.channels) for layer in client.layers("lone")] == [(name, channels)]
    assert_array_equal(client.picture("lone").mean, np.atleast_3d(frame)[..., :channels])
    assert_array_equal(client.picture("named").mean, np.atleast_3d(frame))


def test_the_list_of_layers_has_their_names_means_and_noise_with_the_main_one_first(client):
    rng = np.random.default_rng(1)
    frames = [random_layers(rng, {"Z": 1, "N <é>": 3, "Combined": 3, "S0": 5}) for _ in range(3)]
    for frame in frames:
        client.push("job", frame, channel_names={"N <é>": "XYZ"})
    status, layers = client.status("job"), client.layers("job")
    assert (status.layers, status.channels, client.jobs()[0].layer) == (4, 12, "Combined")
    assert [layer.name for layer in layers] == ["Combined", "Z", "N <é>", "S0"]
    assert [layer.channel_names for layer in layers[1:3]] == [("",), ("X", "Y", "Z")]
    assert (*layers[0].mean, layers[0].noise) == pytest.approx((*status.mean, status.noise))
    for layer in layers:
        stack = np.array([frame[layer.name] for frame in frames], "f8")
        assert_allclose(layer.mean, stack.mean((0, 1, 2)))
        assert_allclose(layer.noise, np.sqrt(stack.var(0, ddof=1).mean() / 3) / stack.mean())
    with pytest.raises(parity.MismatchError, match="no layer 'Q'; it has Combined, Z"):
        client.picture("job", "Q")


A, B = np.ones((4, 6, 3), "f4"), np.ones((4, 6), "f4")


@pytest.mark.parametrize(
    ("frame", "keys", "error", "words"),
    [
        ({"a": A}, {}, parity.MismatchError, "the job has b, which this push lacks"),
        ({"a": A, "b": B, "c": B}, {}, parity.MismatchError, "this push has c"),
        ({"a": A, "c": B}, {}, parity.MismatchError, "only the job has b, and only this push has c"),
        ({"a": B, "b": A}, {}, parity.MismatchError, "widths of layer 'a'"),
        (A, {}, parity.MismatchError, "RGB"),
        ({"a": A, "b": B[:2]}, {}, parity.MismatchError, "sizes differ.*'b'"),
        ({"a": A, "b": np.ones((4, 6, 254))}, {}, parity.LimitError, "too many channels.*'b'.*257"),
        ({f"{i}": B for i in range(300)}, {}, parity.LimitError, "too many channels"),
        ({"a": A, "b" * 64: B}, {}, parity.LimitError, "63 bytes"),
        ({"a": A, "": B}, {}, parity.InvalidError, "needs a name"),
        ({"a": A, "b\x1b": B}, {}, parity.InvalidError, "control character"),
        ({"a": A, "b\0": B}, {}, parity.InvalidError, "NUL"),
        ({"a": A, 7: B}, {}, parity.InvalidError, "text, not 7"),
        ({}, {}, parity.InvalidError, "no layers"),
        ({"a": A, "b": B.astype(int)}, {}, parity.InvalidError, "layer 'b' holds linear floats"),
        ({"a": A, "b": B[0]}, {}, parity.InvalidError, r"layer 'b' has the shape.*not \(6,\)"),
        ({"a": A, "b": B}, {"channel_names": {"a": "XY"}}, parity.InvalidError, "'a' has 3 channels, but 2"),
        ({"a": A, "b": B}, {"channel_names": {"c": "X"}}, parity.InvalidError, "'c'"),
    ],
)
def test_a_wrong_push_is_refused_by_its_own_call_and_changes_nothing(client, frame, keys, error, words):
    for _ in range(3):
        client.push("job", {"a": 2 * A, "b": B})
    with pytest.raises(error, match=words):
        client.push("job", frame, **keys)
    client.push("job", {"b": B, "a": 2 * A})
    assert [(status.batches, status.mean) for status in client.jobs()] == [(4, (2, 2, 2))]


def test_other_bands_tiles_and_squares_are_refused_by_name(client):
    bands = {"S": np.ones((4, 6, 5))}
    for _ in range(2):
        client.push("job", bands, channel_names={"S": "abcde"})
    with pytest.raises(parity.MismatchError, match="'e'.*'f'"):
        client.push("job", bands, channel_names={"S": "abcdf"})
    with client.tiles("tiles", 6, 8) as tiles:
        tiles.put(0, 0, 0, {"a": A, "b": B})
        with pytest.raises(parity.MismatchError, match="the first tile has b"):
            tiles.put(0, 0, 4, {"a": A})
        tiles.put(0, 0, 4, {"b": B, "a": A})
    with pytest.raises(parity.MismatchError, match="squares"):
        client.push_sums("sums", {"a": A}, {"b": A}, 2)
    assert [(status.job, status.batches) for status in client.jobs()] == [("job", 2), ("tiles", 1)]


def test_the_most_layers_with_the_longest_names_fit_beside_a_question_of_them_all(client):
    names = [f"{i:063}" for i in range(256)]
    channel_names = {name: [name[-31:]] for name in names}
    rng = np.random.default_rng(2)
    client.attach("job", expected=0.5, layers=names)
    for _ in range(8):
        frame = {name: rng.normal(1, 0.01, (8, 8)) for name in names}
        client.push("job", frame, channel_names=channel_names)
    client.sync()
    assert client.decision("job") == "fail"
    assert {layer.name: list(layer.channel_names) for layer in client.layers("job")} == channel_names
    assert len(client.furnace("job", 0.5, layers=names).layers) == 256


def test_a_rerun_in_another_order_counts_once_after_its_warm_up(daemon):
    frames = [random_layers(np.random.default_rng(seed), {"a": 3, "b": 3}) for seed in range(4)]
    for order in (1, -1):
        with parity.connect(daemon.socket, source="run", warmup=1) as client:
            for frame in frames:
                client.push("job", dict(list(frame.items())[::order]))
            assert_allclose(client.picture("job", "b").mean, np.mean([f["b"] for f in frames[1:]], 0, "f8"))
            assert client.status("job").batches == 3
    with parity.connect(daemon.socket, source="run") as client, pytest.raises(parity.ExistsError):
        client.push("job", {"a": frames[1]["b"], "b": frames[1]["a"]})


def test_a_retry_is_the_same_layers_in_any_order_and_not_swapped_ones(daemon):
    with parity.connect(daemon.socket, timeout=1, synchronous=True) as client:
        client.push("job", {"a": A, "b": A})
        with frozen(daemon), pytest.raises(parity.TimedOutError):
            client.push("job", {"a": 2 * A, "b": 3 * A})
        wait_until(lambda: daemon.json("status", "job")["batches"] == 2)
        client.push("job", {"b": 2 * A, "a": 3 * A})
        assert client.status("job").batches == 3
        client.push("job", {"b": 3 * A, "a": 2 * A})
        assert client.status("job").batches == 3


class LaterLayer(ctypes.Structure):
    _fields_ = [("layer", abi.parity_layer), ("later", ctypes.c_uint64)]


def push_from_c(client, layers, bottom_up=False):
    """Of 6x4 pixels, with the structs of a later release."""
    batch = abi.parity_batch(ctypes.sizeof(abi.parity_batch), b"job", (6, 4, 0, bottom_up), 1, -1)
    array = (LaterLayer * len(layers))(
        *((abi.parity_layer(ctypes.sizeof(LaterLayer), **keys),) for keys in layers)
    )
    parity._library.library().parity_push_layers(client._handle, batch, array[0].layer, len(array))


def test_c_layers_have_default_strides_and_may_be_bottom_up_or_in_planes(client):
    frame = random_layers(np.random.default_rng(3), {"a": 5, "b": 1}, (4, 6))
    flipped = each(lambda layer: layer[::-1].copy())(frame)
    planes = {
        "a": np.concatenate([frame["a"][..., :3].ravel(), frame["a"][..., 3:].ravel()]),
        "b": frame["b"],
    }
    for arrays, in_planes, bottom_up in [(frame, 0, 0), (flipped, 0, 1), (planes, 1, 0)]:
        layers = [
            {
                "name": name.encode(),
                "channels": frame[name].shape[2],
                "in_planes": in_planes,
                "pixels": array.ctypes.data,
            }
            for name, array in arrays.items()
        ]
        push_from_c(client, layers, bottom_up)
    for name, layer in frame.items():
        assert_array_equal(client.picture("job", name), [layer, 0 * layer])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"pixel_stride": 4}, "layer 'b': pixel_stride is 4.* at least 12"),
        ({"pixel_stride": 13}, "multiple of 4"),
        ({"row_stride": 18}, "layer 'b': row_stride is 18.* at least 72"),
        ({"row_stride": -68}, "row_stride is -68"),
        ({"in_planes": 1, "row_stride": 72}, "no strides"),
        ({"pixels": None}, "layer 'b': the pixels are NULL"),
        ({"channels": 0}, "'b' has no channels"),
        ({"name": None}, "needs a name"),
        ({"name": b"a"}, "'a' is given twice"),
    ],
)
def test_a_c_layer_that_cannot_be_read_is_refused(client, keys, words):
    good = {"name": b"a", "channels": 3, "pixels": A.ctypes.data}
    with pytest.raises(parity.InvalidError, match=words):
        push_from_c(client, [good, {**good, "name": b"b", **keys}])
    assert client.jobs() == []


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_channels_first_is_refused_unless_a_dict_names_it(client, channels, dtype):
    frame = np.ones((channels, 48, 64), dtype)
    with pytest.raises(parity.InvalidError, match="channels first"):
        client.push("job", frame)
    with pytest.raises(parity.InvalidError, match="channels first"):
        client.push_sums("job", frame, frame, 1)
    assert client.jobs() == []
    client.push("job", {"bands": frame})
    status = client.status("job")
    assert (status.width, status.height, status.channels) == (48, channels, 64)


def test_a_low_tile_on_the_bottom_edge_is_not_taken_for_channels_first(client):
    with client.tiles("job", 8, 11) as tiles:
        with pytest.raises(parity.InvalidError, match="channels first"):
            tiles.put(0, 0, 0, np.ones((3, 8, 8)))
        tiles.put(0, 0, 8, np.ones((3, 8, 31)))
        tiles.put(0, 0, 0, np.ones((8, 8, 31)))
    assert client.status("job").channels == 31


def test_a_long_list_of_layers_is_cut_short(daemon, client):
    for _ in range(4):
        client.push("job", {f"band{number}": np.ones((8, 8)) for number in range(255)})
    assert "254 more layers pass" in str(client.furnace("job", all_layers=True))
    words = daemon.ctl("furnace", "job", "--all-layers", "--verbose").stdout.split()
    assert "band1," in words and "band200," not in words and words.count("more") == 2
