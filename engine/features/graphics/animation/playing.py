"""The simulation keeps only each animation's time. Frames are looked up when they are asked for."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import esper
import numpy as np

from engine.assets.clips import FrameClip, FrameSet, HasFrames, distinct
from engine.compiler.catalog import STATE
from engine.errors import Invalid
from engine.features.graphics.animation.animation import Animation, no_clip, reels_of
from engine.language.functions import Me
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function, system
from engine.world.columns import Index
from engine.world.entities import record
from engine.world.world import Event

_SLACK = 1e-6  # of a slot or a second; ticks do not add up exactly


@dataclass(eq=False)
class Programme:
    """The reels that some entities have."""

    film: FrameSet
    reels: dict[str, FrameClip]

    def moves(self) -> list[tuple[int, int]]:
        """Each frame with every one that can follow it."""
        runs = ((*r.frames, *[r.frames[0 if r.loop else -1]] * 2) for r in self.reels.values())
        return list(dict.fromkeys(pair for run in runs for pair in itertools.pairwise(run)))


class Timelines:
    """It only reads the game. A reel is cut into slots of equal time, each holding a frame."""

    def __init__(self, scene: SceneInstance) -> None:
        world = self.world = scene.world
        self.store = world.store(Animation)
        self.programmes: dict[int, Programme] = {}  # by row
        self.timing: Any = np.zeros((4, 0))  # by row: first slot, slots a second, seconds, loops
        self.restarted = self.store.watch("clip")  # cleared by the simulation
        self._slots: Any = np.zeros(0, np.float32)
        self._cuts: dict[Any, tuple[int, int, int]] = {}  # first slot, count, and ms to each
        self._programmes: dict[Any, Programme] = {}
        self._filmed: list[Any] = list(world.stores_extending(HasFrames))
        self._changed = self.store.watch("clip", "fps", "clips")
        for filmed in self._filmed:
            for name in filmed.type.film_fields:
                filmed[name].watchers.append(self._changed)

    def refresh(self) -> None:
        world, store = self.world, self.store
        if self.timing.shape[1] < store.capacity:
            self.timing = np.pad(self.timing, ((0, 0), (0, store.capacity - self.timing.shape[1])))
        for row in world.take_changes(self._changed) if self._changed else ():
            if not store.has(row):
                self.programmes.pop(row, None)
                continue
            with world.records[row].blamed():
                programme = self.programmes[row] = self.programme(row)
                key = programme, store["clip"].cells[row], store["fps"].cells[row]
                self.timing[:, row] = self._cut(*key)

    def drop_lost_clips(self) -> None:
        """One that a save was playing may have been edited away."""
        for row in self.store.group.tolist():
            record = self.world.records[row]
            with record.blamed():
                if self.store["clip"].cells[row] not in self.programme(row).reels:
                    self.store["clip"].put(
                        row, record.archetype.constants.get("animation.clip", "")
                    )

    def programme(self, row: int) -> Programme:
        store = next((store for store in self._filmed if store.has(row)), None)
        if store is None:
            raise Invalid("<animation> needs a <sprite> or a <drawing> beside it.")
        fields = [store[name].cells[row] for name in store.type.film_fields]
        clips = self.store["clips"].cells[row]
        if (key := (clips, *map(distinct, fields))) not in self._programmes:
            film = store.type.film(*fields)
            self._programmes[key] = Programme(film, reels_of(film, clips))
        return self._programmes[key]

    def _cut(self, programme: Programme, clip: str, fps: float | None) -> tuple[float, ...]:
        if clip not in programme.reels:
            raise no_clip(clip, programme.reels)
        reel, times = programme.reels[clip], programme.film.milliseconds
        fps = reel.fps or fps or (None if times else 10)
        if (key := (programme, clip, fps is None)) not in self._cuts:
            slots, unit = np.array(reel.frames), 1
            if times and fps is None:
                lengths = np.take(times, slots)
                unit = math.gcd(*lengths.tolist())
                slots = np.repeat(slots, lengths // unit)
            self._cuts[key] = len(self._slots), len(slots), unit
            ending = slots[0] if reel.loop else slots[-1]  # which the last key frame moves towards
            self._slots = np.concatenate([self._slots, slots, [ending] * 2], dtype=np.float32)
        first, count, unit = self._cuts[key]
        rate = fps or 1000 / unit
        return first + _SLACK, rate, count / rate, reel.loop

    def _places(self, index: Index) -> Any:
        self.refresh()
        store, (first, rate, length, _) = self.store, self.timing
        times = store["time"].array
        if fresh := [row for row in self.restarted if self.is_restarting(row)]:
            times = times.copy()
            times[fresh] = 0
        return np.minimum(times[index], length[index]) * rate[index] + first[index]

    def is_restarting(self, row: int) -> bool:
        return self.store["playing"].cells[row] not in (None, self.store["clip"].cells[row])

    def frames(self, index: Index) -> Any:
        slots = self._places(index).astype(np.intp)
        return self._slots.take(slots)

    def moves(self, index: Index) -> tuple[Any, Any, Any]:
        """The frame that each is at, the next, and how far it has got towards that."""
        places = self._places(index)
        slots = places.astype(np.intp)
        return self._slots.take(slots), self._slots.take(slots + 1), places - slots


class _Cues:
    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.timelines = scene.world, scene.resource(Timelines)
        self.store = self.timelines.store
        self._restated = set(self.store.group.tolist())
        if STATE in self.world.columns:
            self.world.columns[STATE].watchers.append(self._restated)

    def follow_states(self) -> None:
        """Chooses the clips of new states."""
        world, store = self.world, self.store
        for row in filter(store.has, world.take_changes(self._restated)):
            if world.records[row].archetype.variables.get("state") == STATE:
                state = world.columns[STATE].cells[row]
                if state != store["stated"].cells[row]:
                    with world.records[row].blamed():
                        if state in self.timelines.programme(row).reels:
                            store["clip"].put(row, state)
                store["stated"].put(row, state)

    def follow(self) -> None:
        """Does that, and winds back the clips that have changed."""
        world, timelines, store = self.world, self.timelines, self.store
        self.follow_states()
        timelines.refresh()
        for row in filter(store.has, world.take_changes(timelines.restarted)):
            if timelines.is_restarting(row):
                store["time"].put(row, 0.0)
                store["is_over"].put(row, False)
            store["playing"].put(row, store["clip"].cells[row])


@system(stage="opening", needs=Animation)
class Cueing(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        if scene.world.is_restored:
            scene.resource(Timelines).drop_lost_clips()
        else:
            scene.resource(_Cues).follow()


@system(stage="settling", needs=Animation)
class FollowingStates(esper.Processor):
    """For what changes after `Playing` has run, or between ticks."""

    def process(self, scene: SceneInstance) -> None:
        scene.resource(_Cues).follow_states()


@system(stage="late", needs=Animation)
class Playing(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        timelines = scene.resource(Timelines)
        store, index = timelines.store, timelines.store.group.index
        times, steps = store["time"].array, store["speed"].array[index] * scene.dt
        times[index] += steps
        store["time"].version += 1
        scene.resource(_Cues).follow()
        _, _, seconds, looping = timelines.timing
        was_over = store["is_over"].array[index].copy()
        store["is_over"].array[index] = is_over = times[index] + _SLACK >= seconds[index]
        over = np.flatnonzero(is_over)
        if len(over):
            rows = over + index.start if isinstance(index, slice) else index[over]
            reached, lengths = times[rows] + _SLACK, seconds[rows]
            loops = looping[rows] > 0
            times[rows] = np.where(loops, np.maximum(reached % lengths - _SLACK, 0), lengths)
            is_heard = "clip_end" in scene.resource(Dispatcher).listeners
            has_ended = (loops & is_heard) | (~loops & ~was_over[over])
            if has_ended.any():
                self._end(scene, timelines, rows[has_ended].tolist())

    def _end(self, scene: SceneInstance, timelines: Timelines, rows: list[int]) -> None:
        ended = defaultdict(list)
        for row in rows:
            clip = timelines.store["clip"].cells[row]
            ended[clip].append(scene.world.records[row])
            if following := timelines.programmes[row].reels[clip].next:
                for name, value in (("clip", following), ("playing", following), ("time", 0.0)):
                    timelines.store[name].put(row, value)
                timelines.store["is_over"].put(row, False)
        for clip, records in ended.items():
            scene.world.events.append(Event("clip_end", records, data={"clip": clip}))
        scene.resource(Dispatcher).flush()
        scene.resource(_Cues).follow()  # so that what a rule goes on to shows in this tick


@function
def frame_of(scene: SceneInstance, entity: Me) -> float:
    """The number of the frame that an entity's `<animation>` has reached."""
    found, timelines = record(entity), scene.resource(Timelines)
    if not timelines.store.has(found.row):
        raise Invalid(f"'{found.label}' has no <animation>.")
    return float(timelines.frames(slice(found.row, found.row + 1))[0])
