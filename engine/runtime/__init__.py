"""Rules, actions and timers, and the simulation that runs them."""
