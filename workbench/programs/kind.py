"""A user's function, in the form in which the engine looks a model up and builds it.

Nothing here imports PyMC, which is slow, until a model is built.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from workbench.core import Array, InputError, Model, Parameter, Setup, Values
from workbench.core.errors import NotFixable, NotTaken
from workbench.core.layouts import Arguments
from workbench.core.priors.dials import Dials, dial_for

from .structure.built import as_function, is_built, own_columns
from .structure.function import Function


class Plain(Model):
    function: ClassVar[Function]
    source: ClassVar[Any]
    """The function or the built model, as the user gave it."""

    @classmethod
    def build(cls, setup: Setup) -> Model:
        from .program import Program

        cls.refuse_settings(setup.fixed, setup.options)
        if setup.observations is None:
            raise InputError(f"{cls.name} is a PyMC model, which is built from data.")
        return Program.on(cls.function, setup, {})

    def dials(self, seen: Array) -> Dials:
        defaults = self.function.defaults.items()
        return Dials([dial_for(Parameter(k), v) for k, v in defaults if type(v) in (int, float)])

    @classmethod
    def build_given(cls, setup: Setup) -> tuple[Model, Values]:
        program: Any = cls.build(setup.unfixed())
        if {parameter.name for parameter in program.free_parameters} - setup.fixed.keys():
            cls.refuse_settings(setup.fixed, {})
        return program, program.read_values(setup.fixed)

    @classmethod
    def refuse_settings(cls, fixed: Mapping[str, Any], options: Mapping[str, Any]) -> None:
        if fixed or options:
            raise (NotTaken if options else NotFixable)(
                f"{cls.name} is a PyMC model, which takes no --fix or --option, unless every "
                "parameter is fixed. Make the value an argument with a default, and set it with "
                "--prior.",
                "options" if options else "fix",
                next(iter(options or fixed)),
            )

    @classmethod
    def own_data(cls) -> dict[str, Array] | None:
        """With no columns to give, a single one with no name stands for its rows."""
        if cls.function.arguments and not is_built(cls.source):
            return None
        from .structure.observed import observations_of

        model = cls.source if is_built(cls.source) else cls.function.build({}, {})
        if cls.function.arguments:
            return own_columns(model)
        lengths = [len(np.atleast_1d(each)) for each in observations_of(model).values()]
        return {"": np.zeros(max(lengths, default=1))}


def is_plain(candidate: object) -> bool:
    return is_built(candidate) or (callable(candidate) and not isinstance(candidate, type))


def kind_of(source: Any, name: str | None = None) -> type[Plain]:
    function = as_function(source) if is_built(source) else Function.of(source, name)
    members = {
        "function": function,
        "source": staticmethod(source),
        "name": function.name,
        "layout": Arguments(function.arguments),
    }
    return type(function.name, (Plain,), members)
