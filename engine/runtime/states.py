"""State machines. An entity's variable `state` selects which `<state>` has its rules active."""

from collections import defaultdict

from engine.compiler.catalog import STATE
from engine.errors import unknown
from engine.runtime.scene import SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.world.entities import Record
from engine.world.world import Event, by_age


class States:
    """An entity leaves a state at once, but enters the next only when all events are delivered.

    Otherwise one key press could carry it through several states.
    """

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.scheduler = scene.world, scene.resource(Scheduler)
        self.state_ids = scene.program.catalog.states  # by name; 0 is no state
        self._names = {number: name for name, number in self.state_ids.items()}
        self.changed: set[int] = set()
        # Entities between states, and the state that each left.
        self.entering: dict[Record, str] = {}
        if self.state_ids:
            self.world.columns[STATE].watchers.append(self.changed)

    def leave(self) -> None:
        """Queues `exit` for each entity whose variable `state` has changed."""
        world, active = self.world, self.world.states.cells
        leaving: dict[tuple[str, str], list[Record]] = defaultdict(list)
        for row in world.take_changes(self.changed):
            record, wanted = world.records[row], world.columns[STATE].cells[row]
            if not (record and record.alive and record.archetype.states):
                continue
            if wanted not in record.archetype.states:
                raise record.located_error(unknown("state", wanted, record.archetype.states))
            if active[row] != self.state_ids[wanted]:
                previous = self.entering.setdefault(record, self._names.get(active[row], ""))
                if active[row]:
                    leaving[previous, wanted].append(record)
                active[row] = 0
        for (previous, wanted), records in leaving.items():
            self.scheduler.cancel(records, self.state_ids[previous])
            world.events.append(Event("exit", records, data={"state": previous, "next": wanted}))

    def enter(self) -> None:
        world, entering, self.entering = self.world, self.entering, {}
        arrivals: dict[tuple[str, str], list[Record]] = defaultdict(list)
        for record in sorted(entering, key=by_age):
            if record.alive:
                state = world.columns[STATE].cells[record.row]
                number = world.states.cells[record.row] = self.state_ids[state]
                arrivals[entering[record], state].append(record)
                for rule in record.archetype.rules.get("timer", ()):
                    if rule.state == number:
                        # Carry over the rounding of the timer that led here, so that a chain of
                        # states does not drift.
                        remainder = self.scheduler.timer_remainders.get(record, 0.0)
                        self.scheduler.start_timers(rule, [record], max(remainder, -0.5))
        for (previous, state), records in arrivals.items():
            data = {"state": state, "previous": previous}
            world.events.append(Event("enter", records, None, data, records[0].archetype.origin))
