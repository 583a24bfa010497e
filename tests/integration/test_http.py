"""parityd --http, without a browser: who may ask, what the routes say, and that ingest goes on."""

import contextlib
import re
import select
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.dashboard import Dashboard
from support.pictures import noisy_frames, write_batches
from support.product import PARITYD, ROOT, run, wait_until

ANY_PORT = ("--http", "127.0.0.1:0")
PRIVATE_ROUTES = [
    f"/api/v1/{route}"
    for route in ("jobs", "options", "job?name=ref", "verdict?ref=ref&test=test", "difference?test=test")
]
REF, TEST = noisy_frames(1, 12), noisy_frames(2, 8, truth=1.1)


@pytest.fixture
def push(tmp_path):
    def push_frames(daemon, job, frames):
        daemon.ctl("push", job, write_batches(tmp_path / f"{job}-{len(list(tmp_path.iterdir()))}", frames))

    return push_frames


@pytest.fixture
def dashboard(start_daemon, push):
    daemon = start_daemon(*ANY_PORT)
    push(daemon, "ref", REF)
    push(daemon, "test", TEST)
    return Dashboard(daemon)


def test_it_is_off_by_default(daemon):
    assert "--http 127.0.0.1:PORT" in daemon.ctl("dashboard", expect=2).stderr


def parse_http(address, expect):
    """--version stops parityd after its options are read, so nothing is ever bound."""
    return run(PARITYD, "--http", address, "--version", expect=expect).stderr


@pytest.mark.parametrize("host", ["0.0.0.0", "192.0.2.1", "[::]", "example.invalid", "", "127.0.0.1.invalid"])
def test_other_addresses_are_refused(host):
    assert "not on loopback" in parse_http(f"{host}:7878", 2)


@pytest.mark.parametrize("address", ["7878", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1"])
def test_an_address_needs_a_port(address):
    assert "such as 127.0.0.1:" in parse_http(address, 2)


@pytest.mark.parametrize("address", ["127.0.0.1:7878", "127.0.0.2:0", "localhost:65535", "[::1]:80"])
def test_loopback_is_taken(address):
    assert parse_http(address, 0) == ""


def test_a_taken_port_is_named_and_a_restart_has_a_new_token(dashboard, tmp_path):
    address = "{}:{}".format(*dashboard.address)
    second = run(
        PARITYD, "--socket", f"{dashboard.daemon.socket}2", "--no-state", "--http", address, expect=2
    )
    assert f"{address}: Address already in use" in second.stderr
    dashboard.daemon.stop()
    assert dashboard.token not in dashboard.daemon.log.read_text()
    restarted = Dashboard(dashboard.daemon.start())
    assert restarted.request("/api/v1/jobs", Authorization=f"Bearer {dashboard.token}").status == 401
    assert restarted.snapshot("/api/v1/job?name=ref")[0]["status"]["batches"] == len(REF)


def test_the_url_can_open_on_jobs(dashboard):
    assert re.fullmatch(r"http://127\.0\.0\.1:[1-9]\d*/#token=[0-9a-f]{32}", dashboard.url)
    assert dashboard.daemon.ctl("dashboard", "a").stdout == f"{dashboard.url}&job=a\n"
    assert dashboard.daemon.ctl("dashboard", "a", "b").stdout == f"{dashboard.url}&ref=a&test=b\n"
    assert "not a job name" in dashboard.daemon.ctl("dashboard", "a&b", expect=2).stderr


@pytest.mark.parametrize("path", PRIVATE_ROUTES)
def test_jobs_need_the_whole_token(dashboard, path):
    token = dashboard.token
    for wrong in (
        None,
        "",
        "Bearer ",
        token,
        *(f"Bearer {t}" for t in (token[:-1], token + "0", token[:-1] + "x")),
    ):
        assert dashboard.json(path, 401, Authorization=wrong)["error"] == "token"
    assert dashboard.request(path).status == 200


@pytest.mark.parametrize("path", ["/", "/metrics", *PRIVATE_ROUTES])
def test_the_host_must_be_loopback(dashboard, path):
    for host in (
        "example.invalid",
        "localhost.invalid:80",
        "127.0.0.1.invalid",
        "localhost:80@x.invalid",
        "",
    ):
        assert dashboard.json(path, 403, Host=host)["error"] == "host"
    for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]", "[::1]:9000"):
        assert dashboard.request(path, Host=host).status == 200


def test_a_request_without_a_host_is_refused(dashboard):
    with socket.create_connection(dashboard.address) as client, client.makefile("rb") as reply:
        client.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        assert b" 403 " in reply.readline()


def test_it_is_read_only(dashboard):
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert dashboard.json("/api/v1/job?name=ref", 405, method=method)["error"] == "method"
    head = dashboard.request("/api/v1/job?name=ref", "HEAD")
    assert (head.status, head.body) == (200, b"")


def test_every_file_of_the_page_is_served_under_a_strict_policy(dashboard):
    files = [file for file in (ROOT / "daemon/http/page").rglob("*") if file.is_file()]
    assert any("LICENSE" in file.name for file in files)
    for file in files:
        response = dashboard.request(
            "/" if file.suffix == ".html" else f"/assets/{file.name}", Authorization=None
        )
        assert response.body == file.read_bytes()
        policy = response.getheader("Content-Security-Policy")
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
    assert dashboard.json("/assets/../../etc/passwd", 404)["error"] == "route"


def test_the_list_is_filtered_and_bounded(dashboard, tmp_path):
    listed = dashboard.json("/api/v1/jobs?match=ES")
    assert (listed["total"], listed["matched"]) == (2, 1)
    assert {**listed["jobs"][0], "idle_seconds": 0} == {
        **dashboard.daemon.json("status", "test"),
        "idle_seconds": 0,
    }
    frame = write_batches(tmp_path / "one", REF[:1])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: dashboard.daemon.ctl("push", f"job{number}", frame), range(199)))
    listed = dashboard.json("/api/v1/jobs")
    assert (listed["total"], listed["matched"], len(listed["jobs"])) == (201, 201, 200)


