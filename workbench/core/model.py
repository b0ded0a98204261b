"""What every model has, whether or not it has parameters."""

from abc import ABC
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from .arrays.records import Array, Values, map_arrays
from .columns import Column
from .distributions.distribution import Distribution
from .errors import InputError, NotFixable, NotTaken, counted, unknown
from .grouped import Grouped
from .layouts import Layout
from .parameters import Parameter
from .priors.belief import Belief
from .priors.dials import Dials, dial_for
from .samples import Rows, observed


@dataclass(frozen=True)
class Setup:
    """What the user and the data decide about a family."""

    categories: tuple[str, ...] = ()
    fixed: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    observations: Array | None = None
    """Given real data, all of them, for a family that adapts its basis to their range."""
    weights: Array | None = None
    gaps: bool = False
    """Whether some cells are, or will be, missing."""
    group_rows: Mapping[str, int] = field(default_factory=dict)
    """How many of the observations, in order, belong to each group."""
    columns: tuple[Column, ...] = ()
    """For a function's arguments, what each holds."""
    beside: str = ""
    """The layout's `beside`, where the rows have that second column."""

    def unfixed(self) -> "Setup":
        return replace(self, fixed={})

    def choice_option(self, name: str, choices: tuple[str, ...]) -> str:
        """The first choice is the default."""
        if (value := str(self.options.get(name, choices[0]))) not in choices:
            raise unknown(name, value, choices)
        return value

    def whole_option(self, name: str, default: int, least: int, most: int) -> int:
        value = self.options.get(name, default)
        if (
            isinstance(value, bool)
            or not isinstance(value, int | np.integer)
            or not least <= value <= most
        ):
            raise InputError(
                f"{name} must be a whole number from {least} to {most:,}; it is {value}."
            )
        return int(value)

    def allow(self, fixed: tuple[str, ...] = (), options: tuple[str, ...] = ()) -> None:
        for name in (name for name in self.fixed if name not in fixed):
            problem = unknown("parameter to fix", name, fixed)
            raise NotFixable(problem if fixed else f"{name} cannot be fixed here.", "fix", name)
        for name in (name for name in self.options if name not in options):
            raise NotTaken(unknown("option", name, options), "options", name)


class Model(ABC):
    """A name, a layout and a way to reduce rows. Subclasses are frozen dataclasses."""

    name: ClassVar[str]
    layout: ClassVar[Layout]
    example_truth: ClassVar[Mapping[str, Any]] = {}
    """Typical parameter values, for `workbench new` and the common checks."""
    own_basis: ClassVar[tuple[str, ...]] = ()
    """Parameters in a basis that `build` fits to the data. Each group then gets its own basis, and
    groups are not compared on these."""
    integrates_to_one: ClassVar[bool] = True
    method_advice: ClassVar[str] = ""
    """What to tell a user who asks for a method that the model lacks."""
    class_methods: ClassVar[tuple[str, ...]] = ("ml",)
    """Those by which it classifies, unless others are asked for."""

    beside: str = ""
    """The layout's `beside`, where the model was built for rows with that second column."""

    @classmethod
    def build(cls, setup: Setup) -> "Model":
        setup.allow()
        return cls()

    @classmethod
    def build_truth(cls, setup: Setup, given: Mapping[str, Any]) -> Any:
        """The member of this family that a study's `[truth]` table describes."""
        raise InputError(f"{cls.name} cannot be a truth. Add a key: family, scipy or mixture.")

    @classmethod
    def own_data(cls) -> dict[str, Array] | None:
        """The observations of a model that holds them itself, by column."""
        return None

    @classmethod
    def build_given(cls, setup: Setup) -> "tuple[Model, Values]":
        """The member whose every parameter `setup.fixed` gives, and those values."""
        raise NotFixable(f"{cls.name} has no parameter to fix.")

    @property
    def title(self) -> str:
        return self.name

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return ()

    @property
    def free_parameters(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if not parameter.derived)

    @property
    def dimension(self) -> int:
        return sum(p.size - p.simplex for p in self.free_parameters)

    @property
    def outline(self) -> Distribution | None:
        """A distribution with undefined values, of the kind that the model always gives."""
        return None

    def statistics(self, observations: Array, weights: Array) -> Any:
        """Reduce observations of shape (fits, n). By default they are kept."""
        return observed(
            [
                Rows(*map(np.ascontiguousarray, (x, w))) if w.all() else Rows(x[w > 0], w[w > 0])
                for x, w in zip(observations, weights, strict=True)
            ]
        )

    def no_data(self, fits: int) -> Any:
        return self.statistics(np.empty((fits, 0)), np.empty((fits, 0)))

    def merge(self, first: Any, second: Any) -> Any:
        """The statistics of two samples together. By default they add."""
        return map_arrays(np.add, first, second)

    def describe(self, data: Any) -> str:
        """What the first fit's data were understood to be."""
        return counted(data.n[0], "observation")

    @property
    def row_exposure(self) -> float | None:
        """Where counts have exposures, that of the next observation."""
        return None

    def log_scores(self, law: Any, rows: Array) -> Array:
        """With `beside`: the log probability, by row and then fit, that a predictive gives rows."""
        raise NotImplementedError

    def presets(self) -> Mapping[str, Belief]:
        return {}

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return ()

    @property
    def default_prior(self) -> str:
        return next(iter(self.presets()), "none")

    def dials(self, seen: Array) -> Dials:
        """The sliders of `explore`; by default, one for each prior key. The observations `seen`
        may say where they start and how far they reach."""
        preset = self.presets().get(self.default_prior)
        stated = preset.hyperparameters() if preset and preset.proper()[0] else {}
        return Dials([dial_for(key, stated.get(key.name, np.nan)) for key in self.prior_keys])

    def read_prior(self, given: str | Mapping[str, Any] | None) -> Belief | None:
        if given is not None:
            raise InputError(f"{self.name} takes no prior.")
        return None

    def under(self, prior: Belief | None) -> "Model":
        """The model that goes with a prior, where a prior's keys may change more than the prior."""
        return self

    def predicted_part(self, observations: Array) -> Array | None:
        """The part of these observations that the predictive is a distribution of, if any is."""
        return observations

    @property
    def outcome_name(self) -> str:
        """What is predicted, such as "log(y)", where the model chooses that among its columns."""
        return ""

    @property
    def transforms_outcome(self) -> bool:
        """Whether that is other than a column as it stands."""
        return False

    @property
    def axis_names(self) -> str:
        """Where the model knows them: the predictor's, if it has one, and then the outcome's."""
        return ""

    @property
    def scores_new_rows(self) -> bool:
        return self.integrates_to_one

    @classmethod
    def layout_for(cls, setup: Setup) -> Layout:
        """Where fixed parameters or options change what an observation is."""
        return cls.layout

    @classmethod
    def truth_categories(cls, given: Mapping[str, Any]) -> tuple[str, ...]:
        """The labels that a truth implies: its first vector's keys, or else 1, 2, 3 and so on."""
        for key, value in given.items():
            if isinstance(value, Mapping) and key != "options":
                return tuple(value)
            if isinstance(value, list):
                return numbered(len(value))
        return ()

    @classmethod
    def for_classes(cls, setup: Setup) -> Grouped | None:
        """A joint fit of the columns that `setup.categories` names. With none, a classifier gives
        each column this family and takes them as independent."""
        return None


def numbered(count: int) -> tuple[str, ...]:
    return tuple(str(position + 1) for position in range(count))
