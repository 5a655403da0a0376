"""Draws joints over the scene: their anchors, what lies between, and their limits."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import em, icon
from engine.editor.viewport import Viewport
from engine.features.physics.joints import Joint
from engine.world.entities import Record, world_point

TWO_ENDED = ("pin", "rope", "spring", "slide")
ICONS = {"pivot": "circle_dot", "weld": "lock", "motor": "gear"}
_MOST_JOINTS = 300  # in one frame
_COILS = 7


class JointMark(NamedTuple):
    """The points are in the world."""

    owner: Record
    type: str
    anchor: complex
    end: complex
    length: float | None


def joints_in(viewport: Viewport) -> Iterator[JointMark]:
    world = viewport.scene.world
    store = world.store(Joint)
    for row in store.group.tolist()[:_MOST_JOINTS]:
        joint, owner = store.views[row], world.records[row]
        end = anchor = complex(*world_point(owner.handle, joint.at)[:2])
        if joint.type in TWO_ENDED and joint.end:
            end = complex(*world_point(owner.handle, joint.end)[:2])
        elif joint.type in TWO_ENDED and joint.to:
            end = complex(*world_point(joint.to)[:2])
        if not joint.broken:
            yield JointMark(owner, joint.type, anchor, end, joint.length)


def draw_joint(
    viewport: Viewport, kind: str, anchor: complex, end: complex, length: float | None
) -> None:
    start, stop = viewport.to_pixels(np.array([anchor, end]))
    if kind not in TWO_ENDED:
        overlay.dot(start, theme.SUNKEN, 0.55)
        overlay.label(start, icon(ICONS[kind]), theme.GUIDE)
        return
    across = 1j * em(0.4) * (stop - start) / (abs(stop - start) or 1)
    if kind == "spring":
        coils = np.linspace(start, stop, 2 * _COILS + 3)
        coils[2:-2] += across * (-1) ** np.arange(2 * _COILS - 1)
        overlay.line(coils, theme.GUIDE)
    else:
        overlay.line([start, stop], theme.GUIDE, width=3 if kind == "pin" else 1.5)
    for point in (start, stop):
        if kind == "slide":  # the two stops of its rail
            overlay.line([point - 1.5 * across, point + 1.5 * across], theme.GUIDE, width=2.5)
        overlay.dot(point, theme.GUIDE, 0.2)
    if kind in ("rope", "pin") or (kind == "spring" and length):  # how far the body can swing
        reach = abs(anchor - end) if length is None else length
        angles = np.angle(anchor - end) + np.linspace(-0.5, 0.5, 17)
        overlay.line(
            viewport.to_pixels(end + reach * np.exp(1j * angles)), theme.GUIDE + "60", width=1
        )


def draw_joints(viewport: Viewport) -> None:
    for mark in joints_in(viewport):
        draw_joint(viewport, *mark[1:])
