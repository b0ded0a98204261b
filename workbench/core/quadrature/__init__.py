"""Posteriors with no closed form, by adaptive quadrature."""
