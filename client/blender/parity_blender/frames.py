"""A run over one frame or several. A job is one picture, so each frame has its own."""

import contextlib
import dataclasses
import os

from . import parity
from .session import Plan, Session, is_state_file
from .settings import Scene

FALSE_ALARMS = 0.01  # parityctl's default, here for all the frames together
WORST_FIRST = (parity.Verdict.FAIL, parity.Verdict.UNDECIDED, parity.Verdict.PASS)


def of_scene(scene: Scene) -> tuple[int, ...]:
    return tuple(range(scene.frame_start, scene.frame_end + 1, scene.frame_step))


def _numbered(name: str, frame: int) -> str:
    stem, suffix = os.path.splitext(name) if is_state_file(name) else (name, "")
    return f"{stem}.{frame:04}{suffix}"


def _plan_for(plan: Plan, frame: int) -> Plan:
    options = plan.options.copy()
    options["alpha"] = FALSE_ALARMS / len(plan.frames)
    ref = plan.ref and _numbered(plan.ref, frame)
    return dataclasses.replace(
        plan, job=_numbered(plan.job, frame), ref=ref, options=options, frames=(frame,)
    )


class Run:
    """Call step() until `done`, then close(). `session` is the latest frame's."""

    def __init__(self, scene: Scene, plan: Plan) -> None:
        self.scene = scene
        self.results: dict[str, parity.Result] = {}  # by job
        self._waiting = [_plan_for(plan, frame) for frame in plan.frames] or [plan]
        self._open = contextlib.ExitStack()
        self._begin_frame()

    def _begin_frame(self) -> None:
        plan, scene = self._waiting.pop(0), self.scene
        with contextlib.ExitStack() as stack:
            if plan.frames:
                stack.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
                scene.frame_set(plan.frames[0])
            self.session = stack.enter_context(contextlib.closing(Session(scene, plan)))
            self._open = stack.pop_all()

    @property
    def done(self) -> bool:
        return self.session.done and not self._waiting

    @property
    def verdict(self) -> parity.Verdict | None:
        """The worst of the frames so far."""
        return min((result.verdict for result in self.results.values()), key=WORST_FIRST.index, default=None)

    def tally(self) -> str:
        """Names the jobs that did not pass."""
        words = [f"{sum(map(bool, self.results.values()))} of {len(self.results)} frames pass"]
        for verdict in WORST_FIRST[:2]:
            if jobs := [job for job, result in self.results.items() if result.verdict is verdict]:
                words.append(f"{verdict}: {', '.join(jobs)}")
        return "; ".join(words)

    def step(self) -> None:
        """Renders and pushes one batch."""
        if self.session.done:
            self.close()
            self._begin_frame()
        self.session.step()
        if self.session.result is not None:
            self.results[self.session.plan.job] = self.session.result

    def close(self) -> None:
        """Restores the scene, and waits until the batches are on disk."""
        self._open.close()
