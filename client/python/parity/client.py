"""A connection to parityd."""

from __future__ import annotations

import ctypes
import dataclasses
import math
import os
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi, _pixels, _tables
from ._handle import Handle
from ._heat_map import HeatMap, socket_in_use
from ._library import StrPath, library, optional_text, pass_on_warning, text, unsigned
from ._pixels import ChannelNames, Frame
from .assemblers import Film, Tiles
from .errors import InvalidError, MismatchError
from .question import Colour, Options, Question, build_question, is_picture
from .results import Counters, LayerStatus, Picture, Result, Status, Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack

# A wait is cut into slices, so that Ctrl-C and other threads get their turn.
_WAIT_SLICE_SECONDS = 0.25
_EMPTY_FRAME = np.empty((0, 0, 3), np.float32).__reduce__()[2]


def connect(
    socket: StrPath | None = None,
    *,
    source: str | None = None,
    timeout: float = 30.0,
    warmup: int = 0,
    synchronous: bool = False,
    inline_only: bool = False,
) -> Client:
    """Connects to `socket`, else $PARITY_SOCKET, else the user's own daemon.

    source: a name that makes a rerun count as a resend. timeout: the longest wait without progress, in
    seconds. warmup: pushes to drop at the start of each job. synchronous: each push waits until it is
    applied. inline_only: use no shared memory.
    """
    if not 0 < timeout < math.inf:
        raise InvalidError(f"timeout is a number of seconds above 0, not {timeout}")
    options = _abi.parity_options(
        ctypes.sizeof(_abi.parity_options),
        optional_text(socket),
        optional_text(source),
        unsigned("timeout in milliseconds", math.ceil(timeout * 1000)),
        unsigned("warmup", warmup),
        bool(synchronous),
        bool(inline_only),
    )
    pointer = ctypes.c_void_p()
    library().parity_connect(options, pointer)
    client = Client(pointer.value)
    client._socket = socket_in_use(socket)
    return client


def _batch(
    layout: _abi.parity_layout, spp: int | None, running: bool, seconds: float | None = None
) -> _abi.parity_batch:
    return _abi.parity_batch(
        layout=layout,
        spp=1 if spp is None else unsigned("spp", spp, 64),
        counted=spp is not None,
        running=bool(running),
        seconds=seconds or 0,
    )


