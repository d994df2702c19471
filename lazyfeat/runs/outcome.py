"""What a finished run leaves behind."""

import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Job = dict[str, Any]
Result = dict[str, Any]
Run = Callable[..., Result]


@dataclass(frozen=True)
class Notice:
    """A warning. `categories` names its class and then that class's bases, as module:name."""

    message: str
    categories: tuple[str, ...] = ("lazyfeat.checks:ConvergenceWarning",)

    @classmethod
    def of(cls, warning: warnings.WarningMessage) -> "Notice":
        names = (f"{base.__module__}:{base.__name__}" for base in warning.category.__mro__)
        return cls(str(warning.message), tuple(names))

    def category(self) -> type[Warning]:
        """The most specific of its classes that this process has loaded."""
        for path in self.categories:
            module, _, name = path.partition(":")
            found = getattr(sys.modules.get(module), name, None)
            if isinstance(found, type) and issubclass(found, Warning):
                return found
        return UserWarning


@dataclass(frozen=True)
class Outcome:
    """`origin` is "computed", "stored" or "replayed"."""

    result: Result
    notices: list[Notice] = field(default_factory=list)
    seconds: float = 0.0
    origin: str = "computed"


def as_result(result: Any) -> Result:
    """Check what a run returned, and give it the types it will have when read back."""
    if not isinstance(result, Mapping):
        raise TypeError(f"a run must return a dict of results, not {type(result).__name__}")
    arrays = {name: np.asarray(value) for name, value in result.items()}
    for name, array in arrays.items():
        if array.dtype == object or not isinstance(name, str):
            raise TypeError(f"the result {name!r} must be a named number, string or array")
    return {name: array.item() if array.ndim == 0 else array for name, array in arrays.items()}
