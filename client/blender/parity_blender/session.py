"""One picture's batches: seeds, pushes and the verdict."""

import contextlib
import hashlib
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from . import capture, colour, daemon, parity, passes, settings
from .passes import Pixels

Answer = TypeVar("Answer")

SEED_COUNT = 2**31  # Cycles takes 0 to this, less one
SEED_STEP = 0x61C88647  # odd, so that a run never repeats a seed
MOST_SPP = 2**24  # Cycles would silently render no more


@dataclass(frozen=True)
class Plan:
    job: str
    batches: int
    spp: int
    socket: str | None = None
    may_start_daemon: bool = False
    ref: str | None = None  # a job, or a state file
    expected: tuple[float, ...] | None = None  # a furnace's value
    options: parity.Options = field(default_factory=lambda: parity.Options())
    paired: bool = False
    seed: int | None = None
    first_batch: int | None = None  # else the job's count so far, so that a second run adds new batches
    unbiased: bool = False
    replace: bool = False
    as_shipped: bool = False  # leave adaptive sampling as the scene has it
    layers: tuple[str, ...] = ()  # passes to push, which must all pass
    all_layers: bool = False  # push every pass that is a mean of samples
    frames: tuple[int, ...] = ()  # each into a job of its own; else the current one


def is_state_file(ref: str) -> bool:
    return "/" in ref or ref.endswith(".parity")


def first_seed(plan: Plan) -> int:
    """Runs are independent unless paired: even with one seed given, each job gets its own numbers."""
    if plan.seed is None and not plan.paired:
        return secrets.randbelow(SEED_COUNT)
    key = f"{plan.seed or 0}/{'' if plan.paired else plan.job}"
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4], "little") % SEED_COUNT


def _check(scene: settings.Scene, plan: Plan) -> None:
    if plan.batches < 1 or not 1 <= plan.spp <= MOST_SPP:
        raise parity.InvalidError(f"a run has at least 1 batch, of 1 to {MOST_SPP} samples per pixel")
    if plan.ref == plan.job:
        raise parity.InvalidError(f"job '{plan.job}' cannot be its own reference; give it another name")
    if plan.ref and is_state_file(plan.ref) and plan.ref.lower().endswith((".exr", ".pfm", "/")):
        raise parity.InvalidError(
            f"the reference must be a job or a state file; `parityctl save` makes one of '{plan.ref}'"
        )
    if plan.options.get("method") == "block":
        raise parity.InvalidError("the block method raises false alarms when asked after every batch")
    if plan.options.get("method") == "regression" and not plan.ref:
        raise parity.InvalidError("the regression method needs a reference: the render before the change")
    if plan.unbiased and plan.as_shipped:
        raise parity.InvalidError("a run is either unbiased or as shipped")
    if not scene.camera:
        raise parity.InvalidError(f"scene '{scene.name}' has no camera")