class Client(Handle):
    """Made by connect(). Any thread may use it; calls take turns and release the GIL.

    Pushes are pipelined. A wrong size, kind or set of layers and NaN are raised by the push itself; trouble
    that shows later is raised once, by the next call on that job, or by sync(), flush() or close(). After
    any error it is safe to push the same frame again. A forked child may go on using it, as its own source.
    """

    _loan: NDArray[np.float32] | None = None
    _socket = ""

    def push(
        self,
        job: str,
        frame: Frame,
        spp: int | None = None,
        *,
        running: bool = False,
        seconds: float | None = None,
        channel_names: ChannelNames | None = None,
        pair_index: int | None = None,
        chromaticities: Sequence[float] | None = None,
        lossy: bool = False,
        half: bool = False,
    ) -> None:
        """Pushes the mean of `spp` fresh samples for each pixel: (height, width, 3 or 4), top row first.

        Without `spp` it weighs 1. `seconds` is the CPU time that it took, for a comparison's efficiency.
        A dict holds named layers, each (height, width) or (height, width, channels); so may a lone array.
        With `running` the frame is a running average, and `spp` and `seconds` are its totals so far; a client
        that resumes one connects with warmup=1.
        float32 is read where it lies, crops and `frame[::-1]` included. The frame is free on return.
        `half` says that it was once rounded to 16-bit floats; a float16 array says so itself.
        """
        pixels = _pixels.describe([frame], channel_names)
        batch = _batch(pixels.layout, spp, running, seconds)
        _pixels.label(batch, job, pair_index, chromaticities, lossy, half or pixels.half)
        if pixels.layers:
            library().parity_push_layers(self._handle, batch, pixels.layers, len(pixels.layers))
        else:
            library().parity_push_batch(self._handle, batch, *pixels.addresses)
        if self._loan is not None and pixels.starts_at(self._loan):
            self._end_loan()
        if running:
            pass_on_warning()

    def borrow_frame(self, width: int, height: int) -> NDArray[np.float32]:
        """Lends a (height, width, 3) array, with arbitrary contents, that the daemon reads in place.

        Draw into it and push it. The push, the next borrow and close() each end the loan and leave the
        array empty. Keep no view of it beyond that: its memory may be gone.
        """
        self._end_loan()
        pixels = ctypes.POINTER(ctypes.c_float)()
        size = unsigned("width", width), unsigned("height", height)
        library().parity_borrow_frame(self._handle, *size, pixels)
        memory = (ctypes.c_float * (3 * width * height)).from_address(ctypes.addressof(pixels.contents))
        self._loan = np.ndarray((height, width, 3), np.float32, memoryview(memory))
        return self._loan

    def _end_loan(self) -> None:
        loan, self._loan = self._loan, None
        if loan is not None:
            # The one way to part an array from its memory. Even printing it could otherwise crash.
            loan.__setstate__(_EMPTY_FRAME)  # type: ignore[arg-type]

    def push_sums(
        self,
        job: str,
        sum: Frame,
        sum_sq: Frame,
        samples: int,
        *,
        cumulative: bool = False,
        seconds: float | None = None,
        channel_names: ChannelNames | None = None,
        pair_index: int | None = None,
        chromaticities: Sequence[float] | None = None,
        lossy: bool = False,
        half: bool = False,
    ) -> None:
        """Pushes each pixel's sum of `samples` samples and of their squares, in float32 or float64.

        With `cumulative` they are running totals, and only their growth since the last push counts.
        Layers and `seconds` are as for push().
        """
        pixels = _pixels.describe([sum, sum_sq], channel_names)
        sums = _abi.parity_sums(
            layout=pixels.layout,
            samples=unsigned("samples", samples, 64),
            precision=_abi.FLOAT64 if pixels.wide else _abi.FLOAT32,
            cumulative=bool(cumulative),
            seconds=seconds or 0,
        )
        _pixels.label(sums, job, pair_index, chromaticities, lossy, half or pixels.half)
        if pixels.layers:
            library().parity_push_layer_sums(self._handle, sums, pixels.layers, len(pixels.layers))
        else:
            library().parity_push_sums(self._handle, sums, *pixels.addresses)
        if cumulative:
            pass_on_warning()

    def tiles(
        self,
        job: str,
        width: int,
        height: int,
        spp: int | None = None,
        *,
        running: bool = False,
        channel_names: ChannelNames | None = None,
        pair_index: int | None = None,
        chromaticities: Sequence[float] | None = None,
        lossy: bool = False,
        half: bool = False,
    ) -> Tiles:
        """For batches that arrive in tiles. pair_index is that of batch number 0.

        With `running`, batch n is a running average of (n + 1) * spp samples.
        """
        layout = _abi.parity_layout(unsigned("width", width), unsigned("height", height))
        batch = _batch(layout, spp, running)
        _pixels.label(batch, job, pair_index, chromaticities, lossy, half)
        pointer = ctypes.c_void_p()
        library().parity_tiles_create(self._handle, batch, pointer)
        return Tiles(pointer.value, self, height, channel_names)

    def film(
        self,
        job: str,
        width: int,
        height: int,
        layers: Mapping[str, int] | None = None,
        *,
        channel_names: ChannelNames | None = None,
    ) -> Film:
        """For single samples: RGB, or of `layers`, which gives each one's name and number of channels."""
        pointer = ctypes.c_void_p()
        size = unsigned("width", width), unsigned("height", height)
        if layers is None and not channel_names:
            library().parity_film_create(self._handle, text(job), *size, pointer)
        else:
            named = _pixels.named_layers({_pixels.PLAIN: 3} if layers is None else layers, channel_names)
            library().parity_film_create_layers(self._handle, text(job), *size, named, len(named), pointer)
        return Film(pointer.value, self, layers)

    def sync(self) -> None:
        """Waits until every push so far is applied."""
        library().parity_sync(self._handle)

    def flush(self, job: str | None = None) -> None:
        """Waits until the job, or else each job that this client fed, is safe on disk."""
        library().parity_flush(self._handle, optional_text(job))

    def counters(self) -> Counters:
        raw = _abi.parity_counters(ctypes.sizeof(_abi.parity_counters))
        library().parity_get_counters(self._handle, raw)
        return Counters(*(getattr(raw, field.name) for field in dataclasses.fields(Counters)))

    def compare(self, ref: str, test: str, **options: Unpack[Options]) -> Result:
        """Do two jobs converge to the same picture?"""
        question = build_question(text(ref), test, 1.0, options)
        return self._ask(question, HeatMap(self._socket, ref, test, options))

    def furnace(self, test: str, expected: ArrayLike = 1.0, **options: Unpack[Options]) -> Result:
        """Does every pixel converge to `expected`?

        That is a number, (r, g, b), or the exact picture of one layer: (height, width) or (height, width, N).
        """
        as_picture = is_picture(expected, lambda: ((job := self.status(test)).height, job.width))
        question = build_question(None, test, expected, options, as_picture)
        return self._ask(question, HeatMap(self._socket, None, test, options, expected, as_picture))

    def _ask(self, question: Question, heat_map: HeatMap) -> Result:
        raw = _tables.new_struct("result")
        library().parity_ask(self._handle, question, raw)
        result = _tables.result(raw)
        result._illustrate(heat_map)
        return result

    def attach(
        self, job: str, *, ref: str | None = None, expected: Colour | None = None, **options: Unpack[Options]
    ) -> None:
        """Early stop: has pushes to `job` answer a question, which decision() then gives."""
        if (ref is None) == (expected is None):
            raise InvalidError("give either ref, to compare, or expected, for a furnace test")
        if options.get("method") == "block":
            raise InvalidError(
                "an attached question is asked again and again, so it must be sequential or regression"
            )
        question = build_question(optional_text(ref), job, 1.0 if expected is None else expected, options)
        library().parity_attach(self._handle, question)

    def decision(self, job: str) -> Verdict:
        """The first pass or fail that a push's reply has brought, else undecided.

        After sync() or flush() it covers the last push.
        It waits only to confirm that a verdict's jobs still stand, for a quarter of a second at most.
        """
        verdict = ctypes.c_int()
        library().parity_decision(self._handle, text(job), verdict)
        return Verdict(_abi.VERDICTS[verdict.value])

    def status(self, job: str) -> Status:
        raw = _tables.new_struct("status")
        library().parity_get_status(self._handle, text(job), raw)
        return _tables.status(raw)

    def jobs(self) -> list[Status]:
        """Every job, in name order."""
        found: list[Status] = []

        def visit(raw: Any, _: object) -> int:
            found.append(_tables.status(raw))
            return 0

        library().parity_list_jobs(self._handle, _abi.job_visitor(visit), None)
        return found

    def wait(
        self, job: str, other: str | None = None, *, token: int = 0, timeout: float | None = None
    ) -> int:
        """Sleeps until either job differs from what `token` stands for, and returns the new token.

        0 stands for jobs that do not exist yet. After `timeout` seconds it returns `token` itself.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        current = ctypes.c_uint64(unsigned("token", token, 64))
        while True:
            seconds = min(max(deadline - time.monotonic(), 0), _WAIT_SLICE_SECONDS)
            library().parity_wait(
                self._handle, text(job), optional_text(other), math.ceil(seconds * 1000), current
            )
            if current.value != token or time.monotonic() >= deadline:
                return current.value

    def layers(self, job: str) -> list[LayerStatus]:
        """The job's layers, the main one first."""
        found: list[LayerStatus] = []

        def visit(raw: Any, _: object) -> int:
            layer = raw.contents
            names = tuple(map(os.fsdecode, layer.channel_names[: layer.channels]))
            mean = tuple(layer.mean[: layer.channels])
            found.append(LayerStatus(os.fsdecode(layer.name), layer.channels, names, mean, layer.noise))
            return 0

        library().parity_list_layers(self._handle, text(job), _abi.layer_visitor(visit), None)
        return found

    def picture(self, job: str, layer: str | None = None) -> Picture:
        """The mean of the job's main layer, or of the one named, and the variance of that mean."""
        status = self.status(job)
        size = status.width, status.height
        if layer is None and (status.layers, status.channels) == (1, 3):
            picture = Picture(*np.empty((2, status.height, status.width, 3)))
            library().parity_get_picture(
                self._handle, text(job), *size, *(part.ctypes.data for part in picture)
            )
            return picture
        widths = {each.name: each.channels for each in self.layers(job)}
        layer = next(iter(widths)) if layer is None else layer
        if layer not in widths:
            raise MismatchError(f"job '{job}' has no layer {layer!r}; it has {', '.join(widths)}")
        picture = Picture(*np.empty((2, status.height, status.width, widths[layer])))
        addresses = (part.ctypes.data for part in picture)
        library().parity_get_layer_picture(
            self._handle, text(job), text(layer), *size, widths[layer], *addresses
        )
        return picture

    def drop(self, job: str) -> None:
        library().parity_drop(self._handle, text(job))

    def seal(self, job: str, sealed: bool = True) -> None:
        """Makes the job refuse pushes, or take them again."""
        library().parity_seal(self._handle, text(job), bool(sealed))

    def save(self, job: str, file: StrPath | BinaryIO) -> None:
        """Writes a .parity state file: at a path, atomically, or to an open file."""
        if isinstance(file, str | os.PathLike):
            library().parity_save(self._handle, text(job), text(file))
        else:
            file.flush()
            library().parity_save_fd(self._handle, text(job), file.fileno())

    def load(
        self, job: str, file: StrPath | BinaryIO, *, replace: bool = False, temporary: bool = False
    ) -> None:
        """Creates a job from a state file. A temporary job stays off the disk, and ends with this client."""
        flags = (_abi.LOAD_REPLACE if replace else 0) | (_abi.LOAD_TEMPORARY if temporary else 0)
        if isinstance(file, str | os.PathLike):
            library().parity_load(self._handle, text(job), text(file), flags)
        else:
            library().parity_load_fd(self._handle, text(job), file.fileno(), flags)

    def dashboard_url(self) -> str:
        """With its token. The daemon must have been given --http."""
        url = ctypes.create_string_buffer(_abi.URL_BYTES)
        library().parity_dashboard_url(self._handle, url, len(url))
        return url.value.decode()

    def _free(self, pointer: int) -> None:
        self._end_loan()
        library().parity_close(pointer)
