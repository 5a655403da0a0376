"""A 2D game runtime in which a whole game is one XML file."""

from engine.app.game import Game, load
from engine.app.query_results import Neighbours, Overlaps, RayHits
from engine.app.windowless import Snapshot
from engine.compiler.elements import Targets
from engine.errors import GameError, Invalid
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
from engine.render.passes import Pass, render_pass
from engine.runtime.runs import Context
from engine.schema.decorators import (
    action,
    declaration,
    event,
    function,
    saved,
    scene_settings,
    system,
)
from engine.schema.field_types import Amount, Color, Fraction, Number, Pair, Selector
from engine.world.components import Transform, component
from engine.world.entities import Entity

__all__ = [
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
    "Emitter",
    "Entity",
    "Field",
    "Fraction",
    "Game",
    "GameError",
    "Invalid",
    "Joint",
    "Layout",
    "Light",
    "Mask",
    "Menu",
    "Mover",
    "Navigator",
    "Neighbours",
    "Number",
    "Occluder",
    "Overlaps",
    "Pair",
    "Pass",
    "Platformer",
    "RayHit",
    "RayHits",
    "Rect",
    "ScreenEffect",
    "Scroll",
    "Selector",
    "Shape",
    "Slider",
    "Snapshot",
    "Sprite",
    "Sun",
    "Targets",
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
    "function",
    "load",
    "render_pass",
    "saved",
    "scene_settings",
    "system",
]
