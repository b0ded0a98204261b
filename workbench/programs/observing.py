"""What a plain model observes on one data set, and new data that it generates in their place."""

from dataclasses import dataclass

import numpy as np
from pymc.distributions.censored import CensoredRV
from pytensor.graph.traversal import ancestors

from workbench.core import Values
from workbench.methods.mcmc.textbook import in_numpy

from .sample import Sample
from .structure.reading import observations_of


@dataclass(frozen=True)
class Observing:
    sample: Sample

    def constants(self) -> Values:
        """PyMC compares these with the model's own, to tell which draws it may reuse."""
        model = self.sample.model
        observed = set(ancestors([model.rvs_to_values[rv] for rv in model.observed_RVs]))
        return {
            each.name: each.eval(mode=in_numpy())
            for each in model.data_vars
            if each not in observed
        }

    def censored(self) -> Values:
        model = self.sample.model
        seen = observations_of(model)
        return {
            rv.name: np.any(
                [seen[rv.name] == end.eval(mode=in_numpy()) for end in rv.owner.inputs[1:3]], axis=0
            )
            for rv in model.observed_RVs
            if isinstance(rv.owner.op, CensoredRV)
        }

    def replicates(self, values: Values, rng: np.random.Generator) -> Values:
        graphs, shapes = self.sample.compiled.graphs, self.sample.reading.shapes
        drawn = [
            graphs.simulate(
                self.sample.inputs,
                {k: x.reshape(shapes[k]) for k, x in zip(shapes, draw, strict=True)},
                rng,
            )[1]
            for draw in zip(*(values[name] for name in shapes), strict=True)
        ]
        return dict(zip(graphs.term_names, map(np.array, zip(*drawn, strict=True)), strict=False))

    def prior_draws(self, count: int, rng: np.random.Generator) -> Values:
        graphs = self.sample.compiled.graphs
        drawn = [graphs.simulate(self.sample.inputs, {}, rng)[0] for _ in range(count)]
        return {
            p.name: np.reshape([each[p.name] for each in drawn], (count, -1) if p.labels else count)
            for p in self.sample.reading.parameters
            if not p.derived
        }
