"""Layers on the wire, from a client written from proto/PROTOCOL.md."""

import numpy as np
import pytest
from support.wire import Client, push_layers, refusal

FRAME = {"depth": np.full((4, 6, 1), 7.0), "bands": np.arange(120.0).reshape(4, 6, 5)}
DEPTH, BANDS = {"name": "depth", "channels": 1}, {"name": "bands", "channels": 5}


def test_layers_and_their_pictures_come_back(client):
    push_layers(client, "job", FRAME, channel_names=["Z", *"abcde"])
    assert client.request("layers", job="job") == {
        "ok": True,
        "layers": [{**DEPTH, "noise": None}, {**BANDS, "noise": None}],
        "channel_names": ["Z", *"abcde"],
        "mean": [7, *FRAME["bands"].mean((0, 1))],
    }
    payload = client.request("picture", job="job", layer="bands", channels=5).payload
    np.testing.assert_array_equal(np.frombuffer(payload, "<f8").reshape(2, 4, 6, 5)[0], FRAME["bands"])
    np.testing.assert_array_equal(client.picture("job")[0], np.full((4, 6, 3), 7))
    for keys, words in [
        ({"layer": "bands"}, "'bands' has a width of 5, not 3"),
        ({"layer": "bands", "channels": 2**32 - 1}, "a width of 5"),
        ({"layer": "uv"}, "no layer 'uv'; it has depth, bands"),
    ]:
        refused = refusal(client.request, "picture", job="job", **keys)
        assert refused.code == "mismatch" and words in refused.message


@pytest.mark.parametrize(
    ("keys", "code", "words"),
    [
        ({"layers": [{"name": f"{i}", "channels": 1} for i in range(257)]}, "limit", "too many channels"),
        ({"layers": [DEPTH, {**BANDS, "channels": 2**32 - 1}]}, "limit", "too many channels"),
        ({"channel_names": [""] * 257}, "limit", "too many channels"),
        ({"channel_names": ["Z"]}, "invalid", "6 channels have 1 names"),
        ({"layers": []}, "invalid", "not 0"),
        ({"layers": "depth"}, "protocol", "'layers'"),
        ({"layers": [DEPTH, {"channels": 5}]}, "invalid", "needs a name"),
        ({"layers": [DEPTH, {"name": "bands"}]}, "invalid", "no channels"),
        ({"layers": [DEPTH, {**BANDS, "name": "b" * 64}]}, "invalid", "too long"),
        ({"layers": [DEPTH, {**BANDS, "name": "depth"}]}, "invalid", "twice"),
        ({"layers": [DEPTH]}, "protocol", "payload"),
        ({"layers": None}, "protocol", "payload"),
        ({"layers": [DEPTH, {**BANDS, "name": "S"}]}, "mismatch", "only this push has S"),
    ],
)
def test_bad_layers_are_refused_and_take_nothing_from_the_push_before(client, keys, code, words):
    push_layers(client, "job", FRAME)
    refused = refusal(push_layers, client, "job", FRAME, **keys)
    assert refused.code == code and words in refused.message
    assert push_layers(client, "job", FRAME)["batches"] == 2


def test_the_memory_for_a_job_is_that_of_all_its_layers(start_daemon):
    with Client(start_daemon("--memory-limit", "2M").socket) as client:
        client.push("plain", np.ones((64, 64, 3)))
        refused = refusal(push_layers, client, "wide", {"bands": np.ones((64, 64, 39))})
        assert refused.code == "memory" and "39 channels" in refused.message
