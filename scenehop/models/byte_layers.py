"""A linear layer in 8-bit integers, for x86 CPUs."""

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

from scenehop.models.layers import USUAL_ROWS

Floats = NDArray[np.float32]


def has_byte_products(device: torch.device) -> bool:
    """Whether the device multiplies bytes faster than floats, as a CPU with AVX2 does."""
    has_avx2 = torch.cpu.get_capabilities().get("avx2", False)
    return device.type == "cpu" and bool(has_avx2) and torch.backends.mkldnn.is_available()


class ByteLinear:
    """Stands in for a FusedLinear of float32. Each token has its own scale, as a few have far larger numbers."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._scales = _scales(weight)
        levels = (weight / self._scales[:, None]).round_()
        self._weight = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), [USUAL_ROWS, weight.shape[1]])
        self._zeros, self._bias = torch.zeros(len(weight), dtype=torch.long), bias
        self._sums = (levels.sum(1) * self._scales).numpy()

    def __call__(self, x: Tensor) -> Tensor:
        codes, steps, zeros = _as_bytes(x.reshape(-1, x.shape[-1]).numpy())
        output = self._product(codes, 1.0, 0, None)
        _rescale(output.numpy(), steps, zeros, self._sums, self._bias.numpy())
        return output.view(*x.shape[:-1], -1)

    def gelu(self, x: Tensor, approximate: str = "none") -> Tensor:
        """The GELU of the layer's output. So that oneDNN can apply it, all tokens share a scale: normalise them."""
        codes, (step,), (zero,) = _as_bytes(x.reshape(1, -1).numpy())
        return self._product(codes.reshape(x.shape), float(step), int(zero), self._bias, "gelu", approximate)

    def plus(self, x: Tensor, residual: Tensor) -> Tensor:
        """The layer's output, added to `residual`."""
        return self(x).add_(residual)

    def _product(
        self, codes: NDArray[np.uint8], step: float, zero: int, bias: Tensor | None, then: str = "none", how: str = ""
    ) -> Tensor:
        weight = self._weight, self._scales, self._zeros, bias
        return torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(codes), step, zero, *weight, 1.0, 0, torch.float32, then, [], how
        )


def _scales(weight: Tensor) -> Tensor:
    """Each row's step. A CPU without VNNI adds two neighbouring products in 16 bits, so their sum must fit too."""
    left, right = weight[:, 0::2], weight[:, 1::2]
    return torch.maximum(weight.abs().amax(1), (left + right).abs_().amax(1)).clamp(min=1e-12) / 127


@njit(cache=True, nogil=True, fastmath=True)
def _as_bytes(rows: Floats) -> tuple[NDArray[np.uint8], Floats, Floats]:
    """The codes, and each row's step and zero: a number is its code less the zero, times the step."""
    codes, steps, zeros = (
        np.empty(rows.shape, np.uint8),
        np.empty(len(rows), np.float32),
        np.empty(len(rows), np.float32),
    )
    bits = rows.view(np.int32)
    for n in range(len(rows)):
        lowest, highest = np.uint32(0), np.int32(0)  # as integers, the floats are compared with SIMD
        for at in range(rows.shape[1]):
            lowest, highest = max(lowest, np.uint32(bits[n, at])), max(highest, bits[n, at])
        low, high = min(float(np.uint32(lowest).view(np.float32)), 0.0), float(np.int32(highest).view(np.float32))
        steps[n] = max(high - low, 1e-12) / 254  # which leaves room to round the zero
        zeros[n] = np.ceil(-low / steps[n])
        scale, shift = np.float32(1) / steps[n], zeros[n] + np.float32(0.5)
        for at in range(rows.shape[1]):
            codes[n, at] = np.int32(rows[n, at] * scale + shift)
    return codes, steps, zeros


@njit(cache=True, nogil=True, fastmath=True)
def _rescale(products: Floats, steps: Floats, zeros: Floats, sums: Floats, bias: Floats) -> None:
    for n in range(len(products)):
        step, zero = steps[n], zeros[n]
        for at in range(products.shape[1]):
            products[n, at] = (products[n, at] - zero * sums[at]) * step + bias[at]
