"""A client written from proto/PROTOCOL.md alone. It shares no code with libparity."""

import ctypes
import fcntl
import os
import socket
import struct

import msgpack
import numpy as np

PREFIX = struct.Struct("<4sIQ")
# Linux's own. conda-forge's Python is built for a glibc without memfd_create, and lacks these too.
MFD_CLOEXEC, MFD_ALLOW_SEALING = 1, 2
F_ADD_SEALS, F_SEAL_SHRINK, F_SEAL_GROW = 1033, 2, 4


class Refused(Exception):
    def __init__(self, reply):
        super().__init__(f"{reply['error']}: {reply['message']}")
        self.code, self.message = reply["error"], reply["message"]


def refusal(call, *arguments, **keys):
    """The Refused that the call must raise."""
    try:
        call(*arguments, **keys)
    except Refused as refused:
        return refused
    raise AssertionError("the request was not refused")


class Reply(dict):
    payload = b""


def head(keys, payload_size=0):
    """A message without its payload. keys is a dict, or the bytes to send in place of a map."""
    packed = keys if isinstance(keys, bytes) else msgpack.packb(keys)
    return PREFIX.pack(b"PRTY", len(packed), payload_size) + packed


def sealed_memfd(size, seals=F_SEAL_SHRINK):
    fd = ctypes.CDLL(None).memfd_create(b"pixels", MFD_CLOEXEC | MFD_ALLOW_SEALING)
    os.ftruncate(fd, size)
    fcntl.fcntl(fd, F_ADD_SEALS, seals)
    return fd


class Client:
    """One connection, and one source that numbers its own pushes."""

    def __init__(self, path, source=None, hello=True, timeout=60, **hello_keys):
        self.source = source or os.urandom(8).hex()
        self.seq = 0
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.connect(str(path))
            self.socket.settimeout(timeout)
            if hello:
                self.hello = self.request("hello", version=1, **hello_keys)
        except BaseException:
            self.close()
            raise

    def send(self, op, payload=b"", fds=(), **keys):
        first = head({"op": op, **keys}, len(payload))
        if fds:
            first = first[socket.send_fds(self.socket, [first], fds) :]
        for part in (first, payload):
            if part:
                self.socket.sendall(part)

    def _read(self, size):
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            count = self.socket.recv_into(rest)
            if not count:
                raise ConnectionResetError("the daemon closed the connection")
            rest = rest[count:]
        return bytes(data)

    def receive(self):
        """The next reply; raises Refused if it is not ok."""
        magic, map_size, payload_size = PREFIX.unpack(self._read(PREFIX.size))
        assert magic == b"PRTY" and map_size <= 262144
        reply = Reply(msgpack.unpackb(self._read(map_size)))
        reply.payload = self._read(payload_size)
        if not reply["ok"]:
            assert not reply.payload
            raise Refused(reply)
        return reply

    def request(self, op, payload=b"", **keys):
        self.send(op, payload, **keys)
        return self.receive()

    def push_keys(self, job, shape, **keys):
        """The map of this source's next push of a (height, width, 3) picture."""
        self.seq += 1
        height, width = shape[:2]
        return {"job": job, "source": self.source, "seq": self.seq, "width": width, "height": height} | keys

    def push(self, job, frame, **keys):
        return self.request("push", frame.astype("<f4").tobytes(), **self.push_keys(job, frame.shape, **keys))

    def push_sums(self, job, total, total_of_squares, samples, type="f64", **keys):
        payload = np.stack([total, total_of_squares]).astype({"f32": "<f4", "f64": "<f8"}[type]).tobytes()
        keys = self.push_keys(job, total.shape, kind="sums", type=type, samples=samples, **keys)
        return self.request("push", payload, **keys)

    def status(self, job):
        return self.request("status", job=job)

    def ask(self, test, mask=b"", **options):
        return self.request("ask", mask, question={"test": test, **options})

    def picture(self, job):
        """The mean, and the variance of that mean."""
        reply = self.request("picture", job=job)
        return np.frombuffer(reply.payload, "<f8").reshape(2, reply["height"], reply["width"], 3)

    def jobs(self):
        page = self.request("list")
        yield from page["jobs"]
        while page["more"]:
            page = self.request("list", after=page["jobs"][-1]["job"])
            yield from page["jobs"]

    def close(self):
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


def push_layers(client, job, frame, squares=None, **keys):
    """Pushes a dict of (height, width, channels) arrays: a batch, or with their squares, sums."""
    planes = [
        layer[..., first : first + 3].astype("<f8" if squares else "<f4")
        for part in (frame, squares or {})
        for layer in part.values()
        for first in range(0, layer.shape[2], 3)
    ]
    layers = [{"name": name, "channels": layer.shape[2]} for name, layer in frame.items()]
    keys = {"layers": layers, **({"kind": "sums", "type": "f64"} if squares else {}), **keys}
    payload = b"".join(plane.tobytes() for plane in planes)
    return client.request("push", payload, **client.push_keys(job, planes[0].shape, **keys))