class Session:
    """Call step() until `done`, then close(). Between steps the scene has the user's own settings, but for
    the engine and Persistent Data, which saves building the scene again for each batch."""

    def __init__(self, scene: settings.Scene, plan: Plan) -> None:
        _check(scene, plan)
        self.scene, self.plan = scene, plan
        self.pushed = 0
        self.result: parity.Result | None = None
        self.notes: list[str] = []  # about the jobs
        self._seed = first_seed(plan)
        self._ensure_daemon()
        with contextlib.ExitStack() as stack:
            self._client = stack.enter_context(parity.connect(plan.socket, synchronous=True))
            self._ref = self._open_reference()
            earlier = self._open_job()
            self._first_batch = earlier if plan.first_batch is None else plan.first_batch
            whole_run = {"render.engine": "CYCLES", "render.use_persistent_data": True}
            stack.enter_context(settings.changed(scene, whole_run))
            self._cleanup = stack.pop_all()

    def _ensure_daemon(self) -> None:
        if self.plan.may_start_daemon and daemon.ensure(self.plan.socket):
            self.notes.append(
                "No daemon was running. This one stops with Blender, and keeps its jobs on disk"
            )

    def _persist(self, call: Callable[[], Answer]) -> Answer:
        """The daemon may be another Blender's, and stop with it. A push that is repeated counts once."""
        try:
            return call()
        except parity.ConnectError:
            if not self.plan.may_start_daemon:
                raise
        time.sleep(daemon.PAUSE_SECONDS)  # one that is only restarting keeps its place
        self._ensure_daemon()
        self._ref = self._open_reference()
        return call()

    def _batches_in(self, job: str) -> int:
        try:
            status = self._client.status(job)
        except parity.NoJobError:
            return 0
        return status.batches + status.nonfinite

    def _open_reference(self) -> str | None:
        ref = self.plan.ref
        if ref and is_state_file(ref):
            job = f"ref-{secrets.token_hex(6)}"
            self._client.load(job, ref, temporary=True)
            return job
        if ref and not self._batches_in(ref):
            self.notes.append(f"The reference '{ref}' has no batches yet")
        return ref

    def _open_job(self) -> int:
        job = self.plan.job
        earlier = self._batches_in(job)
        if earlier and self.plan.replace:
            self._client.drop(job)
            return 0
        if earlier:
            self.notes.append(f"Adding to the {earlier} batches that '{job}' already has")
        return earlier

    @property
    def done(self) -> bool:
        decided = self.result is not None and self.result.verdict != "undecided"
        return decided or self.pushed >= self.plan.batches

    def step(self) -> None:
        """Renders and pushes one batch."""
        plan, index = self.plan, self._first_batch + self.pushed
        seed = (self._seed + index * SEED_STEP) % SEED_COUNT
        pair_index, layered = index if plan.paired else None, bool(plan.layers or plan.all_layers)
        with settings.set_for_batch(self.scene, seed, plan.spp, plan.unbiased, plan.as_shipped, layered):
            start = time.process_time()
            frame, names = self._render(layered)
            # A GPU's work is not in the process's time.
            seconds = time.process_time() - start if self.scene.cycles.device == "CPU" else None
        self._persist(
            lambda: self._client.push(
                plan.job,
                frame,
                plan.spp,
                seconds=seconds,
                pair_index=pair_index,
                channel_names=names,
                chromaticities=colour.chromaticities(),
            )
        )
        self.pushed += 1
        try:
            self.result = self._persist(self._ask)
        except parity.NoJobError:
            # The reference may be rendering beside this run, and have until its end to appear.
            if self.done:
                raise

    def _render(self, layered: bool) -> tuple[Pixels | dict[str, Pixels], dict[str, Sequence[str]] | None]:
        """The frame, and its layers' channel names."""
        channels = capture.render(self.scene)
        if not layered:
            return np.stack([channels[name] for name in "RGB"], axis=-1), None
        plan, rendered = self.plan, passes.group(channels)
        chosen = passes.choose(list(rendered), plan.layers, plan.all_layers)
        left_out = [name for name in rendered if name not in chosen]
        if left_out and plan.all_layers and not self.pushed:
            self.notes.append(f"Left out, as they are no means of samples: {', '.join(left_out)}")
        pixels = {name: rendered[name].pixels for name in chosen}
        return pixels, {name: rendered[name].channel_names for name in chosen}

    def _ask(self) -> parity.Result | None:
        options = self.plan.options.copy()
        options.setdefault("method", "sequential")
        if self.plan.layers:
            options["layers"] = self.plan.layers
        if self._ref:
            options["all_layers"] = self.plan.all_layers
            options["paired"] = self.plan.paired
            return self._client.compare(self._ref, self.plan.job, **options)
        if self.plan.expected:
            return self._client.furnace(self.plan.job, self.plan.expected, **options)
        return None

    def close(self) -> None:
        """Restores the scene, and waits until the batches are on disk."""
        with self._cleanup:
            self._persist(self._client.flush)
