"""A proxy on loopback between a browser and a test's daemon, which can delay, stall and edit its replies."""

import contextlib
import http.client
import http.server
import threading
import time

# Runs before the page's own scripts.
PROLOGUE = b"""
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
"""


class Tunnel(http.server.ThreadingHTTPServer):
    def __init__(self, address):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = address
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.delay = lambda path: 0  # seconds for which a reply is kept back
        self.stalls = lambda path: False  # for as long as this holds
        self.edit = lambda path, body: body
        self.prologue = PROLOGUE
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.stalls = lambda path: False
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A page hangs up whenever its question changes, and a daemon may be gone on purpose."""

    def fetch(self, path, headers):
        if path.startswith("/frame/"):  # no browser's window gets as narrow as a phone
            frame = f'<body style="margin:0"><iframe width={int(path[7:])} height=850 frameborder=0>'
            return 200, {"Content-Type": "text/html"}, frame.encode()
        with contextlib.closing(http.client.HTTPConnection(*self.target)) as connection:
            connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            body = self.edit(path, reply.read())
        kept = {name: value.replace("frame-ancestors 'none'; ", "") for name, value in reply.getheaders()}
        return reply.status, kept, self.prologue + body if path.endswith("uPlot.iife.min.js") else body


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        status, headers, body = self.server.fetch(self.path, dict(self.headers))
        time.sleep(self.server.delay(self.path))
        while self.server.stalls(self.path):
            time.sleep(0.02)
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *words):
        pass
