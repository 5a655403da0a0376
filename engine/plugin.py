"""The public names that a plugin builds with. `engine` has them all, and the built-in components.

Built-in features that are written as plugins import from here, since `engine` imports them.
"""

from engine.assets.documents import embedded_image, image_size, linked_file, read_json, read_xml
from engine.assets.images import ImageFile
from engine.assets.svg.labels import Label, LabelValue, merge_labels, value_of
from engine.compiler.elements import Targets
from engine.compiler.expansions import Loader, Template
from engine.document import Element
from engine.document.json_reading import JsonObject
from engine.errors import GameError, Invalid, Origin, Report, suggest, unknown
from engine.file_cache import file_reader, reuse
from engine.geometry.outline import OUTLINE_FIELDS
from engine.render.canvas import Canvas
from engine.render.outlines import Outlined, Polyline
from engine.render.painters import Drawable
from engine.render.paints.color_points import ColorPoints
from engine.render.paints.gradients import CssGradient
from engine.render.passes import Pass, render_pass
from engine.runtime.runs import Context
from engine.schema.decorators import (
    action,
    declaration,
    event,
    expansion,
    function,
    saved,
    scene_settings,
    system,
)
from engine.schema.field_types import (
    Amount,
    Color,
    EntityRef,
    File,
    FileType,
    Fraction,
    Number,
    Pair,
    Selector,
    Translatable,
)
from engine.schema.spec import INTERNAL, OneOf
from engine.world.column_access import EntityColumns
from engine.world.components import Transform, component
from engine.world.entities import Entity, world_point

__all__ = [
    "INTERNAL",
    "OUTLINE_FIELDS",
    "Amount",
    "Canvas",
    "Color",
    "ColorPoints",
    "Context",
    "CssGradient",
    "Drawable",
    "Element",
    "Entity",
    "EntityColumns",
    "EntityRef",
    "File",
    "FileType",
    "Fraction",
    "GameError",
    "ImageFile",
    "Invalid",
    "JsonObject",
    "Label",
    "LabelValue",
    "Loader",
    "Number",
    "OneOf",
    "Origin",
    "Outlined",
    "Pair",
    "Pass",
    "Polyline",
    "Report",
    "Selector",
    "Targets",
    "Template",
    "Transform",
    "Translatable",
    "action",
    "component",
    "declaration",
    "embedded_image",
    "event",
    "expansion",
    "file_reader",
    "function",
    "image_size",
    "linked_file",
    "merge_labels",
    "read_json",
    "read_xml",
    "render_pass",
    "reuse",
    "saved",
    "scene_settings",
    "suggest",
    "system",
    "unknown",
    "value_of",
    "world_point",
]
