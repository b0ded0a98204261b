"""ML, quadrature and MCMC for a plain model."""
