"""The device, and linear layers in the fastest number type that it supports."""

import os
from collections.abc import Sequence

import torch
from torch import Tensor, nn

PRECISIONS = ("auto", "fp32", "bf16", "int8")


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def limit_kernel_caches() -> None:
    """oneDNN keeps a kernel for each matrix shape. Ours seldom repeat, and a thousand kernels pin the heap."""
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "16")


def supports_bf16(device: torch.device) -> bool:
    """Whether the hardware has bf16 instructions. Emulated, bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))


def supports_int8(device: torch.device) -> bool:
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))


def fastest_precision(device: torch.device) -> str:
    return "bf16" if supports_bf16(device) else "int8" if supports_int8(device) else "fp32"


class FloatLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        self._weight, self._bias = weight.to(dtype), bias.to(dtype)

    def forward(self, rows: Tensor) -> Tensor:
        return nn.functional.linear(rows.to(self._weight.dtype), self._weight, self._bias).float()


class Int8Linear(nn.Module):
    """An int8 matrix product whose result for a row does not depend on the rest of the batch.

    Transformers have a few input channels far larger than the others, which would use up the
    8 bits. So each channel is centred and evened out, going by sample inputs, and the weights
    take up the difference (Xiao et al. 2023, SmoothQuant). Each row then gets its own scale.
    """

    def __init__(self, weight: Tensor, bias: Tensor, sample: Tensor) -> None:
        super().__init__()
        centre = sample.mean(0)
        spread = (sample - centre).abs().amax(0)
        spread = spread.clamp(min=float(spread.quantile(0.75)) + 1e-8).sqrt()
        self._gain, self._shift = 1 / spread, -centre / spread
        self._bias = bias + weight @ centre
        weight = weight * spread
        # Weights keep to 7 bits: without VNNI, the sum of two products saturates at 16 bits.
        self._scales = weight.abs().amax(1).clamp(min=1e-12) / 63
        whole = (weight / self._scales[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(whole, None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        self._column_sums = whole.sum(1) * self._scales

    def forward(self, rows: Tensor) -> Tensor:
        shape = rows.shape[:-1]
        rows = torch.addcmul(self._shift, rows.reshape(-1, rows.shape[-1]), self._gain)
        low = rows.amin(1, keepdim=True)
        step = (rows.amax(1, keepdim=True) - low).clamp_(min=1e-8) / 255
        whole = rows.sub_(low - step / 2).div_(step).to(torch.uint8)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 0, self._packed, self._scales, self._zero_points, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        torch.addcmul(self._bias, product, step, out=product)
        return product.addcmul_(low, self._column_sums).view(*shape, -1)


def fast_linear(layers: Sequence[nn.Linear], precision: str, sample: Tensor) -> nn.Module:
    """One layer that does the work of several that read the same input, such as `sample`."""
    weights = [layer.weight.detach().float() for layer in layers]
    weight = torch.cat(weights) if len(weights) > 1 else weights[0]
    bias = torch.cat(
        [
            weight.new_zeros(layer.out_features) if layer.bias is None else layer.bias.detach().float()
            for layer in layers
        ]
    )
    if precision == "int8":
        return Int8Linear(weight, bias, sample.float())
    return FloatLinear(weight, bias, torch.bfloat16 if precision == "bf16" else torch.float32)
