"""Lines the selected entities up, or spaces them evenly."""

import numpy as np

from engine.editor import commands
from engine.editor.state import Editor
from engine.editor.viewport import world_outlines
from engine.world.entities import Record, pose_of

ACROSS, DOWN = 1 + 0j, 1j


def _extents(editor: Editor, axis: complex) -> dict[Record, tuple[float, float]]:
    """Where each starts and ends along an axis. One with no outline is only a point."""
    scene, extents = editor.game.scene_instance, {}
    for record in commands.outermost(editor.selection):
        rings = [ring for each in record.subtree() for ring in world_outlines(scene, each)]
        places = (np.concatenate(rings or [[complex(*pose_of(record)[:2])]]) / axis).real
        extents[record] = float(places.min()), float(places.max())
    return extents


def _move(editor: Editor, verb: str, offsets: dict[Record, complex]) -> None:
    moves = {r: commands.moved_by(r, complex(np.round(by, 2))) for r, by in offsets.items()}
    commands.adjust(editor, verb, moves)


def align(editor: Editor, axis: complex, fraction: float) -> None:
    """`fraction` is 0 for the left or top sides, 0.5 for the centres, and 1 for the far sides."""
    extents = _extents(editor, axis)
    line = np.interp(
        fraction, (0, 1), (min(map(min, extents.values())), max(map(max, extents.values())))
    )
    offsets = {r: axis * (line - np.interp(fraction, (0, 1), ends)) for r, ends in extents.items()}
    _move(editor, "Align", offsets)


def distribute(editor: Editor, axis: complex) -> None:
    """Makes the gaps equal. The first and the last stay."""
    extents = dict(sorted(_extents(editor, axis).items(), key=lambda item: sum(item[1])))
    starts, ends = np.array(list(extents.values())).T
    gaps = starts[1:] - ends[:-1]
    offsets = np.cumsum(gaps.sum() / max(len(gaps), 1) - gaps)
    _move(
        editor,
        "Distribute",
        dict(zip(extents, (axis * np.append(0, offsets)).tolist(), strict=True)),
    )
