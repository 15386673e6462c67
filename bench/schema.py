"""Settings are frozen dataclasses that check themselves, on the command line and in Python alike."""

import dataclasses
from typing import Any, TypeVar, dataclass_transform

import pydantic

from bench.errors import BenchError

T = TypeVar("T")

_STRICT = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True, defer_build=True)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def schema(cls: type[T]) -> type[T]:
    """Make a frozen dataclass that refuses unknown, mistyped and out-of-range values."""
    return pydantic.dataclasses.dataclass(frozen=True, kw_only=True, config=_STRICT)(cls)  # type: ignore[return-value]


def tuned(*grid: Any) -> Any:
    """A parameter that, when left unset, is chosen from `grid` on validation links."""
    return dataclasses.field(default=None, metadata={"grid": grid})


def require_set(method: Any) -> None:
    """`compare` and `recommend` tune unset parameters, but a direct `fit` has no validation links to do it on."""
    for spec in dataclasses.fields(method):
        if "grid" in spec.metadata and getattr(method, spec.name) is None:
            raise BenchError(f"{type(method).__name__}.{spec.name} is unset; give it a value, or let compare tune it")
