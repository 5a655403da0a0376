"""Painters and passes that are imported only for a game that needs them."""

from collections.abc import Callable
from typing import Any, TypeVar

from engine.render.atlas import Atlas
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import attach_spec
from engine.schema.spec import Role, Spec

F = TypeVar("F", bound=Callable[[], type])
Condition = Callable[[SceneInstance, Atlas], bool]


def on_demand(role: Role, *components: type, also: Condition | None = None) -> Callable[[F], F]:
    """Marks a function that imports and returns the class of a painter or a pass.

    A renderer makes one as soon as the game uses one of the components, or `also` holds.
    """

    def is_needed(scene: SceneInstance, atlas: Atlas) -> bool:
        return any(map(scene.uses, components)) or bool(also and also(scene, atlas))

    def decorate(load: F) -> F:
        name = f"{load.__module__}.{load.__name__}"
        attach_spec(load, Spec(role, name, load, options={"is_needed": is_needed}))
        return load

    return decorate


def is_needed(spec: Spec, scene: SceneInstance, atlas: Atlas) -> bool:
    return "is_needed" not in spec.options or spec.options["is_needed"](scene, atlas)


def class_of(spec: Spec) -> Any:
    return spec.target() if "is_needed" in spec.options else spec.target
