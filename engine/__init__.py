"""A 2D game runtime in which a whole game is one XML file."""

from engine.app.game import Game, load, loads
from engine.app.query_results import Neighbours, Overlaps, RayHits
from engine.app.windowless import Snapshot
from engine.features.gameplay.navigation import Navigator
from engine.features.gameplay.sight import Vision
from engine.features.graphics.animation import Animation
from engine.features.graphics.camera import Camera
from engine.features.graphics.drawings import Drawing
from engine.features.graphics.effects.chain import ScreenEffect
from engine.features.graphics.height.blocks import Block
from engine.features.graphics.lighting import Light, Occluder, Sun
from engine.features.graphics.masking import Mask
from engine.features.graphics.particles import Emitter
from engine.features.graphics.shapes import Shape
from engine.features.graphics.sprites import Sprite
from engine.features.graphics.text import Text
from engine.features.physics import Body, Collider, Joint, Mover, Platformer, Topdown
from engine.features.physics.queries import RayHit
from engine.features.terrain import Terrain
from engine.features.ui.interface import (
    Bar,
    Field,
    Layout,
    Menu,
    Rect,
    Scroll,
    Slider,
    Toggle,
    Widget,
)
from engine.plugin import (
    OUTLINE_FIELDS,
    Amount,
    Color,
    Context,
    Element,
    Entity,
    File,
    FileType,
    Fraction,
    GameError,
    Invalid,
    Loader,
    Number,
    Origin,
    Pair,
    Pass,
    Report,
    Selector,
    Targets,
    Template,
    Transform,
    action,
    component,
    declaration,
    event,
    expansion,
    file_reader,
    function,
    render_pass,
    saved,
    scene_settings,
    suggest,
    system,
    unknown,
)

__all__ = [
    "OUTLINE_FIELDS",
    "Amount",
    "Animation",
    "Bar",
    "Block",
    "Body",
    "Camera",
    "Collider",
    "Color",
    "Context",
    "Drawing",
    "Element",
    "Emitter",
    "Entity",
    "Field",
    "File",
    "FileType",
    "Fraction",
    "Game",
    "GameError",
    "Invalid",
    "Joint",
    "Layout",
    "Light",
    "Loader",
    "Mask",
    "Menu",
    "Mover",
    "Navigator",
    "Neighbours",
    "Number",
    "Occluder",
    "Origin",
    "Overlaps",
    "Pair",
    "Pass",
    "Platformer",
    "RayHit",
    "RayHits",
    "Rect",
    "Report",
    "ScreenEffect",
    "Scroll",
    "Selector",
    "Shape",
    "Slider",
    "Snapshot",
    "Sprite",
    "Sun",
    "Targets",
    "Template",
    "Terrain",
    "Text",
    "Toggle",
    "Topdown",
    "Transform",
    "Vision",
    "Widget",
    "action",
    "component",
    "declaration",
    "event",
    "expansion",
    "file_reader",
    "function",
    "load",
    "loads",
    "render_pass",
    "saved",
    "scene_settings",
    "suggest",
    "system",
    "unknown",
]
