"""Written by tools/generate. Do not edit."""

from typing import Any

import engine.features.audio.sources
import engine.features.gameplay.behaviours.bounds
import engine.features.gameplay.behaviours.pursuit
import engine.features.gameplay.behaviours.routes
import engine.features.gameplay.behaviours.timed
import engine.features.gameplay.grids.board
import engine.features.gameplay.navigation.navigator
import engine.features.gameplay.sight.vision
import engine.features.graphics.animation.animation
import engine.features.graphics.camera
import engine.features.graphics.drawings.artwork
import engine.features.graphics.drawings.drawing
import engine.features.graphics.effects.builtin
import engine.features.graphics.effects.custom
import engine.features.graphics.height.blocks
import engine.features.graphics.height.landscape
import engine.features.graphics.lighting.components
import engine.features.graphics.masking.components
import engine.features.graphics.particles.elements
import engine.features.graphics.render_textures.texture
import engine.features.graphics.shapes.line
import engine.features.graphics.shapes.shape
import engine.features.graphics.shapes.trail
import engine.features.graphics.sprites.sprite
import engine.features.graphics.text.text
import engine.features.physics.components
import engine.features.physics.joints
import engine.features.physics.platformer
import engine.features.physics.topdown
import engine.features.terrain.decals
import engine.features.terrain.terrain_map
import engine.features.tiles.tiles
import engine.features.ui.interface.rects
import engine.features.ui.interface.widgets
import engine.world.components
from engine.schema.values import EntityBase
from engine.world.entities import Entity

class EntityAttributes(EntityBase):
    x: float
    """Pixels from the left. Setting it teleports, but a collider's small step can hit things."""
    y: float
    """Pixels from the top. Setting it teleports in the same way."""
    angle: float
    """Degrees clockwise."""
    scale: float
    """How large it and its children are drawn and collide."""
    flip_x: bool
    """Mirrors it and its children, left to right."""
    vx: float
    """Pixels a second to the right."""
    vy: float
    """Pixels a second down."""
    spin: float
    """Degrees a second clockwise."""
    elevation: float
    """How high it is drawn above the ground or its parent, in a view with height."""
    layer: str | None
    """The layer it is drawn on. When absent, its parent's, or `main`."""
    z: float
    """Higher is drawn later within a layer. It adds to the parent's."""
    visible: bool
    """Whether it and its children are drawn."""
    animation: engine.features.graphics.animation.animation.Animation | Any
    artwork: engine.features.graphics.drawings.artwork.Artwork | Any
    audio: engine.features.audio.sources.Audio | Any
    bar: engine.features.ui.interface.widgets.Bar | Any
    block: engine.features.graphics.height.blocks.Block | Any
    bloom: engine.features.graphics.effects.builtin.Bloom | Any
    blur: engine.features.graphics.effects.builtin.Blur | Any
    body: engine.features.physics.components.Body | Any
    camera: engine.features.graphics.camera.Camera | Any
    cell: engine.features.gameplay.grids.board.Cell | Any
    collider: engine.features.physics.components.Collider | Any
    confine: engine.features.gameplay.behaviours.bounds.Confine | Any
    decal: engine.features.terrain.decals.Decal | Any
    drawing: engine.features.graphics.drawings.drawing.Drawing | Any
    effect: engine.features.graphics.effects.custom.Effect | Any
    emitter: engine.features.graphics.particles.elements.Emitter | Any
    face: engine.features.gameplay.behaviours.pursuit.Face | Any
    fade: engine.features.graphics.effects.builtin.Fade | Any
    field: engine.features.ui.interface.widgets.Field | Any
    follow: engine.features.gameplay.behaviours.pursuit.Follow | Any
    grade: engine.features.graphics.effects.builtin.Grade | Any
    grid: engine.features.gameplay.grids.board.Grid | Any
    heat: engine.features.graphics.effects.builtin.Heat | Any
    joint: engine.features.physics.joints.Joint | Any
    ladder: engine.features.physics.platformer.Ladder | Any
    landscape: engine.features.graphics.height.landscape.Landscape | Any
    layout: engine.features.ui.interface.rects.Layout | Any
    lifetime: engine.features.gameplay.behaviours.timed.Lifetime | Any
    light: engine.features.graphics.lighting.components.Light | Any
    line: engine.features.graphics.shapes.line.Line | Any
    mask: engine.features.graphics.masking.components.Mask | Any
    matte: engine.features.graphics.masking.components.Matte | Any
    menu: engine.features.ui.interface.widgets.Menu | Any
    mover: engine.features.physics.components.Mover | Any
    navigator: engine.features.gameplay.navigation.navigator.Navigator | Any
    occluder: engine.features.graphics.lighting.components.Occluder | Any
    oscillate: engine.features.gameplay.behaviours.timed.Oscillate | Any
    platformer: engine.features.physics.platformer.Platformer | Any
    popup: engine.features.ui.interface.rects.Popup | Any
    rect: engine.features.ui.interface.rects.Rect | Any
    render_texture: engine.features.graphics.render_textures.texture.RenderTexture | Any
    route: engine.features.gameplay.behaviours.routes.Route | Any
    scroll: engine.features.ui.interface.rects.Scroll | Any
    shader: engine.features.graphics.effects.custom.Shader | Any
    shape: engine.features.graphics.shapes.shape.Shape | Any
    shockwave: engine.features.graphics.effects.builtin.Shockwave | Any
    slider: engine.features.ui.interface.widgets.Slider | Any
    slot: engine.features.ui.interface.widgets.Slot | Any
    sprite: engine.features.graphics.sprites.sprite.Sprite | Any
    sun: engine.features.graphics.lighting.components.Sun | Any
    terrain: engine.features.terrain.terrain_map.Terrain | Any
    text: engine.features.graphics.text.text.Text | Any
    tiles: engine.features.tiles.tiles.Tiles | Any
    toggle: engine.features.ui.interface.widgets.Toggle | Any
    tonemap: engine.features.graphics.effects.builtin.Tonemap | Any
    topdown: engine.features.physics.topdown.Topdown | Any
    trail: engine.features.graphics.shapes.trail.Trail | Any
    transform: engine.world.components.Transform | Any
    vignette: engine.features.graphics.effects.builtin.Vignette | Any
    vision: engine.features.gameplay.sight.vision.Vision | Any
    widget: engine.features.ui.interface.widgets.Widget | Any
    wrap: engine.features.gameplay.behaviours.bounds.Wrap | Any
    @property
    def name(self) -> str: ...
    @property
    def id(self) -> int: ...
    @property
    def parent(self) -> Entity | Any: ...
    @property
    def children(self) -> list[Entity]: ...
    @property
    def world_x(self) -> float: ...
    @property
    def world_y(self) -> float: ...
    @property
    def world_angle(self) -> float: ...
