import esper

import engine


@engine.component
class Fuel:
    litres: float = 100


@engine.system
class Burning(esper.Processor):
    def process(self, game):
        for _, fuel in esper.get_component(Fuel):
            fuel.litres -= 0.5
