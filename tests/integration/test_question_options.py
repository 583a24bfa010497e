"""The options of a question, and an expected picture, through each way of asking."""

import urllib.parse

import msgpack
import numpy as np
import pytest
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.dashboard import Dashboard
from support.wire import Client, Refused

pytestmark = needs_library

SHAPE = (16, 24)
ODD = "404,062 nm"
RAMP = np.linspace(0.5, 2, SHAPE[0] * SHAPE[1]).reshape(SHAPE)
BANDS = RAMP[..., None] * np.arange(1, 6)


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("--http", "127.0.0.1:0")


def feed(client, job, seed, truth, batches=12, noise=0.01):
    rng = np.random.default_rng(seed)
    for _ in range(batches):
        client.push(job, {name: rng.normal(mean, noise) for name, mean in truth.items()})
    client.sync()


@pytest.fixture
def jobs(client):
    """`ref` and `test` differ only in ODD, which is 10% brighter. Their layer `slope` has a mean of zero."""
    truth = {"Combined": np.ones((*SHAPE, 3)), ODD: RAMP, "bands": BANDS, "slope": np.zeros((*SHAPE, 2))}
    feed(client, "ref", 1, truth)
    feed(client, "test", 2, {**truth, ODD: 1.1 * RAMP})
    return client


@pytest.mark.parametrize(
    ("options", "verdict", "judged"),
    [
        ({"layers": ODD}, "fail", {ODD}),
        ({"layers": ["Combined", "bands"]}, "pass", {"Combined", "bands"}),
        ({"layers": ["bands"], "all_layers": True}, "fail", {"Combined", ODD, "bands", "slope"}),
        ({"layers": ["slope"]}, "undecided", {"slope"}),
        ({"layers": ["slope"], "abs_tolerance": 0.01}, "pass", {"slope"}),
        ({"layers": ["bands"], "alpha": 0.001, "finest": 16}, "pass", {"bands"}),
    ],
)
def test_python_flags_and_the_route_ask_the_same_question(daemon, jobs, options, verdict, judged):
    result = jobs.compare("ref", "test", method="sequential", **options)
    assert (result.verdict, {layer.name for layer in result.layers}) == (verdict, judged)
    pairs = [("method", "sequential")]
    for name, values in options.items():
        pairs += [
            ("layer" if name == "layers" else name.replace("_", "-"), value) for value in np.ravel(values)
        ]
    by_flags = daemon.json("compare", "ref", "test", *(f"--{k}={v}" for k, v in pairs), expect=None)
    head, _ = Dashboard(daemon).snapshot(f"/api/v1/verdict?ref=ref&test=test&{urllib.parse.urlencode(pairs)}")
    assert by_flags["summary"] == head["result"]["summary"] == result.summary
    assert by_flags["layers"] == head["result"]["layers"]


