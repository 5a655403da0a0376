"""A 2D game runtime in which a whole game is one XML file."""

import atexit

from engine.world.collector import making_permanent, skip_last_collections

atexit.register(skip_last_collections)  # first, so that it runs after those registered later

with making_permanent():  # garbage collection would make importing a sixth slower
    from engine.app.game import Game, load, loads
    from engine.app.query_results import Neighbours, Overlaps, RayHits
    from engine.app.windowless import Snapshot
    from engine.features.audio import Audio
    from engine.features.gameplay.navigation import Navigator
    from engine.features.gameplay.sight import Vision
    from engine.features.graphics.animation import Animation
    from engine.features.graphics.camera import Camera
    from engine.features.graphics.drawings import Artwork, Drawing
    from engine.features.graphics.effects.chain import ScreenEffect
    from engine.features.graphics.height.blocks import Block
    from engine.features.graphics.lighting import Light, Occluder, Sun
    from engine.features.graphics.masking import Mask
    from engine.features.graphics.particles import Emitter
    from engine.features.graphics.shapes import Line, Shape, Trail
    from engine.features.graphics.sprites import Sprite
    from engine.features.graphics.text import Text
    from engine.features.physics import Body, Collider, Joint, Mover, Platformer, Topdown
    from engine.features.physics.queries import RayHit
    from engine.features.terrain import Terrain
    from engine.features.tiles import TileGrid, Tiles
    from engine.features.ui.interface import (
        Bar,
        Field,
        Layout,
        Menu,
        Popup,
        Rect,
        Scroll,
        Slider,
        Slot,
        Toggle,
        Widget,
    )
    from engine.language.functions import markup
    from engine.plugin import (
        INTERNAL,
        OUTLINE_FIELDS,
        Amount,
        Canvas,
        Color,
        ColorPoints,
        Context,
        CssGradient,
        Drawable,
        Element,
        Entity,
        EntityColumns,
        EntityRef,
        File,
        FileType,
        Fraction,
        GameError,
        ImageFile,
        Invalid,
        Loader,
        Number,
        OneOf,
        Origin,
        Outlined,
        Pair,
        Pass,
        Polyline,
        Report,
        Selector,
        Targets,
        Template,
        Transform,
        Translatable,
        action,
        component,
        declaration,
        event,
        expansion,
        file_reader,
        function,
        render_pass,
        reuse,
        saved,
        scene_settings,
        suggest,
        system,
        unknown,
        world_point,
    )

__all__ = [
    "INTERNAL",
    "OUTLINE_FIELDS",
    "Amount",
    "Animation",
    "Artwork",
    "Audio",
    "Bar",
    "Block",
    "Body",
    "Camera",
    "Canvas",
    "Collider",
    "Color",
    "ColorPoints",
    "Context",
    "CssGradient",
    "Drawable",
    "Drawing",
    "Element",
    "Emitter",
    "Entity",
    "EntityColumns",
    "EntityRef",
    "Field",
    "File",
    "FileType",
    "Fraction",
    "Game",
    "GameError",
    "ImageFile",
    "Invalid",
    "Joint",
    "Layout",
    "Light",
    "Line",
    "Loader",
    "Mask",
    "Menu",
    "Mover",
    "Navigator",
    "Neighbours",
    "Number",
    "Occluder",
    "OneOf",
    "Origin",
    "Outlined",
    "Overlaps",
    "Pair",
    "Pass",
    "Platformer",
    "Polyline",
    "Popup",
    "RayHit",
    "RayHits",
    "Rect",
    "Report",
    "ScreenEffect",
    "Scroll",
    "Selector",
    "Shape",
    "Slider",
    "Slot",
    "Snapshot",
    "Sprite",
    "Sun",
    "Targets",
    "Template",
    "Terrain",
    "Text",
    "TileGrid",
    "Tiles",
    "Toggle",
    "Topdown",
    "Trail",
    "Transform",
    "Translatable",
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
    "markup",
    "render_pass",
    "reuse",
    "saved",
    "scene_settings",
    "suggest",
    "system",
    "unknown",
    "world_point",
]