@pytest.mark.parametrize(("shape", "step"), [((13, 21, 3), 1), ((10, 1921, 3), 3)])
def test_a_picture_is_the_mean_and_its_standard_error(dashboard, push, shape, step):
    frames = noisy_frames(3, 5, shape=shape)
    push(dashboard.daemon, "job", frames)
    head, floats = dashboard.snapshot("/api/v1/job?name=job")
    shown = np.array(frames, float)[:, ::step, ::step]
    pixels = floats.reshape(head["rows"], head["columns"], 4)
    assert head["step"] == step
    np.testing.assert_allclose(pixels[..., :3], shown.mean(0), rtol=1e-6)
    np.testing.assert_allclose(pixels[..., 3], np.sqrt(shown.var(0, ddof=1).mean(-1) / 5), rtol=1e-6)
    assert [then["samples"] for then in head["history"]] == [1, 2, 3, 4, 5]
    assert head["history"][-1]["noise"] == head["status"]["noise"]


@pytest.mark.parametrize(
    ("query", "command"),
    [
        ("ref=ref&test=test", "compare ref test --method sequential"),
        ("ref=ref&test=test&method=block", "compare ref test"),
        ("ref=ref&test=ref&tolerance=5%25", "compare ref ref --method sequential --tolerance 5%"),
        ("test=test&expected=1.1,1,1.1", "furnace test --method sequential --expected 1.1,1,1.1"),
    ],
)
def test_a_verdict_is_that_of_parityctl(dashboard, query, command):
    head, _ = dashboard.snapshot(f"/api/v1/verdict?{query}")
    assert head["result"] == dashboard.daemon.json(*command.split(), expect=None)


def test_a_verdict_has_its_blocks_and_its_past(dashboard):
    head, floats = dashboard.snapshot("/api/v1/verdict?ref=ref&test=test&method=block")
    z, difference = floats.reshape(2, head["rows"], head["columns"], 3)
    ref, test = (np.array(side, float).reshape(-1, 4, 8, 6, 8, 3).mean((0, 2, 4)) for side in (REF, TEST))
    np.testing.assert_allclose(difference, test / ref - 1, rtol=1e-5)
    assert z.min() > 0 and z.max() == pytest.approx(head["result"]["worst"]["z"])
    past = head["past"]
    assert past[0]["difference"] == pytest.approx(TEST[0].mean((0, 1), float) / ref.mean((0, 1)) - 1)
    assert past[2]["bound"] == [None] * 3
    # The present is the sequential method's own bound, which at most widens it for skew.
    now = dashboard.snapshot("/api/v1/verdict?ref=ref&test=test")[0]["result"]["difference"]
    assert past[-1]["bound"] == pytest.approx((np.array(now["upper"]) - now["lower"]) / 2, rel=0.2)


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("job", 400, "name is missing"),
        ("job?name=%3Cb%3E%ff", 400, "not a job name"),
        ("job?name=" + "a" * 129, 400, "job name"),
        ("job?name=absent", 404, "unknown job 'absent'"),
        ("verdict?ref=absent&test=test", 404, "unknown job 'absent'"),
        ("verdict?ref=ref", 400, "name is missing"),
        ("verdict?test=test&expected=nan", 400, "expected: "),
        ("verdict?test=test&paired=1", 400, "two renderers"),
        ("verdict?test=test&tolerance", 400, "tolerance: "),
        ("verdict?rfe=ref&test=test", 400, "takes only ref, test"),
        ("verdict?ref=small&test=test", 409, "8x8"),
        ("verdict?test=small&method=block", 409, "small"),
    ],
)
def test_a_bad_question_names_its_cause(dashboard, push, path, status, words):
    push(dashboard.daemon, "small", noisy_frames(1, 1, shape=(8, 8, 3)))
    assert words in dashboard.json(f"/api/v1/{path}", status)["message"]


