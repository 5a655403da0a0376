import esper

import engine


@engine.component
class Drift:
    """Slides to the right."""

    speed: float = 10.0


@engine.system
class DriftOneByOne(esper.Processor):
    def process(self, game: engine.Game) -> None:
        if game.eval("game.form == 'loop'"):
            for _, (transform, drift) in esper.get_components(engine.Transform, Drift):
                transform.x += drift.speed * game.dt


@engine.system
class DriftOnColumns(esper.Processor):
    def process(self, game: engine.Game) -> None:
        if game.eval("game.form == 'columns'"):
            with game.columns(engine.Transform, Drift) as (transform, drift):
                transform.x += drift.speed * game.dt
