"""`check`: any sampler's draws against the exact posterior."""
