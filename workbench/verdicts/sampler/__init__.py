"""Whether a sampler's draws are right."""
