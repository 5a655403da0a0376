"""The component that both flocking plugins steer."""

import engine


@engine.component
class Boid:
    """Flies with the boids around it."""

    sight: engine.Amount = 60
    """How far away it notices others, in pixels."""
    speed: engine.Amount = 150
    """Pixels a second."""
    cohesion: float = 1.5
    """How strongly it heads for the middle of its neighbours."""
    alignment: float = 3
    """How strongly it matches their velocity."""
    separation: float = 2600
    """How strongly it avoids the nearest."""
