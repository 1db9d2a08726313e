"""The device, and linear layers in the fastest number type that it supports."""

import copy
import os
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

PRECISIONS = ("auto", "fp32", "bf16", "int8")


def default_device() -> torch.device:
    """Under `accelerate launch`, each process takes a GPU of its own."""
    return torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")


def limit_kernel_caches() -> None:
    """oneDNN keeps a kernel for each matrix shape. Ours seldom repeat, and a thousand kernels pin the heap."""
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "64")


def supports_bf16(device: torch.device) -> bool:
    """Whether the hardware has bf16 instructions. Emulated, bf16 is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))


def supports_int8(device: torch.device) -> bool:
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))


def fastest_precision(device: torch.device) -> str:
    """With AMX, bf16 products take less time than int8 spends on scaling its rows."""
    has_amx = device.type == "cpu" and torch.cpu.get_capabilities().get("amx_bf16")
    return "int8" if supports_int8(device) and not has_amx else float_precision(device)


def working_type(precision: str) -> torch.dtype:
    """The type of the numbers that pass between linear layers."""
    return torch.bfloat16 if precision == "bf16" else torch.float32


def float_precision(device: torch.device) -> str:
    """The fastest precision whose error is too small to matter to a result."""
    return "bf16" if supports_bf16(device) else "fp32"


class FloatLinear(nn.Module):
    """On x86 the weights are laid out once for oneDNN, which is up to twice as fast as PyTorch's default."""

    def __init__(self, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        self._weight, self._bias = weight.to(dtype), bias.to(dtype)
        native = supports_bf16 if dtype == torch.bfloat16 else supports_int8
        self._laid_out = weight.device.type == "cpu" and native(weight.device)
        if self._laid_out:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 1024)

    def forward(self, rows: Tensor) -> Tensor:
        given, rows = rows.dtype, rows.to(self._bias.dtype)
        if self._laid_out and rows.numel():
            return torch.ops.mkldnn._linear_pointwise(rows, self._weight, self._bias, "none", [], "").to(given)
        if self._laid_out:
            return rows.new_empty(*rows.shape[:-1], len(self._bias), dtype=given)
        return nn.functional.linear(rows, self._weight, self._bias).to(given)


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
        # Which of the 256 levels stands for zero. After an activation, most of a row's range is above it.
        low, high = torch.addcmul(self._shift, sample, self._gain).aminmax(dim=1)
        self._zero = int((255 * -low / (high - low + 1e-8)).mean().clamp(16, 240))

    def forward(self, rows: Tensor, overwrite: bool = False) -> Tensor:
        shape, rows = rows.shape[:-1], rows.reshape(-1, rows.shape[-1])
        rows = torch.addcmul(self._shift, rows, self._gain, out=rows if overwrite else None)
        below, above = rows.amin(1, keepdim=True) / -self._zero, rows.amax(1, keepdim=True) / (255 - self._zero)
        step = torch.maximum(below, above).clamp_(min=1e-30)
        whole = rows.mul_(1 / step).add_(self._zero + 0.5).short().byte()  # floats to bytes at once is much slower
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, self._zero, self._packed, self._scales, self._zero_points, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return torch.addcmul(self._bias, product, step, out=product).view(*shape, -1)


class _Backward(torch.autograd.Function):
    """Gives a fast layer a gradient for its input, from a second one that holds the transposed weights."""

    @staticmethod
    def forward(context: Any, rows: Tensor, layer: nn.Module, transposed: nn.Module) -> Tensor:
        context.transposed = transposed
        return layer(rows)

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed(slopes[0].contiguous()), None, None


class FrozenLinear(nn.Module):
    """A fast layer that gradients can pass through. Its own weights get none."""

    def __init__(self, layers: Sequence[nn.Linear], precision: str, sample: Tensor | None = None) -> None:
        super().__init__()
        weight, bias = _stacked(layers)
        self.layer = _linear(weight, bias, precision, sample)
        signs = (-1.0) ** torch.arange(len(weight))  # gradients centre on zero, and no channel is known to stand out
        self.transposed = _linear(
            weight.T.contiguous(), bias.new_zeros(weight.shape[1]), precision, torch.stack([signs, -signs])
        )

    def forward(self, rows: Tensor) -> Tensor:
        return _Backward.apply(rows, self.layer, self.transposed)


def _stacked(layers: Sequence[nn.Linear]) -> tuple[Tensor, Tensor]:
    weights = [layer.weight.detach() for layer in layers]
    biases = [weights[0].new_zeros(one.out_features) if one.bias is None else one.bias.detach() for one in layers]
    return torch.cat(weights) if len(weights) > 1 else weights[0], torch.cat(biases)


def fast_linear(layers: Sequence[nn.Linear], precision: str, sample: Tensor | None = None) -> nn.Module:
    """One layer that does the work of several that read the same input. int8 needs a `sample` of that input."""
    return _linear(*_stacked(layers), precision, sample)


def _linear(weight: Tensor, bias: Tensor, precision: str, sample: Tensor | None) -> nn.Module:
    if precision == "int8":
        assert sample is not None
        return Int8Linear(weight.float(), bias.float(), sample.float())
    return FloatLinear(weight, bias, working_type(precision))


def with_fast_layers(model: Any, precision: str, samples: Mapping[Any, Tensor] | None = None) -> Any:
    """A copy of any architecture with fast linear layers in its body. Other weights are shared."""
    shared: dict[int, Any] = {id(weight): weight for weight in model.parameters()}
    for layer in model.base_model.modules():
        if type(layer) is nn.Linear and (samples is None or layer in samples):
            shared[id(layer)] = fast = fast_linear([layer], precision, (samples or {}).get(layer))
            fast.weight = layer.weight.new_empty(0)  # some architectures read its type
    return copy.deepcopy(model, shared)
