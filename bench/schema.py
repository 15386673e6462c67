"""Settings are frozen dataclasses that check themselves, on the command line and in Python alike."""

import dataclasses
from typing import Any, Literal, dataclass_transform

import pydantic

from bench.errors import BenchError

_STRICT = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True, defer_build=True)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def schema[T](cls: type[T]) -> type[T]:
    """Make a frozen dataclass that refuses unknown, mistyped and out-of-range values."""
    return pydantic.dataclasses.dataclass(frozen=True, kw_only=True, config=_STRICT)(cls)  # type: ignore[return-value]


@pydantic.dataclasses.dataclass(frozen=True, config=_STRICT)
class Range:
    """The values from `low` to `high`, for Optuna to search: evenly, or with `log` evenly in their logarithm."""

    low: int | float
    high: int | float
    log: bool = False

    def __post_init__(self) -> None:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("a range needs low below high, and above 0 if log is set")


def tuned(*grid: Any, costly: bool | Literal["if large"] = False) -> Any:
    """A parameter that, when left unset, is chosen on validation links: from some values, or from one `Range`.

    If each value needs a `costly` fit of its own, the search climbs from the middle one rather than try them all.
    With "if large", it does so only where the data has over 50,000 users and as many items.
    """
    values = grid[0] if isinstance(grid[0], Range) else grid
    return dataclasses.field(default=None, metadata={"grid": values, "costly": costly})


def unset(method: Any) -> list[str]:
    """The parameters that are left to be tuned."""
    tunable = (spec.name for spec in dataclasses.fields(method) if "grid" in spec.metadata)
    return [name for name in tunable if getattr(method, name) is None]


def require_set(method: Any) -> None:
    """`compare` and `recommend` tune unset parameters, but a direct `fit` has no validation links to do it on."""
    if names := unset(method):
        raise BenchError(f"{type(method).__name__}.{names[0]} is unset; give it a value, or let compare tune it")
