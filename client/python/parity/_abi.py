"""parity.h in ctypes. Each struct has its C name, so that a test can pin it against the header."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

NAME_MAX = 128
SCALES_MAX = REGIONS_MAX = WARNINGS_MAX = 16
LOAD_REPLACE, LOAD_TEMPORARY = 1, 2
FLOAT32, FLOAT64 = 0, 1
KINDS = ("batch", "sums")
METHODS = ("block", "sequential")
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


_PUSH_HEAD = [("size", c_size_t), ("job", c_char_p), ("layout", parity_layout)]
_PUSH_TAIL = [
    ("pair_index", c_int64),
    ("chromaticities", POINTER(c_float)),
    *_members(c_uint64, "lossy half"),
]


class parity_batch(Structure):
    _fields_ = [*_PUSH_HEAD, ("spp", c_uint64), *_PUSH_TAIL]


class parity_sums(Structure):
    _fields_ = [*_PUSH_HEAD, ("samples", c_uint64), *_members(c_uint32, "precision cumulative"), *_PUSH_TAIL]


class parity_counters(Structure):
    _fields_ = [
        ("size", c_size_t),
        *_members(c_uint64, "pushes shared warmup duplicates lost_pushes lost_samples reconnects"),
    ]


class parity_status(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("job", c_char * (NAME_MAX + 8)),
        *_members(c_uint32, "width height kind sealed"),
        *_members(c_uint64, "batches samples sources nonfinite repeated torn"),
        ("mean", c_double * 3),
        *_members(c_double, "noise convergence rate last_push idle_seconds"),
        ("reloads", c_uint64),
        ("running_averages", c_uint32),
    ]


class parity_rect(Structure):
    _fields_ = _members(c_uint32, "x y width height")


class parity_question(Structure):
    _fields_ = [
        ("size", c_size_t),
        *_members(c_char_p, "ref test"),
        ("expected", c_double * 3),
        *_members(c_uint32, "method allow_nonfinite block finest"),
        *_members(c_double, "z max_fail floor tolerance alpha max_sample"),
        *_members(c_uint32, "independent paired"),
        ("region", parity_rect),
        ("mask", c_void_p),
        *_members(c_uint32, "mask_width mask_height"),
    ]


QUESTION_DEFAULTS = {"block": 8, "finest": 8, "z": 4.5, "max_fail": 0.01, "floor": 1e-4, "alpha": 0.01}


class parity_scale(Structure):
    _fields_ = [*_members(c_uint32, "cell differ"), *_members(c_double, "bound tolerance visible excess")]


class parity_region(Structure):
    _fields_ = [("rect", parity_rect), ("difference", c_double), *_members(c_uint32, "channel cell")]


class parity_result(Structure):
    _fields_ = [
        ("size", c_size_t),
        *_members(c_uint32, "verdict method furnace paired"),
        ("summary", c_char * 512),
        *_members(c_uint32, "width height"),
        *_members(c_uint64, "pixels ref_batches ref_samples test_batches test_samples"),
        *_members(c_double * 3, "ref_mean test_mean difference lower upper"),
        *_members(c_double, "visible_image visible_block"),
        *_members(c_uint64, "blocks failed allowed"),
        *_members(c_double, "image_z worst_z"),
        *_members(c_int32, "worst_bx worst_by worst_channel"),
        ("block", c_uint32),
        *_members(c_double, "tolerance work_factor batches_needed seconds_needed"),
        ("pairs", c_uint64),
        *_members(c_uint32, "scale_count region_count warning_count regions_omitted"),
        ("scales", parity_scale * SCALES_MAX),
        ("regions", parity_region * REGIONS_MAX),
        ("warning_codes", c_char * 24 * WARNINGS_MAX),
        ("warnings", c_char * 400 * WARNINGS_MAX),
        ("region_overall", c_double * REGIONS_MAX),
    ]


job_visitor = CFUNCTYPE(c_int, POINTER(parity_status), c_void_p)

_HANDLE, _NEW_HANDLE, _TEXT = c_void_p, POINTER(c_void_p), c_char_p

# The arguments of each function that returns an error code.
CHECKED: dict[str, list[Any]] = {
    "parity_connect": [POINTER(parity_options), _NEW_HANDLE],
    "parity_close": [_HANDLE],
    "parity_push_batch": [_HANDLE, POINTER(parity_batch), c_void_p],
    "parity_borrow_frame": [_HANDLE, c_uint32, c_uint32, POINTER(POINTER(c_float))],
    "parity_push_sums": [_HANDLE, POINTER(parity_sums), c_void_p, c_void_p],
    "parity_tiles_create": [_HANDLE, POINTER(parity_batch), _NEW_HANDLE],
    "parity_tiles_put": [_HANDLE, c_uint64, c_uint32, c_uint32, POINTER(parity_layout), c_void_p],
    "parity_tiles_destroy": [_HANDLE],
    "parity_film_create": [_HANDLE, _TEXT, c_uint32, c_uint32, _NEW_HANDLE],
    "parity_film_add": [_HANDLE, c_uint32, c_uint32, POINTER(c_float)],
    "parity_film_push": [_HANDLE],
    "parity_sync": [_HANDLE],
    "parity_flush": [_HANDLE, _TEXT],
    "parity_get_counters": [_HANDLE, POINTER(parity_counters)],
    "parity_get_status": [_HANDLE, _TEXT, POINTER(parity_status)],
    "parity_list_jobs": [_HANDLE, job_visitor, c_void_p],
    "parity_wait": [_HANDLE, _TEXT, _TEXT, c_uint32, POINTER(c_uint64)],
    "parity_get_picture": [_HANDLE, _TEXT, c_uint32, c_uint32, c_void_p, c_void_p],
    "parity_drop": [_HANDLE, _TEXT],
    "parity_seal": [_HANDLE, _TEXT, c_int],
    "parity_save": [_HANDLE, _TEXT, _TEXT],
    "parity_save_fd": [_HANDLE, _TEXT, c_int],
    "parity_load": [_HANDLE, _TEXT, _TEXT, c_uint],
    "parity_load_fd": [_HANDLE, _TEXT, c_int, c_uint],
    "parity_dashboard_url": [_HANDLE, _TEXT, c_size_t],
    "parity_ask": [_HANDLE, POINTER(parity_question), POINTER(parity_result)],
    "parity_attach": [_HANDLE, POINTER(parity_question)],
    "parity_decision": [_HANDLE, _TEXT, POINTER(c_int)],
}

# The others: what each returns, and its arguments.
UNCHECKED: dict[str, tuple[Any, list[Any]]] = {
    "parity_last_error": (_TEXT, []),
    "parity_error_name": (_TEXT, [c_int]),
    "parity_version": (_TEXT, []),
    "parity_film_destroy": (None, [_HANDLE]),
}
