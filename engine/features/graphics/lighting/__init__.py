"""Lights, and the shadows of terrain and occluders."""

from engine.features.graphics.lighting.components import (
    COLOR_PLANES,
    WHITE,
    Ambience,
    Light,
    Occluder,
    Sun,
)
from engine.render.atlas import Atlas
from engine.render.on_demand import on_demand
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function
from engine.schema.spec import Role

__all__ = ["Ambience", "Light", "Occluder", "Sun", "light_at", "load_lighting_pass"]


@function
def light_at(scene: SceneInstance, x: float, y: float) -> float:
    """How bright white would look at a point: 0 is black, 1 is full light, and it can be more."""
    from engine.features.graphics.lighting.light_level import light_level

    return light_level(scene, complex(x, y))


def _is_shaded(scene: SceneInstance, atlas: Atlas) -> bool:
    """Ambient light and an image's lighting maps show even where there is no lamp."""
    return (
        "ambient" in scene.program.catalog.used
        or scene.world.scene_variables.stored["ambient"] != WHITE
        or any(page.keys() - COLOR_PLANES for page in atlas.pages)
    )


@on_demand(Role.PASS, Light, Sun, also=_is_shaded)
def load_lighting_pass() -> type:
    from engine.features.graphics.lighting.lightmap import Lighting

    return Lighting
