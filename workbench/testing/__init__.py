"""For users' own tests: of a sampler, and of a family."""

from .families import FAMILY_CHECKS, Example, check_family
from .samplers import assert_posterior

__all__ = ["FAMILY_CHECKS", "Example", "assert_posterior", "check_family"]
