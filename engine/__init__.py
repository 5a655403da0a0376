"""A 2D game runtime in which a whole game is one XML file."""

from engine.app.game import Game, load
from engine.declare.kinds import Amount, Color, Fraction, Number, Pair, Selector
from engine.declare.marks import action, declaration, event, function, saved, scene_settings, system
from engine.errors import GameError, Invalid
from engine.features.animation import Animation
from engine.features.blocks import Block
from engine.features.camera import Camera
from engine.features.drawings import Drawing
from engine.features.effects.chain import ScreenEffect
from engine.features.interface import Bar, Field, Layout, Menu, Rect, Scroll, Slider, Toggle, Widget
from engine.features.lighting import Light, Occluder, Sun
from engine.features.masking import Mask
from engine.features.navigation import Navigator
from engine.features.particles import Emitter
from engine.features.physics import Body, Collider, Joint, Mover, Platformer, Topdown
from engine.features.shapes import Shape
from engine.features.sight import Vision
from engine.features.sprites import Sprite
from engine.features.terrain import Terrain
from engine.features.text import Text
from engine.language.elements import Targets
from engine.logic.runs import Context
from engine.render.passes import Pass, render_pass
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
    "Number",
    "Occluder",
    "Pair",
    "Pass",
    "Platformer",
    "Rect",
    "ScreenEffect",
    "Scroll",
    "Selector",
    "Shape",
    "Slider",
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
