"""The forward algorithm as a PyTensor operation, so that a PyMC model can sum the states out."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from .forward_backward import expectations


class StateSum(Op):  # type: ignore[misc]
    """`expectations`, of the logarithms of the initial and transition probabilities."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Any:
        given = [pt.as_tensor(each) for each in inputs]
        return Apply(self, given, [pt.dvector(), *(each.type() for each in given[:3])])

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        found = expectations(np.exp(inputs[0]), np.exp(inputs[1]), *inputs[2:])
        for output, value in zip(outputs, found, strict=True):
            output[0] = value

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        scaled = [pt.shape_padright(cotangents[0], each.ndim - 1) * each for each in outputs[1:]]
        return [*scaled, pt.zeros_like(inputs[3])]


@register_funcify_default_op_cache_key(StateSum)  # type: ignore[untyped-decorator]
def _in_numba(op: Any, **_: Any) -> Any:
    @numba_njit  # type: ignore[untyped-decorator]
    def state_sum(log_initial: Any, log_matrix: Any, log_emissions: Any, starts: Any) -> Any:
        return expectations(np.exp(log_initial), np.exp(log_matrix), log_emissions, starts)

    return state_sum
