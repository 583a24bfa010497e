"""Properties > Render > Parity."""

import re
import textwrap
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from . import frames, settings
from .runner import RUNNER
from .session import MOST_SPP, Plan

CHARACTER_PIXELS = 6.6  # of the interface's font, on average
MARGIN_PIXELS = 70
SPACE_IN_A_FIGURE = re.compile(r" (?=±|px\b|spp\b)|(?<=±) |(?<=\d,) (?=\d)")
NO_BREAK = "\N{NO-BREAK SPACE}"
QUESTIONS = (
    ("NONE", "Nothing", "Only push the batches, as for a reference"),
    ("COMPARE", "Reference", "Stop when it is known whether both converge to the same picture"),
    ("FURNACE", "Furnace", "Stop when it is known whether every pixel converges to one value"),
)
METHODS = (
    ("sequential", "Sequential", "Whether both converge to the same picture, however each is sampled"),
    ("regression", "Regression", "Whether anything changed, noise included. Fireflies do not slow it"),
)


def _tolerance(percent: float) -> Any:
    about = "The difference in the whole picture that a pass may hold"
    return FloatProperty(
        name="Tolerance",
        subtype="PERCENTAGE",
        default=percent,
        min=0.001,
        max=99,
        soft_max=10,
        precision=2,
        description=about,
    )


class ParitySettings(bpy.types.PropertyGroup):  # type: ignore[misc]
    # Blender declares properties as annotations, which these are not to a type checker.
    __annotations__ = {
        "job": StringProperty(
            name="Job", default="blender", description="The name of this picture in parityd"
        ),
        "batches": IntProperty(name="Batches", default=32, min=1, description="Render at most this many"),
        "spp": IntProperty(
            name="Samples", default=8, min=1, max=MOST_SPP, description="Per pixel, in a batch"
        ),
        "question": EnumProperty(name="Check Against", items=QUESTIONS),
        "ref": StringProperty(name="Reference", description="Another job, or the path of a .parity file"),
        "expected": FloatProperty(name="Expected", default=1, precision=4, description="Every pixel's value"),
        "method": EnumProperty(name="Method", items=METHODS),
        "tolerance": _tolerance(1),
        "furnace_tolerance": _tolerance(0.1),
        "replace": BoolProperty(name="Replace Job", description="Drop the job's earlier batches first"),
        "unbiased": BoolProperty(name="Unbiased", description="Turn off clamps and the like for the batches"),
        "as_shipped": BoolProperty(
            name="As Shipped", description="Keep the scene's own sample count and adaptive sampling"
        ),
        "all_layers": BoolProperty(name="All Passes", description="Push every enabled pass, and alpha"),
        "all_frames": BoolProperty(
            name="Frame Range", description="Render the scene's frames, each into a job with its number"
        ),
        "paired": BoolProperty(name="Paired Seeds", description="Use the same seeds as other paired runs"),
        "socket": StringProperty(
            name="Socket",
            description="Empty: $PARITY_SOCKET, else your own daemon's. One is started if none runs",
        ),
    }


def plan_from(chosen: Any) -> Plan:
    scene, compare = chosen.id_data, chosen.question == "COMPARE"
    if compare and not chosen.ref.strip():
        raise ValueError("Name the reference: another job, or a .parity file")
    return Plan(
        chosen.job.strip(),
        chosen.batches,
        settings.own_samples(scene) if chosen.as_shipped else chosen.spp,
        socket=chosen.socket.strip() or None,
        ref=bpy.path.abspath(chosen.ref.strip()) if compare else None,
        expected=(chosen.expected,) if chosen.question == "FURNACE" else None,
        options={
            "method": chosen.method if compare else "sequential",
            "tolerance": (chosen.tolerance if compare else chosen.furnace_tolerance) / 100,
        },
        may_start_daemon=True,
        paired=chosen.paired,
        unbiased=chosen.unbiased,
        replace=chosen.replace,
        as_shipped=chosen.as_shipped,
        all_layers=chosen.all_layers,
        frames=frames.of_scene(scene) if chosen.all_frames else (),
    )


class PARITY_OT_start(bpy.types.Operator):  # type: ignore[misc]
    """Render batches and push them to parityd"""

    bl_idname = "parity.start"
    bl_label = "Start"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not RUNNER.running

    def execute(self, context: Any) -> set[str]:
        """From a script: returns when the run is over."""
        RUNNER.start(context.scene, lambda: plan_from(context.scene.parity))
        while RUNNER.running:
            RUNNER.step()
        return self._finish()

    def invoke(self, context: Any, event: Any) -> set[str]:
        RUNNER.start(context.scene, lambda: plan_from(context.scene.parity))
        self._timer = context.window_manager.event_timer_add(0.02, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC":
            RUNNER.stop()
        elif event.type == "TIMER":
            RUNNER.step()
        else:
            return {"PASS_THROUGH"}
        for area in context.screen.areas:
            area.tag_redraw()
        if RUNNER.running:
            return {"PASS_THROUGH"}
        self.cancel(context)
        return self._finish()

    def cancel(self, context: Any) -> None:
        RUNNER.stop()
        context.window_manager.event_timer_remove(self._timer)

    def _finish(self) -> set[str]:
        if RUNNER.error:
            self.report({"ERROR"}, RUNNER.error)
        return {"CANCELLED" if RUNNER.error else "FINISHED"}


class PARITY_OT_stop(bpy.types.Operator):  # type: ignore[misc]
    """Stop rendering. The job keeps its batches"""

    bl_idname = "parity.stop"
    bl_label = "Stop"

    def execute(self, context: Any) -> set[str]:
        RUNNER.stop()
        return {"FINISHED"}


def _paragraph(layout: Any, context: Any, text: str, icon: str) -> None:
    """A label does not wrap by itself."""
    pixels = context.region.width / context.preferences.system.ui_scale - MARGIN_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.8
    lines = textwrap.wrap(SPACE_IN_A_FIGURE.sub(NO_BREAK, text), max(int(pixels / CHARACTER_PIXELS), 16))
    for number, line in enumerate(lines):
        column.label(text=line.replace(NO_BREAK, " "), icon="BLANK1" if number else icon, translate=False)


class PARITY_PT_panel(bpy.types.Panel):  # type: ignore[misc]
    bl_label = "Parity"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "render"

    def draw(self, context: Any) -> None:
        chosen, layout = context.scene.parity, self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        form = layout.column()
        form.enabled = not RUNNER.running
        asked = {
            "NONE": (),
            "COMPARE": ("ref", "method", "tolerance"),
            "FURNACE": ("expected", "furnace_tolerance"),
        }
        names = (
            "job",
            "batches",
            *(() if chosen.as_shipped else ("spp",)),
            "question",
            *asked[chosen.question],
        )
        for name in (
            *names,
            "all_layers",
            "all_frames",
            "replace",
            "unbiased",
            "as_shipped",
            "paired",
            "socket",
        ):
            form.prop(chosen, name)
        if RUNNER.running:
            layout.operator("parity.stop", icon="PAUSE")
        else:
            layout.operator("parity.start", icon="PLAY")
        if report := RUNNER.report():
            box = layout.box()
            for text, icon in report:
                _paragraph(box, context, text, icon)
        for warning in settings.warnings(context.scene, chosen.unbiased, chosen.as_shipped):
            _paragraph(layout, context, warning, "ERROR")


CLASSES = (ParitySettings, PARITY_OT_start, PARITY_OT_stop, PARITY_PT_panel)


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.Scene.parity = PointerProperty(type=ParitySettings)


def unregister() -> None:
    RUNNER.stop()
    del bpy.types.Scene.parity
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
