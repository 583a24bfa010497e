"""A client of a test daemon's dashboard, by HTTP."""

import contextlib
import http.client
import json
import urllib.parse

import numpy as np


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
