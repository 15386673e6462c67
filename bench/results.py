"""What a study hands to the report."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

SECOND = "second_"  # starts the name of a table that was made under the second reading


@dataclass
class Results:
    """Tidy tables by name, and the facts about them that go into `run.json`.

    `kind` names the module of `bench.report.views` that shows them. `facts` holds plain JSON values; every study
    that reads data gives `facts["data"] = graph.describe()`.
    """

    kind: str
    tables: dict[str, pd.DataFrame]
    facts: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)  # more files for the run's folder; never published

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    @property
    def second(self) -> Results | None:
        """The same run under its second reading, if it has one."""
        own = {name.removeprefix(SECOND): table for name, table in self.tables.items() if name.startswith(SECOND)}
        return Results(self.kind, self.tables | own, self.facts) if own else None

    def __repr__(self) -> str:
        return f"Results with the tables {', '.join(self.tables)}"
