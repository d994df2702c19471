"""Running a forward pass in float64, though it asks for float32."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_NARROW_CASTS = (torch.Tensor.float, torch.Tensor.half, torch.Tensor.bfloat16)


@contextmanager
def double_precision() -> Iterator[None]:
    """Every cast to a float, and every new tensor of floats, gives float64."""
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with _WideCasts():
            yield
    finally:
        torch.set_default_dtype(default)


class _WideCasts(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in _NARROW_CASTS:
            function = torch.Tensor.double
        options = {name: _widened(value) for name, value in (kwargs or {}).items()}
        return function(*map(_widened, args), **options)


def _widened(value: Any) -> Any:
    is_float = isinstance(value, torch.dtype) and value.is_floating_point
    return torch.float64 if is_float or value is torch.FloatTensor else value