def test_an_unchanged_job_is_not_read_again(dashboard, push):
    path = "/api/v1/verdict?ref=ref&test=test"
    for job in ("ref", "test"):
        tag = dashboard.request(path).getheader("ETag")
        assert dashboard.request(path, If_None_Match=tag).status == 304
        push(dashboard.daemon, job, noisy_frames(9, 1))
        assert dashboard.request(path, If_None_Match=tag).status == 200


def metrics_of(dashboard):
    lines = dashboard.request("/metrics", Authorization=None).body.decode().splitlines()
    return {name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")}


def test_metrics_agree_with_status(dashboard):
    metrics = metrics_of(dashboard)
    assert metrics["parity_jobs"] == 2
    assert metrics['parity_job_pushes_total{name="test"}'] == len(TEST)
    assert metrics['parity_job_noise_ratio{name="ref"}'] == dashboard.daemon.json("status", "ref")["noise"]
    dashboard.daemon.ctl("drop", "ref")
    wait_until(lambda: not any('"ref"' in name for name in metrics_of(dashboard)))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool, from Debian's prometheus")
def test_promtool_finds_nothing_wrong(start_daemon, push):
    for jobs in ({}, {"a.b-c_d": REF, "one-push": REF[:1]}):
        daemon = start_daemon(*ANY_PORT)
        for name, frames in jobs.items():
            push(daemon, name, frames)
        text = Dashboard(daemon).request("/metrics").body.decode()
        checked = run("promtool", "check", "metrics", input=text)
        assert checked.stdout + checked.stderr == "" and f"parity_jobs {len(jobs)}\n" in text


@contextlib.contextmanager
def stalled_clients(dashboard, count):
    """Each asks for a picture far larger than a socket's buffers, and reads none of it."""
    request = (
        f"GET /api/v1/job?name=big HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {dashboard.token}\r\n"
    )
    with contextlib.ExitStack() as stack:
        clients = [
            stack.enter_context(socket.create_connection(dashboard.address, 60)) for _ in range(count + 1)
        ]
        clients.pop().sendall(request.encode())  # and one never finishes asking
        for client in clients:
            client.sendall(request.encode() + b"\r\n")
        # Requests that arrive together are taken in any order, and the first reply holds back the rest.
        answered = select.select(clients, [], [], 60)[0]
        assert answered and answered[0].recv(12) == b"HTTP/1.1 200"
        yield


BIG = (960, 960, 3)  # 50 MB as a job, and 15 MB as a reply


def test_stalled_browsers_hold_up_neither_ingest_nor_shutdown(start_daemon, push):
    """Their replies would fill the memory limit three times over, and they are not timed out."""
    daemon = start_daemon(*ANY_PORT, "--no-state", "--stall-timeout", "600", "--memory-limit", "192M")
    push(daemon, "big", noisy_frames(1, 1, shape=BIG))
    dashboard = Dashboard(daemon)
    with stalled_clients(dashboard, 40):
        push(daemon, "big", noisy_frames(2, 4, shape=BIG))
        assert daemon.json("furnace", "big", "--z", "9")["batches"]["test"] == 5
        assert dashboard.json("/api/v1/jobs")["jobs"][0]["batches"] == 5
        daemon.stop()


def test_stalled_browsers_are_dropped_and_others_get_their_turn(start_daemon, push):
    daemon = start_daemon(*ANY_PORT, "--no-state", "--stall-timeout", "1", "--memory-limit", "192M")
    push(daemon, "big", noisy_frames(1, 1, shape=BIG))
    dashboard = Dashboard(daemon)
    with stalled_clients(dashboard, 2), contextlib.ExitStack() as stack:
        for _ in range(80):  # past the limit on connections
            stack.enter_context(socket.create_connection(dashboard.address))
        assert dashboard.snapshot("/api/v1/job?name=big")[1].size == 960 * 960 * 4