def test_the_routes_floats_are_those_of_the_layer_that_it_names(daemon, jobs):
    dashboard = Dashboard(daemon)
    head, floats = dashboard.snapshot("/api/v1/verdict?ref=ref&test=test")
    assert (head["result"]["layer"], head["past"]) == (ODD, [])
    np.testing.assert_allclose(floats[len(floats) // 2 :], 0.1, atol=0.01)
    assert dashboard.snapshot("/api/v1/verdict?ref=ref&test=test&layer=Combined")[0]["past"]
    assert (
        "block must be 8" in dashboard.json("/api/v1/verdict?test=test&method=block&block=4", 400)["message"]
    )


@pytest.mark.parametrize("layers", [None, "slope"])
def test_python_prints_the_figures_that_parityctl_does(daemon, jobs, layers):
    flags, options = ([f"--layer={layers}"], {"layers": layers}) if layers else ([], {})
    terminal = " ".join(daemon.ctl("compare", "ref", "test", *flags, expect=None).stdout.split())
    text = str(jobs.compare("ref", "test", **options))
    assert " ".join(text.split()) == terminal
    assert "red" not in text.split() and ("%" in text.splitlines()[1]) == (not layers)


def test_a_key_that_python_does_not_declare_is_an_attribute_all_the_same():
    result = parity._tables._record(parity.Result, {"verdict": "fail", "later": [{"size": None}]})
    assert result.verdict is parity.Verdict.FAIL and np.isnan(result.later[0].size)


def test_the_most_layers_can_be_named_in_each_way(daemon, client):
    truth = {f"{index:03}".ljust(63, '"'): np.ones((8, 8)) for index in range(256)}
    question = {"layers": list(truth), "tolerance": 0.5}
    feed(client, "ref", 1, truth)
    client.attach("test", ref="ref", **question)
    feed(client, "test", 2, truth)
    assert client.decision("test") == "pass"
    assert {layer.name for layer in client.compare("ref", "test", **question).layers} == set(truth)
    flags = [f"--layer={name}" for name in truth]
    assert len(daemon.json("compare", "ref", "test", *flags, expect=None)["layers"]) == 256
    assert len(Dashboard(daemon).snapshot("/api/v1/verdict?ref=ref&test=test")[0]["result"]["layers"]) == 256
    with Client(daemon.socket) as released:
        reply = released.ask("test", ref="ref")
        assert (
            reply["verdict"] == client.compare("ref", "test").verdict
            and len(msgpack.packb(dict(reply))) < 65536
        )
    assert "256" in daemon.ctl("compare", "ref", "test", *flags, "--layer=more", expect=2).stderr
    with pytest.raises(parity.LimitError, match="256"):
        client.compare("ref", "test", layers=[*truth, "more"])


@pytest.mark.parametrize(("layer", "verdict"), [("Combined", "pass"), (ODD, "fail")])
def test_an_attached_question_keeps_its_layers(jobs, layer, verdict):
    jobs.attach("live", ref="ref", layers="bands")
    jobs.attach("live", ref="ref", layers=[layer])
    feed(jobs, "live", 3, {"Combined": np.ones((*SHAPE, 3)), ODD: 2 * RAMP})
    assert jobs.decision("live") == verdict


def test_an_absolute_tolerance_is_unused_by_the_block_method(jobs):
    result = jobs.compare("ref", "test", abs_tolerance=0.1)
    assert "abs-tolerance" in result.warnings[result.warning_codes.index("unused_option")]


@pytest.mark.parametrize("method", ["block", "sequential"])
@pytest.mark.parametrize(
    ("layer", "truth"), [(ODD, RAMP), ("bands", BANDS), ("Combined", np.ones((*SHAPE, 3)))]
)
def test_a_furnace_takes_an_exact_picture(jobs, method, layer, truth):
    options = {"method": method, "layers": layer, "tolerance": 0.01}
    assert jobs.furnace("ref", truth, **options)
    wrong = np.atleast_3d(truth).copy()
    wrong[8:, 16:, -1] *= 1.05
    result = jobs.furnace("ref", wrong, **options)
    assert result.verdict == "fail" and result.furnace and result.layers[0].channel == wrong.shape[2] - 1
    assert (result.regions[0].x, result.regions[0].y) == (16, 8)
    mask = np.ones(SHAPE)
    mask[8:, 16:] = 0
    assert jobs.furnace("ref", wrong, mask=mask, **options)


def test_an_array_is_grey_for_a_plain_job_and_a_colour_unless_it_has_the_jobs_shape(client):
    feed(client, "grey", 1, {"RGB": np.dstack([RAMP] * 3)})
    assert client.furnace("grey", RAMP) and not client.furnace("grey", RAMP[::-1])
    assert client.furnace("grey", [[1, 2, 3]]).image.ref == (1, 2, 3)
    feed(client, "bins", 2, {"pdf": np.array([[1.0, 2, 3]])})
    assert client.furnace("bins", [[1, 2, 3]]) and not client.furnace("bins", [[1, 2, 4]])


def with_nan(picture):
    return np.where(picture == picture[3, 5], np.nan, picture)


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (
            lambda c: c.furnace("ref", with_nan(RAMP), layers=ODD),
            parity.NonFiniteError,
            r"expected.*\(5, 3\)",
        ),
        (lambda c: c.furnace("ref", RAMP.T, layers=ODD), parity.MismatchError, "24x16.*16x24"),
        (lambda c: c.furnace("ref", BANDS), parity.MismatchError, "5 channels.*Combined.*3"),
        (lambda c: c.furnace("ref", RAMP, layers="bands"), parity.MismatchError, "1 channel.*bands.*5"),
        (lambda c: c.furnace("ref", RAMP, layers="absent"), parity.MismatchError, "absent.*Combined"),
        (lambda c: c.furnace("ref", RAMP, layers=[ODD, "bands"]), parity.InvalidError, "one layer"),
        (lambda c: c.furnace("ref", np.ones((*SHAPE, 257))), parity.LimitError, "257 channels"),
        (lambda c: c.furnace("ref", np.ones((2, 2, 2, 2))), parity.InvalidError, "shape"),
        (lambda c: c.attach("ref", expected=RAMP), parity.InvalidError, "expected"),
        (lambda c: c.compare("ref", "test", layers=[]), parity.InvalidError, "layers"),
        (lambda c: c.compare("ref", "test", layers="x" * 300), parity.InvalidError, "long"),
        (lambda c: c.compare("ref", "test", abs_tolerance=-1), parity.InvalidError, "abs-tolerance"),
    ],
)
def test_a_bad_question_names_its_cause(jobs, misuse, error, words):
    with pytest.raises(error, match=words):
        misuse(jobs)
    assert jobs.compare("ref", "test", layers="bands")


PICTURE = {"expected_width": 24, "expected_height": 16, "expected_channels": 3}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"layers": "Combined"}, "'layers' must be an array"),
        ({"layers": ["Combined", 7]}, "'layers' must be a string"),
        ({"layers": ["Combined"] * 257}, "257 items"),
        (PICTURE, "takes 9216"),
        (PICTURE | {"expected_channels": 0}, "0 channels"),
        (PICTURE | {"expected_width": 2**32 - 1}, "expected picture"),
        (PICTURE | {"ref": "test"}, "no reference"),
    ],
)
def test_the_daemon_refuses_a_malformed_question_and_goes_on(daemon, jobs, keys, words):
    with Client(daemon.socket) as raw:
        with pytest.raises(Refused, match=words):
            raw.ask("ref", **keys)
        assert raw.ask("ref", np.ones((*SHAPE, 3)).tobytes(), **PICTURE)["verdict"] == "pass"
        assert "no picture" in raw.push("plain", np.ones((*SHAPE, 3)), question=PICTURE)["answer"]["message"]


def test_an_expected_picture_counts_against_the_memory_limit(start_daemon):
    truth = np.ones((512, 512, 3))
    with parity.connect(start_daemon("--memory-limit", "40M").socket) as client:
        feed(client, "job", 1, {"RGB": truth}, batches=2)
        client.furnace("job")
        with pytest.raises(parity.OutOfMemoryError):
            client.furnace("job", truth)
