"""What `Learned` is made of. The defaults serve every data set; each switch is an ablation."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from bench.data.graph import Graph
from bench.methods.utility import estimated_utility
from bench.schema import schema

_FEW_USERS = 4000
_MOST_FILTER_STEPS = 1.5e11  # users × links
_MOST_VECTORS = 512


@schema
class Settings:
    social: bool = True  # hops along social links
    jumps: bool = True  # whether a walk may also step to similar users who are not friends
    item_steps: bool = True  # steps from an item to similar items
    ridge: bool = True  # the closed-form linear models
    filters: bool = True  # graph filters and projections
    walkers: NonNegativeInt = 4  # walks whose transitions are learned, through users and as many through items
    hidden: NonNegativeInt = 64  # units of the blend; with none, each route has one weight for everyone
    shortlist: Annotated[int, Field(ge=2, le=2000)] = 256  # items that are ranked by the learned score
    examples: PositiveInt = 24_000  # users with masked links to learn from
    updates: NonNegativeInt = 1000
    objective: Annotated[str, Field(pattern=r"^(r_population|r_user|[a-z_]+_at_[1-9][0-9]*)$")] | None = None
    utility: Literal["users", "links"] | None = None
    seed: NonNegativeInt | None = None

    aims: ClassVar[tuple[str, ...]] = "objective", "utility"  # unset, the protocol's; with no protocol, Singh's

    def __post_init__(self) -> None:
        if not (self.social or self.jumps or self.item_steps or self.ridge or self.filters):
            raise ValueError("no route leads to an item; switch on one of social, jumps, item_steps, ridge and filters")

    @property
    def rewards_rarity(self) -> bool:
        return self.objective in (None, "r_population", "r_user")

    @property
    def pools_links(self) -> bool:
        """Whether the objective counts every link alike, and not every user."""
        return (self.objective or "r_population").startswith(("r_population", "link_recall", "precision"))

    def reading(self, places: int) -> np.ndarray:
        """The weight of each position in a list: R_p's at a half-life of 5, or nDCG's up to the cut-off."""
        above = np.arange(places)
        if self.rewards_rarity:
            return 2 ** (-above / 4)
        return (above < int(str(self.objective).rpartition("_")[2])) / np.log2(above + 2)

    def worth(self, graph: Graph) -> np.ndarray:
        """What the objective pays for finding each item."""
        if not self.rewards_rarity:
            return np.ones(graph.n_items)
        return estimated_utility(graph.owners, graph.owned.nnz if self.utility == "links" else graph.n_users)


@dataclass(frozen=True)
class Plan:
    """The routes that suit a graph's size. It is made once, so that masking links or adding a user changes none."""

    friends: bool
    ridge_over_users: bool
    vectors: int  # for the filters, which are dropped if this is 0

    @staticmethod
    def of(graph: Graph, settings: Settings) -> Plan:
        affordable = graph.n_users * graph.owned.nnz <= _MOST_FILTER_STEPS
        return Plan(
            friends=settings.social and bool((graph.social.data > 0).any()),
            ridge_over_users=graph.n_users <= _FEW_USERS,
            vectors=min(_MOST_VECTORS, -(-min(graph.owned.shape) // 4)) * (settings.filters and affordable),
        )
