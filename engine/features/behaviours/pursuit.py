"""Going after a target, and turning to it. Points here are complex numbers."""

from typing import Annotated, Any

import esper
import numpy as np

from engine.declare.kinds import SELECTOR, Amount, Place, Reference
from engine.declare.marks import system
from engine.declare.values import Handle, Type
from engine.features.picking import Ray
from engine.logic.simulation import Simulation
from engine.render.stacking import Stacking
from engine.world.components import Store, component
from engine.world.hierarchy import in_parents_terms, places_of

_POINTER = "pointer"


class AimKind(Reference):
    type = Type.ANY

    def __init__(self) -> None:
        super().__init__(SELECTOR)
        self.label = "selector, {entity} or pointer"

    def parse(self, text: str, place: Place) -> Any:
        return None if text.strip() == "none" else self.accept(text, place)

    def accept(self, value: Any, place: Place) -> Any:
        return (
            value
            if isinstance(value, Handle) or value == _POINTER
            else super().accept(value, place)
        )


Aim = Annotated[Any, AimKind()]


class Aims:
    """Finds the targets of one component's entities."""

    def __init__(self, game: Simulation, store: Store, field: str = "target") -> None:
        self.game, self.store, self.column = game, store, store[field]
        self._version: object = None

    def _sort(self) -> None:
        targets = self.column.array[self.store.group.index].tolist()
        self.is_aimed = np.array([target is not None for target in targets])
        self._selecting: dict[str, Any] = {}
        held = []
        for at, target in enumerate(targets):
            if isinstance(target, str):
                self._selecting.setdefault(target, []).append(at)
            elif target:
                held.append((at, target._record.row, target._record.serial))
        self._selecting = {selector: np.array(at) for selector, at in self._selecting.items()}
        self._held = np.array(held, int).reshape(-1, 3).T

    def ways(self) -> Any:
        """From each entity to its target, in the world; 0 for one that has none."""
        game, world, rows = self.game, self.game.world, self.store.group.rows
        if (version := (self.store.group.version, self.column.version)) != self._version:
            self._version = version
            self._sort()
        self.is_found: Any = np.zeros(len(rows), bool)
        self.rows: Any = np.full(len(rows), -1)  # of those targets that are entities
        if not self.is_aimed.any():
            return np.zeros(len(rows), complex)
        here = places_of(world, rows)
        there, (at, targets, serials) = here.copy(), self._held
        if len(at):
            lives = world.transform.having(targets) & (world.serials.array[targets] == serials)
            there[at[lives]] = places_of(world, targets[lives])
            self.is_found[at[lives]], self.rows[at[lives]] = True, targets[lives]
        for selector, at in self._selecting.items():
            if selector == _POINTER and selector not in game.program.catalog.selected:
                stacking = game.resource(Stacking)
                numbers, ray = stacking.order(rows[at])[0], Ray(game)
                z, self.is_found[at] = ray.first_hit().z, True
                there[at] = np.take([ray.at(z, layer) for layer in stacking.layers], numbers)
            elif len(targets := world.groups[selector].rows):
                places = places_of(world, targets)
                for part in np.array_split(at, len(at) * len(targets) // 100_000 + 1):
                    gaps = np.where(
                        targets == rows[part, None], np.inf, abs(places - here[part, None])
                    )
                    nearest = gaps.argmin(axis=1)
                    there[part], self.rows[part] = places[nearest], targets[nearest]
                    self.is_found[part] = gaps.min(axis=1) < np.inf
        return there - here


class _Aiming(esper.Processor):
    _aims: Aims | None = None

    def aims(self, game: Simulation, component: type) -> Aims:
        self._aims = self._aims or Aims(game, game.world.store(component))
        return self._aims


@component
class Follow:
    """Moves the entity straight at a target, by setting `vx` and `vy`."""

    target: Aim | None = None
    """The nearest of a selector, an entity, or `pointer`. With `none`, speeds are left alone."""
    speed: Amount = 200
    """Pixels a second, at most."""
    smoothing: Amount = 0
    """Seconds by which it trails, and so slows as it arrives."""
    distance: Amount = 0
    """How far short it stops."""


@system(stage="motion", needs=Follow)
class Following(_Aiming):
    priority = 2  # before anything reads the speeds

    def process(self, game: Simulation) -> None:
        aims, world = self.aims(game, Follow), game.world
        ways = aims.ways()[aims.is_aimed]
        rows, gaps = aims.store.group.rows[aims.is_aimed], abs(ways)
        speed, smoothing, distance = (
            aims.store[n].array[rows] for n in ("speed", "smoothing", "distance")
        )
        speed = np.clip((gaps - distance) / (smoothing + game.dt), 0, speed)
        speeds = in_parents_terms(world, rows, ways * speed / np.maximum(gaps, 1e-12))
        world.columns["vx"].write(rows, speeds.real)
        world.columns["vy"].write(rows, speeds.imag)


@component
class Face:
    """Turns the entity's own right towards a target, by setting `spin`."""

    target: Aim | None = None
    """As for `<follow>`. When absent, it faces the way it is going."""
    speed: Amount | None = None
    """Degrees a second, at most. It turns at once when absent."""
    offset: float = 0
    """Degrees to turn further: 90 for art that points up."""
    flip: bool = False
    """Sets `flip_x` in place of turning, for things that are seen from the side."""


@system(stage="motion", needs=Face)
class Facing(_Aiming):
    priority = 1  # once the speeds are set

    def process(self, game: Simulation) -> None:
        aims, world = self.aims(game, Face), game.world
        store, rows = aims.store, aims.store.group.rows
        vx, vy, angle, flipped = (
            world.columns[n].array[rows] for n in ("vx", "vy", "angle", "flip_x")
        )
        ways = in_parents_terms(world, rows, aims.ways())
        ways, flips = np.where(aims.is_aimed, ways, vx + 1j * vy), store["flip"].array[rows]
        is_isometric = world.scene_variables.stored["view"] == "isometric"
        across = ways.real - ways.imag * is_isometric  # on the screen
        if (turning := flips & (abs(across) > 1e-3) & ((across < 0) != flipped)).any():
            world.columns["flip_x"].write(rows[turning], ~flipped[turning])
        offset = store["offset"].array[rows]
        wanted = np.angle(ways, deg=True) + np.where(flipped, 180 - offset, offset)
        spin = (
            ((wanted - angle + world.swing("angle", rows) + 180) % 360 - 180)
            * (abs(ways) > 1e-9)
            / game.dt
        )
        most = store["speed"].array[rows].astype(float)
        world.columns["spin"].write(rows[~flips], np.fmin(np.fmax(spin, -most), most)[~flips])
