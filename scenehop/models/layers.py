"""A linear layer for inference on one short text, where the cost of each call and each pass over memory shows."""

import torch
from torch import Tensor
from torch.nn import functional

USUAL_ROWS = 64  # the usual number of tokens, for which oneDNN lays the weights out


class FusedLinear:
    """On an x86 CPU the weights are laid out once, and oneDNN applies what follows the product in the same pass."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
        self._is_packed = weight.is_cpu and is_x86 and torch.backends.mkldnn.is_available()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_ROWS) if self._is_packed else weight
        self._bias = bias

    def __call__(self, x: Tensor) -> Tensor:
        if self._is_packed:
            return torch.ops.mkldnn._linear_pointwise(x, self._weight, self._bias, "none", [], "")
        return functional.linear(x, self._weight, self._bias)

    def gelu(self, x: Tensor, approximate: str = "none") -> Tensor:
        """The GELU of the layer's output."""
        if self._is_packed:
            return torch.ops.mkldnn._linear_pointwise(x, self._weight, self._bias, "gelu", [], approximate)
        return functional.gelu(self(x), approximate=approximate)

    def plus(self, x: Tensor, residual: Tensor) -> Tensor:
        """The layer's output, added to `residual`."""
        if self._is_packed:
            return torch.ops.mkldnn._linear_pointwise.binary(x, residual, self._weight, self._bias, "add")
        return residual + self(x)
