"""Drags an entity in the editor: a frame of the drag without its draw calls, and letting go.

usage: editing.py GAME N, where GAME is a bundled one, or `written` for N written-out entities
"""

import json
import random
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from time import thread_time
from unittest import mock

import numpy as np
from imgui_bundle import imgui

from engine.editor.commands import source_for
from engine.editor.state import Editor
from engine.editor.workbench import Workbench
from engine.render import context
from engine.render.renderer import Renderer

GAMES = Path(__file__).parents[2] / "games"
SIZE = 1280, 720


def written(count):
    place = random.Random(0).randrange
    lines = (f'<entity extends="dot" x="{place(800)}" y="{place(600)}"/>\n' for _ in range(count))
    template = '<template name="dot"><shape box="6 6"/></template>'
    return f'<game>{template}<scene name="main">\n{"".join(lines)}</scene></game>'


def measure(path):
    editor = Editor(path)
    workbench, io = Workbench(editor), imgui.get_io()
    framebuffer = context.current().simple_framebuffer(SIZE)

    def frame(at=None, button=None):
        if at is not None:
            io.add_mouse_pos_event(at.real, at.imag)
        if button is not None:
            io.add_mouse_button_event(0, button)
        started = thread_time()
        workbench.frame(1, framebuffer, SIZE)
        return (thread_time() - started) * 1e3

    for _ in range(4):
        frame()
    # The entity nearest to the middle of the view that a click finds, and that may be moved.
    viewport, records = workbench.view.viewport, list(editor.index.keys)
    pixels = viewport.origins(np.array([each.row for each in records]))
    for index in np.argsort(abs(pixels - viewport.corner - complex(*viewport.size) / 2)):
        record, at = records[index], complex(pixels[index])
        values = source_for(record).definition.values.values()
        is_plain = not (record.parent or source_for(record).why_locked)
        if (
            is_plain
            and all("{" not in v.text for v in values)
            and record in viewport.entities_at(at)
        ):
            break
    editor.select([record])
    drags, releases = [], []
    for _ in range(5):
        (at,) = workbench.view.viewport.origins(np.array([editor.selection[0].row])).tolist()
        frame(at), frame(), frame(button=True)
        drags += [frame(at := at + 1) for _ in range(12)]
        releases.append(frame(button=False))
    assert len(editor.undo_steps) == 5, editor.message
    return {"drag_ms": statistics.median(drags), "release_ms": statistics.median(releases)}


with (
    tempfile.TemporaryDirectory() as folder,
    mock.patch.multiple(Renderer, draw=mock.DEFAULT, present=mock.DEFAULT),
):
    shutil.copytree(GAMES, folder, dirs_exist_ok=True)
    Path(folder, "written.xml").write_text(written(int(sys.argv[2])))
    print(json.dumps(measure(Path(folder, f"{sys.argv[1]}.xml"))))
