"""The panel's one run, in a Blender whose user goes on working."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from . import parity
from .frames import Run
from .session import Plan, Session
from .settings import Scene

VERDICT_ICONS = {"pass": "CHECKMARK", "fail": "CANCEL", "undecided": "QUESTION"}
# Each would store this run's settings as the user's, or free the scene that it holds.
INTERRUPTIONS = ("save_pre", "load_pre", "undo_pre", "redo_pre")


def _render_settings(scene: Scene) -> object:
    """The depsgraph does not tell a change of these from a change of the selection."""
    render = scene.render
    keys = [key.identifier for key in render.bl_rna.properties if not key.is_readonly]
    cycles = {name: repr(value) for name, value in scene.cycles.items()}
    return (
        scene.frame_current,
        scene.camera,
        scene.world,
        cycles,
        [repr(getattr(render, key)) for key in keys],
    )


class Runner:
    def __init__(self) -> None:
        self.run: Run | None = None  # kept after its end, for the verdict
        self.running = False
        self.error = ""
        self._edited = False
        self._settings: object = None
        self._cleanup = contextlib.ExitStack()

    @property
    def session(self) -> Session | None:
        return self.run.session if self.run else None

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (parity.Error, RuntimeError, ValueError, ReferenceError) as error:
            self.error = self.error or str(error).strip()
            self.stop()

    def _listen(self, event: str, handler: Callable[..., None]) -> None:
        handlers = getattr(bpy.app.handlers, event)
        handlers.append(handler)
        self._cleanup.callback(handlers.remove, handler)

    def _note_edits(self, scene: Scene, depsgraph: Any) -> None:
        for update in depsgraph.updates:
            self._edited |= (
                update.is_updated_geometry or update.is_updated_transform or update.is_updated_shading
            )

    def start(self, scene: Scene, make_plan: Callable[[], Plan]) -> None:
        self.run, self.error = None, ""
        with self._reporting():
            self.run = Run(scene, make_plan())
            self._cleanup.callback(self.run.close)
            for event in INTERRUPTIONS:
                self._listen(event, lambda *_: self.stop())
            self._listen("depsgraph_update_post", self._note_edits)
            self.running = True

    def step(self) -> None:
        if not (self.running and self.run):
            return
        with self._reporting():
            bpy.context.view_layer.update()
            if self.run.session.pushed and (
                self._edited or _render_settings(self.run.scene) != self._settings
            ):
                raise RuntimeError(
                    "Stopped: the scene changed, and a job is one picture. Replace it to go on"
                )
            self.run.step()
            # The step's own changes of settings are no edit.
            bpy.context.view_layer.update()
            self._edited, self._settings = False, _render_settings(self.run.scene)
            if self.run.done:
                self.stop()

    def stop(self) -> None:
        if self.running:
            self.running = False
            with self._reporting():
                self._cleanup.close()

    def report(self) -> list[tuple[str, str]]:
        """What to tell the user, as texts and their icons."""
        lines = [(self.error, "CANCEL")] if self.error else []
        if not self.run:
            return lines
        session = self.run.session
        plan, result = session.plan, session.result
        if plan.frames and self.run.verdict:
            lines.append((self.run.tally(), VERDICT_ICONS[self.run.verdict.value]))
        lines.append((f"{plan.job}: {session.pushed} of {plan.batches} batches", "RENDER_STILL"))
        if result is not None:
            lines.append((f"{result.verdict.upper()}: {result.summary}", VERDICT_ICONS[result.verdict.value]))
            lines += [(f"{line.label.capitalize()}: {line.text}", "DOT") for line in result.lines]
            if result.efficiency_summary:
                lines.append((f"Efficiency: {result.efficiency_summary}", "DOT"))
            lines += [(warning, "ERROR") for warning in result.warnings]
        return lines + [(note, "INFO") for note in session.notes]


RUNNER = Runner()
