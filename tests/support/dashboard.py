"""A client of a test daemon's dashboard, by HTTP."""

import contextlib
import http.client
import json
import urllib.parse

import numpy as np

from support import state_file


class Dashboard:
    def __init__(self, daemon):
        self.daemon = daemon
        self.url = daemon.json("dashboard")["url"]
        parts = urllib.parse.urlsplit(self.url)
        self.address = (parts.hostname, parts.port)
        self.token = parts.fragment.removeprefix("token=")

    def request(self, path, method="GET", body=None, **headers):
        """Sends the token, unless Authorization is given. A header of None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        with contextlib.closing(http.client.HTTPConnection(*self.address, timeout=60)) as connection:
            connection.request(
                method, path, body, {k.replace("_", "-"): v for k, v in headers.items() if v is not None}
            )
            response = connection.getresponse()
            response.body = response.read()
        return response

    def json(self, path, status=200, **options):
        response = self.request(path, **options)
        assert response.status == status, response.body[:200]
        return json.loads(response.body)

    def snapshot(self, path):
        """Its JSON, and its floats."""
        response = self.request(path)
        assert response.status == 200, response.body
        head, _, floats = response.body.partition(b"\n")
        assert (len(head) + 1) % 4 == 0
        return json.loads(head), np.frombuffer(floats, "<f4")


def load_as_if_pushed_ago(daemon, job, seconds, folder):
    """Moves a job's pushes into the past: all by as much, or each by its own of `seconds`."""
    path = folder / f"{job}.parity"
    daemon.ctl("save", job, path)
    data = path.read_bytes()
    for name, _, content in state_file.sections_of(data):
        if name in ("milestones", "arrivals"):
            records = np.frombuffer(content, state_file.LISTS[name]).copy()
            records["time"] -= seconds
            data = state_file.with_section(data, name, records.tobytes())
    path.write_bytes(data)
    daemon.ctl("load", job, path, "--replace")


def watch_finds_stalled(daemon, job):
    lines = daemon.ctl("--json", "watch", job, "--timeout", 0.01, expect=3).stdout.splitlines()
    return json.loads(lines[-1])["stalled"]
