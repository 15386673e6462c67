"""Fit the generator to the statistics and to seven of the R_p figures that Singh et al. print.

The paper's other rows, and its (α, β), are predictions of the generator. They must never be measured here.
"""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from bench.data.gaming import ITEMS, Buying, Gaming
from bench.data.graph import Graph
from bench.data.profile import head, likeness
from bench.data.splits import Holdout, Split
from bench.evaluation.metrics import Evaluation, HeldOut
from bench.evaluation.parameters import Tuned
from bench.evaluation.ranks import rank_links
from bench.methods.absorbing import Absorbing
from bench.methods.amazon import Amazon
from bench.methods.cosine import Cosine
from bench.report.published import published
from bench.results import Results
from bench.schema import schema
from bench.scoring import Method
from bench.studies.context import Context

_NEIGHBOURS = 1, 10, 100, 1000
_STATISTICS = {  # values to aim for, chosen within the bounds that the paper gives
    ("gaming_large", "Top 1% of items: least share of users"): 0.53,
    ("gaming_large", "Top 1% of items: share of links"): 0.18,
    ("gaming_large", "Top 7.5% of items: least share of users"): 0.11,
    ("gaming_large", "Top 7.5% of items: share of links"): 0.63,
    ("gaming_small", "Top 20 items: share of links"): 0.7,  # the first seven bins
    ("gaming_small", "Top 45 items: share of links"): 0.9,  # all but the last bin
    ("gaming_small", "Friends' likeness over the large set's"): 1.0,  # not the paper's: one homophily serves both
}
_START = {  # round values, from trials on the same aims
    "purchases": 12.0,
    "evenness": 2.0,
    "shift": 7.0,
    "exponent": 2.2,
    "mainstream_exponent": 5.0,
    "mainstream_following": 0.55,
    "uptake": 0.38,
    "fading": 1.5,
    "homophily": 0.24,
}
_NUDGE = 0.12  # the step for slopes, in logarithms
_PULL = 0.05  # the weight that holds near its start what no aim settles
_LARGE_USERS = 150_000  # neither Amazon's score nor a share depends on the size


@schema
class GamingFit:
    """Gauss-Newton on relative errors, with one seed and the slopes at the start; then a check on `fresh_seeds`.

    `dataset` gives the sizes and the seed. Its fitted values are only set beside those found.
    """

    dataset: Gaming
    steps: PositiveInt = 6
    links: PositiveInt = 8000  # to test on, and as many to tune β on
    fresh_seeds: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)] = (401, 402, 403, 404, 405)

    def __post_init__(self) -> None:
        if not self.dataset.sample:
            raise ValueError("the fit needs the small set; use dataset=gaming_small")
        if self.dataset.seed in self.fresh_seeds:
            raise ValueError(f"fresh_seeds holds {self.dataset.seed}, which is the fit's own seed; leave it out")

    def run(self, context: Context) -> Results:
        aims = _aims()
        start = point = np.log(list(_START.values()))

        def errors(at: np.ndarray) -> np.ndarray:
            measured = self.measure(dict(zip(_START, np.exp(at), strict=True)), self.dataset.seed)
            return np.append(np.log(measured / aims), _PULL * (at - start))

        slopes: list[np.ndarray] = []
        for nudge in _NUDGE * np.eye(len(start)):
            context.progress("Measuring slopes", len(slopes), len(start))
            slopes.append((errors(start + nudge) - errors(start - nudge)) / (2 * _NUDGE))
        for step in range(self.steps):  # ever shorter, which averages out the noise of the measurements
            context.progress("Fitting", step, self.steps)
            point = point - np.linalg.lstsq(np.transpose(slopes), errors(point))[0] / max(1, step)
        fitted = {name: float(f"{value:.3g}") for name, value in zip(_START, np.exp(point), strict=True)}
        in_use = vars(self.dataset.buying) | {"homophily": self.dataset.homophily}
        parameters = [(name, _START[name], value, in_use[name]) for name, value in fitted.items()]
        checks = [
            (seed, *name, name not in _STATISTICS, aim, value)
            for seed in self.fresh_seeds
            for (name, aim), value in zip(aims.items(), self.measure(fitted, seed), strict=True)
        ]
        tables = {
            "parameters": pd.DataFrame(parameters, columns=["name", "start", "value", "in_use"]),
            "checks": pd.DataFrame(checks, columns=["seed", "dataset", "quantity", "is_score", "aim", "value"]),
        }
        return Results("gaming_fit", tables, {"data": self.dataset.load().describe()})

    def measure(self, parameters: dict[str, float], seed: int) -> np.ndarray:
        """The seven scores and then the statistics, in the order of `_aims`."""
        named = dict(parameters)
        settings = replace(self.dataset, seed=seed, homophily=named.pop("homophily"), buying=Buying(**named))
        small, large = settings.load(), replace(settings, sample=None, users=min(settings.users, _LARGE_USERS)).load()
        of_small, of_large = (
            Holdout(validation=self.links, test=self.links).splits(graph, seed, 1)[0] for graph in (small, large)
        )
        walks = [Absorbing(hops=1, alpha=0.5, beta=beta) for beta in Tuned(Absorbing()).axes["beta"].values]
        walk = walks[np.argmax([_r_population(of_small, [each], tuning=True) for each in walks])]
        return np.array(
            [
                *_r_population(of_small, [Amazon()]),
                *_r_population(of_small, [Cosine(neighbours=n) for n in _NEIGHBOURS]),
                *_r_population(of_small, [walk]),
                *_r_population(of_large, [Amazon()]),
                *(x for top in (0.01, 0.075) for x in (head(large, top).min() / large.n_users, _held_by(large, top))),
                *(_held_by(small, items / ITEMS) for items in (20, 45)),
                (likeness(small.owned, small.social) or 1) / (1 + settings.homophily),
            ]
        )


def _aims() -> pd.Series:
    scores = {
        (name, method): table.scores[method][0]
        for name in ("gaming_small", "gaming_large")
        if (table := published(name))
        for method in table.fitted
    }
    return pd.Series(scores | _STATISTICS)


def _r_population(split: Split, methods: list[Method], tuning: bool = False) -> list[float]:
    """Under utility over links. Unlike `Ranking`, this serves every Cosine-N with one search."""
    seen, whole = (split.train, split.known) if tuning else (split.known, split.graph)
    links, evaluation = split.links(split.validation if tuning else split.test), Evaluation(utility="links")
    utility = evaluation.utilities(whole.owners, whole.n_users)[links.items]
    held = HeldOut(np.zeros(len(links), int), utility, evaluation.half_life)
    rivals = rank_links([method.fit(split.train) for method in methods], seen, links)
    return [held.value("r_population", *ranks) for ranks in zip(rivals.above, rivals.tied, strict=True)]


def _held_by(graph: Graph, share: float) -> float:
    return head(graph, share).sum() / graph.owned.nnz
