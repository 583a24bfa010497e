"""parity.h in ctypes. Each struct has its C name, so that a test can pin it against the header.

Questions, results and statuses are not here: _tables.py has them from the library.
"""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int64,
    c_size_t,
    c_ssize_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

LOAD_REPLACE, LOAD_TEMPORARY = 1, 2
FLOAT32, FLOAT64 = 0, 1
METHODS = ("block", "sequential", "regression")
VERDICTS = {0: "pass", 1: "fail", 3: "undecided"}
URL_BYTES = 256


def _members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class parity_options(Structure):
    _fields_ = [
        ("size", c_size_t),
        *_members(c_char_p, "socket source"),
        *_members(c_uint32, "timeout_ms warmup synchronous inline_only"),
    ]


class parity_layout(Structure):
    _fields_ = [*_members(c_uint32, "width height channels bottom_up"), ("row_stride", c_size_t)]


class parity_layer(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        *_members(c_uint32, "channels in_planes"),
        ("channel_names", POINTER(c_char_p)),
        *_members(c_void_p, "pixels squares"),
        ("pixel_stride", c_size_t),
        ("row_stride", c_ssize_t),
    ]


_PUSH_HEAD = [("size", c_size_t), ("job", c_char_p), ("layout", parity_layout)]
_PUSH_TAIL = [
    ("pair_index", c_int64),
    ("chromaticities", POINTER(c_float)),
    *_members(c_uint64, "lossy half"),
]


class parity_batch(Structure):
    _fields_ = [
        *_PUSH_HEAD,
        ("spp", c_uint64),
        *_PUSH_TAIL,
        *_members(c_uint32, "running coarse"),
        ("colour_id", c_char_p),
        ("seconds", c_double),
        ("counted", c_uint64),
    ]


class parity_sums(Structure):
    _fields_ = [
        *_PUSH_HEAD,
        ("samples", c_uint64),
        *_members(c_uint32, "precision cumulative"),
        *_PUSH_TAIL,
        ("colour_id", c_char_p),
        ("seconds", c_double),
    ]


class parity_counters(Structure):
    _fields_ = [
        ("size", c_size_t),
        *_members(c_uint64, "pushes shared warmup duplicates lost_pushes lost_samples reconnects coarse"),
    ]


class parity_layer_status(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("channels", c_uint32),
        ("channel_names", POINTER(c_char_p)),
        ("mean", POINTER(c_double)),
        ("noise", c_double),
    ]


job_visitor = CFUNCTYPE(c_int, c_void_p, c_void_p)
layer_visitor = CFUNCTYPE(c_int, POINTER(parity_layer_status), c_void_p)

_HANDLE, _NEW_HANDLE, _TEXT = c_void_p, POINTER(c_void_p), c_char_p
_LAYERS = POINTER(parity_layer), c_uint32
_TILE = _HANDLE, c_uint64, c_uint32, c_uint32, POINTER(parity_layout)

# The arguments of each function that returns an error code.
CHECKED: dict[str, list[Any]] = {
    "parity_connect": [POINTER(parity_options), _NEW_HANDLE],
    "parity_close": [_HANDLE],
    "parity_push_batch": [_HANDLE, POINTER(parity_batch), c_void_p],
    "parity_push_layers": [_HANDLE, POINTER(parity_batch), *_LAYERS],
    "parity_borrow_frame": [_HANDLE, c_uint32, c_uint32, POINTER(POINTER(c_float))],
    "parity_push_sums": [_HANDLE, POINTER(parity_sums), c_void_p, c_void_p],
    "parity_push_layer_sums": [_HANDLE, POINTER(parity_sums), *_LAYERS],
    "parity_tiles_create": [_HANDLE, POINTER(parity_batch), _NEW_HANDLE],
    "parity_tiles_put": [*_TILE, c_void_p],
    "parity_tiles_put_layers": [*_TILE, *_LAYERS],
    "parity_tiles_put_timed": [*_TILE, c_void_p, c_double],
    "parity_tiles_put_layers_timed": [*_TILE, *_LAYERS, c_double],
    "parity_tiles_destroy": [_HANDLE],
    "parity_film_create": [_HANDLE, _TEXT, c_uint32, c_uint32, _NEW_HANDLE],
    "parity_film_create_layers": [_HANDLE, _TEXT, c_uint32, c_uint32, *_LAYERS, _NEW_HANDLE],
    "parity_film_add": [_HANDLE, c_uint32, c_uint32, POINTER(c_float)],
    "parity_film_add_layers": [_HANDLE, c_uint32, c_uint32, POINTER(c_float), c_uint32],
    "parity_film_add_seconds": [_HANDLE, c_double],
    "parity_film_push": [_HANDLE],
    "parity_sync": [_HANDLE],
    "parity_flush": [_HANDLE, _TEXT],
    "parity_get_counters": [_HANDLE, POINTER(parity_counters)],
    "parity_get_status": [_HANDLE, _TEXT, c_void_p],
    "parity_list_jobs": [_HANDLE, job_visitor, c_void_p],
    "parity_wait": [_HANDLE, _TEXT, _TEXT, c_uint32, POINTER(c_uint64)],
    "parity_list_layers": [_HANDLE, _TEXT, layer_visitor, c_void_p],
    "parity_get_picture": [_HANDLE, _TEXT, c_uint32, c_uint32, c_void_p, c_void_p],
    "parity_get_layer_picture": [_HANDLE, _TEXT, _TEXT, c_uint32, c_uint32, c_uint32, c_void_p, c_void_p],
    "parity_drop": [_HANDLE, _TEXT],
    "parity_seal": [_HANDLE, _TEXT, c_int],
    "parity_save": [_HANDLE, _TEXT, _TEXT],
    "parity_save_fd": [_HANDLE, _TEXT, c_int],
    "parity_load": [_HANDLE, _TEXT, _TEXT, c_uint],
    "parity_load_fd": [_HANDLE, _TEXT, c_int, c_uint],
    "parity_dashboard_url": [_HANDLE, _TEXT, c_size_t],
    "parity_ask": [_HANDLE, c_void_p, c_void_p],
    "parity_attach": [_HANDLE, c_void_p],
    "parity_decision": [_HANDLE, _TEXT, POINTER(c_int)],
    "parity_tables_json": [POINTER(_TEXT)],
    "parity_result_json": [c_void_p, POINTER(_TEXT)],
    "parity_status_json": [c_void_p, POINTER(_TEXT)],
    "parity_question_init": [c_void_p],
}

# The others: what each returns, and its arguments.
UNCHECKED: dict[str, tuple[Any, list[Any]]] = {
    "parity_last_error": (_TEXT, []),
    "parity_take_warning": (_TEXT, []),
    "parity_error_name": (_TEXT, [c_int]),
    "parity_version": (_TEXT, []),
    "parity_json_free": (None, [_TEXT]),
    "parity_film_destroy": (None, [_HANDLE]),
}
