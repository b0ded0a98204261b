"""Simulation-based calibration: a true value drawn from the prior ranks uniformly among the draws
of a right sampler. It needs no exact posterior."""
