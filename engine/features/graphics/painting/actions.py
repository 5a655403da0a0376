"""The `<paint>` and `<wipe>` actions."""

from collections.abc import Mapping
from typing import Annotated, Any

from engine.compiler.elements import Targets
from engine.errors import Invalid
from engine.features.graphics.render_textures.pixels import PaintedTextures
from engine.features.graphics.render_textures.texture import RenderTexture
from engine.geometry.pose import IDENTITY
from engine.render.meshes import Blend
from engine.runtime.factory import Factory
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.colors import pack_color
from engine.schema.decorators import action
from engine.schema.field_types import Amount, Color, Reference
from engine.schema.spec import OneOf
from engine.world.entities import Entity, Record, pose_of, record

_WORK = 100  # one stamp takes about as long as this many loop iterations


def _textures(scene: SceneInstance, targets: list[Entity]) -> list[Record]:
    records = list(map(record, targets))
    for each in records:
        if not scene.world.store(RenderTexture).has(each.row):
            raise Invalid(f"'{each.label}' has no <render_texture>.")
    return records


@action
class Paint:
    """Leaves a picture of an entity or a template, with its children, on a render texture."""

    into: Targets
    """The entities whose `<render_texture>` takes it, wherever that lies in the world."""
    template: Annotated[Annotated[str, Reference("template")] | None, OneOf("look")] = None
    """A template to paint, where `self` is. Its rules do not run."""
    target: Annotated[Targets | None, OneOf("look")] = None
    """The entities to paint, as they are now. `self` when absent."""
    x: float | None = None
    """Where to paint it instead, in the world."""
    y: float | None = None
    """The y of that point."""
    angle: float | None = None
    """Its angle, in place of its own."""
    scale: Amount | None = None
    """Its scale, in place of its own."""
    tint: Color = "white"
    """A colour to multiply it by. A translucent one paints faintly."""
    blend: Blend | None = None
    """How it mixes with what is there, in place of its own way. `erase` rubs out."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        from engine.features.graphics.painting.brush import Brush

        textures = _textures(scene, self.into)
        changes: Mapping[str, Any] = {
            name: value
            for name in ("x", "y", "angle", "scale")
            if (value := getattr(self, name)) is not None
        }
        if self.template:
            here = IDENTITY if context.entity is None else pose_of(record(context.entity))
            changes = {"x": here.x, "y": here.y, **changes}
            models = [scene.resource(Factory).spawn(self.template, {}, None)]
        else:
            models = list(map(record, context.subjects(self.target)))
        try:
            for model in models:
                scene.game.count_work(_WORK)
                pose = pose_of(model)._replace(**changes)
                scene.resource(Brush).paint(
                    textures, model, pose, pack_color(self.tint), self.blend
                )
        finally:
            if self.template:
                scene.world.discard(models)


@action
class Wipe:
    """Removes all that has been painted on a render texture."""

    target: Targets | None = None
    """The entities that have it. `self` when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        for each in _textures(scene, context.subjects(self.target)):
            scene.resource(PaintedTextures).wipe(each)
