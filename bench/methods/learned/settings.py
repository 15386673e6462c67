"""What `Learned` is made of. The defaults serve every data set; each switch is an ablation."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

from bench.schema import schema


@schema
class Settings:
    social: bool = True  # hops along social links
    jumps: bool = True  # jumps to similar users
    item_steps: bool = True  # steps from an item to similar items
    ridge: bool = True  # the closed-form linear model
    walkers: NonNegativeInt = 4  # walks whose transitions are learned
    hidden: NonNegativeInt = 32  # units of the blend; with none, each route has one weight for everyone
    shortlist: Annotated[int, Field(ge=2, le=2000)] = 100  # items that are ranked by the learned score
    examples: PositiveInt = 8000  # users with masked links to learn from
    updates: NonNegativeInt = 900
    seed: NonNegativeInt | None = None

    def __post_init__(self) -> None:
        if not (self.social or self.jumps or self.item_steps or self.ridge):
            raise ValueError("no route leads to an item; switch on one of social, jumps, item_steps and ridge")
