"""Two baselines that have `Learned`'s routes, shortlists and masked links, but not its walkers or its network."""

import itertools
from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from bench.methods.learned.evidence import Evidence
from bench.methods.learned.examples import Example
from bench.methods.learned.shortlisting import Learnt, Shortlisting
from bench.methods.utility import lifted
from bench.numerics.products import inverse
from bench.schema import schema

_POWERS = 0, 0.5, -0.5, 1, -1, 1.5, 2, -2, 3, 4, 6, 8  # a tie goes to the mildest
_MOVES = 1, 0.3, 0.1, -0.1, -0.3  # the changes that are tried for each weight, where the blend's best score is about 1


@schema
class BestRoute(Shortlisting):
    """The one route, times a power of utility, that best finds the masked links.

    >>> from bench import make_graph
    >>> int(BestRoute().fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0]).argmax())
    1
    """

    examples: PositiveInt = 6000  # plenty for so few weights
    sweeps: ClassVar[int] = 0

    @property
    def label(self) -> str:
        return "Best route"

    def learn(self, examples: list[Example], rng: np.random.Generator) -> Learnt:
        masked = _Masked(examples, self)
        shares, singles = masked.shares, np.eye(len(masked.shares))
        choices = itertools.product(_POWERS, range(1, len(shares)))  # the first route is the prior, a blend
        power, route = max(choices, key=lambda choice: masked.found(shares[choice[1]], choice[0]))
        best = masked.found(shares[route], power)
        weights, blend = singles[route], shares[route]
        for _ in range(self.sweeps):
            for route in rng.permutation(len(shares)):
                scale = float(np.abs(weights).sum()) ** 0.5
                found, move = max((masked.found(blend + scale * m * shares[route], power), scale * m) for m in _MOVES)
                if found > best:
                    best, weights, blend = found, weights + move * singles[route], blend + move * shares[route]
            best, power = max(((masked.found(blend, power), power) for power in _POWERS), key=lambda pair: pair[0])
        return {"weights": dict(zip(examples[0][0].names, weights, strict=True)), "power": power}

    @staticmethod
    def judge(learnt: Learnt, evidence: Evidence) -> np.ndarray:
        blend = np.tensordot([learnt["weights"][name] for name in evidence.names], _shares(evidence), 1)
        return lifted(blend, np.exp(learnt["power"] * evidence.context[0].astype(float)))


@schema
class LinearBlend(BestRoute):
    """A weighted sum of the routes, times a power of utility, tuned by coordinate ascent from the best route.

    >>> from bench import make_graph
    >>> int(LinearBlend().fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0]).argmax())
    1
    """

    sweeps: ClassVar[int] = 4

    @property
    def label(self) -> str:
        return "Linear blend"


class _Masked:
    """How well some scores find the masked links, counted as the objective does."""

    def __init__(self, examples: list[Example], method: Shortlisting) -> None:
        self.shares = np.concatenate([_shares(evidence) for evidence, _ in examples], axis=1)
        gains, utility = np.vstack([gains for _, gains in examples]), np.vstack([e.context[0] for e, _ in examples])
        self._empty = np.where(np.vstack([evidence.items for evidence, _ in examples]) < 0, -np.inf, 0).astype("f4")
        self._links, self._lifts = np.nonzero(gains), {power: np.exp(power * utility) for power in _POWERS}
        self._gains, self._read = gains[self._links], method.reading(gains.shape[1])

    def found(self, scores: np.ndarray, power: float) -> float:
        scores = lifted(scores.astype(np.float32, copy=False), self._lifts[power]) + self._empty
        rivals = np.count_nonzero(scores[self._links[0]] >= scores[self._links][:, None], axis=1) - 1
        return float(self._gains @ self._read[rivals])


def _shares(evidence: Evidence) -> np.ndarray:
    """Each route over its largest value for the user."""
    return evidence.routes * inverse(np.abs(evidence.routes).max(axis=2, keepdims=True)).astype(np.float32)
