"""The command line, for `blender -b`."""

import argparse
import contextlib
import os
import re
import sys
import traceback

import bpy

from . import frames, parity, settings
from .session import Plan

DEFAULT_SPP = 8
MOST_FRAME = 2**20 - 2  # Blender would silently render that one for any later
QUESTION_OPTIONS = ("method", "tolerance", "abs_tolerance", "finest", "max_sample")
EXIT_ERROR = 2
EXIT_BY_VERDICT = {parity.Verdict.PASS: 0, parity.Verdict.FAIL: 1, parity.Verdict.UNDECIDED: 3}


def share(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def colour(text: str) -> tuple[float, ...]:
    values = tuple(map(float, text.split(",")))
    if len(values) not in (1, 3):
        raise ValueError(text)
    return values


def frame_list(text: str) -> tuple[int, ...]:
    if text == "scene":
        return frames.of_scene(bpy.context.scene)
    found: list[int] = []
    for part in text.split(","):
        ends = re.fullmatch(r"(-?\d+)(?:(?:-|\.\.)(-?\d+))?", part.strip())
        if not ends or not -MOST_FRAME <= int(ends[1]) <= int(ends[2] or ends[1]) <= MOST_FRAME:
            raise argparse.ArgumentTypeError(f"expected frames such as 1-24,30 or 'scene', not '{text}'")
        found += range(int(ends[1]), int(ends[2] or ends[1]) + 1)
    return tuple(dict.fromkeys(found))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="push_batches.py",
        usage="blender -b SCENE.blend -P push_batches.py -- --job NAME [OPTION]...",
        description="Renders a scene in Cycles batches with fresh seeds, for parityd.",
        epilog="Exit status: 0 pass or done, 1 fail, 2 error, 3 undecided.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    job, seed = os.environ.get("PARITY_JOB") or None, os.environ.get("PARITY_SEED") or None
    add("--job", metavar="NAME", default=job, required=not job, help="default $PARITY_JOB")
    add("--batches", metavar="N", type=int, default=16, help="at most this many (default 16)")
    add("--spp", metavar="N", type=int, help=f"samples per pixel in each (default {DEFAULT_SPP})")
    add("--all-layers", action="store_true", help="push every enabled pass, and alpha")
    add("--layer", metavar="NAME", dest="layers", action="append", help="push this pass; repeat for more")
    add("--frames", metavar="A-B,C|scene", type=frame_list, default=(), help="each into a job, NAME.0001")
    add("--socket", metavar="PATH", help="default $PARITY_SOCKET, else your own daemon's, which it may start")
    add("--replace", action="store_true", help="drop the job's earlier batches first")
    add("--unbiased", action="store_true", help="turn off clamps and the like, instead of warning")
    add("--as-shipped", action="store_true", help="keep the scene's sample count and adaptive sampling")
    add("--seed", metavar="N", type=int, default=seed, help="default $PARITY_SEED, else random")
    add("--paired", action="store_true", help="use the same seeds as other paired runs")
    add("--first-batch", metavar="N", type=int, help="number the batches from N (default: the job's count)")
    question = parser.add_argument_group("to stop at a verdict, and exit with it")
    either = question.add_mutually_exclusive_group().add_argument
    either("--ref", metavar="JOB|FILE", help="compare with this job or .parity file")
    either("--expected", metavar="X|R,G,B", type=colour, help="test a furnace of this value")
    add = question.add_argument
    add("--method", choices=("sequential", "regression"), help="regression: one renderer, before and after")
    add("--tolerance", metavar="SHARE", type=share, help="overall (default 1%%; furnace 0.1%%)")
    add("--abs-tolerance", metavar="X", type=float, help="the difference allowed however dark the picture is")
    add("--finest", metavar="N", type=int, help="the smallest cell that a pass covers (default 8)")
    add("--max-sample", metavar="X", type=float, help="the largest value that one sample can have")
    return parser


def parse_plan(words: list[str]) -> Plan:
    parser = _parser()
    # Blender gives Cycles its --cycles-device from among these same words.
    parser.add_argument("--cycles-device", help=argparse.SUPPRESS)
    args = vars(parser.parse_args(words))
    del args["cycles_device"]
    options = {name: args.pop(name) for name in QUESTION_OPTIONS}
    args["options"] = {name: value for name, value in options.items() if value is not None}
    if args["ref"] == "":
        parser.error("--ref is empty")
    if args["options"] and not (args["ref"] or args["expected"]):
        parser.error(
            "--method, --tolerance, --abs-tolerance, --finest and --max-sample need --ref or --expected"
        )
    args["layers"] = tuple(args["layers"] or ())
    if args["spp"] is None:
        args["spp"] = settings.own_samples(bpy.context.scene) if args["as_shipped"] else DEFAULT_SPP
    shard = os.environ.get("PARITY_SHARD", "")
    if args["first_batch"] is None and shard.isdecimal():
        args["first_batch"] = int(shard) * args["batches"]
    # A script that names a socket means a daemon that others read, and must not push past it.
    return Plan(**args, may_start_daemon=not (args["socket"] or os.environ.get("PARITY_SOCKET")))


def _say(message: object) -> None:
    # Blender fills stdout with its own progress.
    print(message, file=sys.stderr, flush=True)


def run(plan: Plan) -> int:
    said: set[str] = set()

    def warn(notes: list[str]) -> None:
        for warning in settings.warnings(bpy.context.scene, plan.unbiased, plan.as_shipped) + notes:
            if warning not in said:
                _say(f"parity: warning: {warning}")
                said.add(warning)

    warn([])  # before the run changes the engine
    with contextlib.closing(frames.Run(bpy.context.scene, plan)) as current:
        warn(current.session.notes)
        while not current.done:
            current.step()
            session = current.session
            warn(session.notes)
            verdict = "" if session.result is None else f": {session.result.verdict}"
            _say(f"parity: {session.plan.job}: batch {session.pushed} of {plan.batches}{verdict}")
            if session.done and session.result is not None:
                _say(session.result)
    if current.verdict is None:
        return 0
    if plan.frames:
        _say(f"parity: {current.tally()}")
    return EXIT_BY_VERDICT[current.verdict]


def main() -> None:
    plan = parse_plan(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])
    status = EXIT_ERROR
    try:
        status = run(plan)
    except (parity.Error, RuntimeError) as error:
        _say(f"parity: {str(error).strip()}")
    except Exception:  # left to itself, Blender would print it and exit 0
        traceback.print_exc()
    if status:
        sys.exit(status)
