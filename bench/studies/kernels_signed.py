"""Kunegis et al.'s third evaluation: predict from a kernel's entry whether two users are friends or foes, against k."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from pydantic import PositiveInt

from bench.data.graph import id_ranks
from bench.data.pair_splits import pair_splits
from bench.data.splits import Split
from bench.errors import BenchError
from bench.evaluation.curves import Point, best_of
from bench.evaluation.predictions import auc_tally, measured, sign_tally
from bench.kernels.networks import signed_network
from bench.numerics.eigenpairs import MOST_DENSE_NODES
from bench.results import Results
from bench.schema import schema
from bench.seeds import generator
from bench.studies.context import Context
from bench.studies.kernel_curves import KernelCurves, Variants, cpu_timed

_KS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 512, 1024, 2048, 4096

Predict = Callable[[np.ndarray, np.ndarray], np.ndarray]


@schema
class KernelsSigned(KernelCurves):
    """The sizes in `split` count pairs of users."""

    small_k: PositiveInt = 12
    large_k: PositiveInt = 32
    weights: bool = False  # train on the links' weights, and not only on their signs
    test_users: PositiveInt | None = None  # score only the test links of so many users, drawn at random
    validation_users: PositiveInt | None = None  # tune only on the links of so many users

    def run(self, context: Context) -> Results:
        if self.split.kind not in (None, "random"):
            raise BenchError(
                f"signed links are held out at random, by the pair; leave split.kind={self.split.kind} out"
            )
        graph = self.filter.apply(self.dataset.load(), self.seed)
        if not (graph.social.data < 0).any() or not (graph.social.data > 0).any():
            raise BenchError(
                f"{graph.name} does not have both friends and foes; choose dataset=slashdot or bitcoin, "
                "or give dataset.social= a file with a column of positive and negative weights"
            )
        if "full" in (self.ks or ()) and graph.n_users > MOST_DENSE_NODES and not self.test_users:
            context.say("Full rank takes a solve for each user; test_users and validation_users would sample them.")
        splits = pair_splits(graph, self.holdout(), self.seed, self.repeats)
        splits = [self._sampled(split, repeat) for repeat, split in enumerate(splits)]
        results = self.results(graph, splits, _KS, graph.n_users, SignTask, {"weights": self.weights}, context)
        if self.test_users or self.validation_users:
            results.facts["sample"] = {
                part: len(np.unique(splits[0].links(getattr(splits[0], part)).users)) for part in ("validation", "test")
            }
        return results

    def _sampled(self, split: Split, repeat: int) -> Split:
        """The held-out links of other users leave the graph, so the training links stay the same."""
        rng, kept = generator(self.seed, "scored users", repeat), []
        for entries, count in (split.test, self.test_users), (split.validation, self.validation_users):
            ids = id_ranks(split.graph.users)[split.links(entries).users]
            kept.append(entries[np.isin(ids, rng.permutation(np.unique(ids))[:count])])
        dropped = np.setdiff1d(np.append(split.validation, split.test), np.concatenate(kept))
        test, validation = (entries - np.searchsorted(dropped, entries) for entries in kept)
        return Split(split.graph.without(dropped), validation, test)


class SignTask:
    """α is chosen by the sign score."""

    def __init__(self, split: Split, weights: bool) -> None:
        arcs = split.train.interactions
        self.network = signed_network(arcs if weights else arcs.sign())
        self.validation, self.test = _HeldOut(split, split.validation), _HeldOut(split, split.test)

    def baselines(self) -> Iterator[Point]:
        yield self._point("Always-friend", None, [({}, lambda users, _: np.ones(len(users)))])

    def points(self, label: str, k: int, variants: Variants) -> Iterator[Point]:
        yield self._point(label, k, [(parameters, kernel.entries) for parameters, kernel in variants])

    def _point(self, label: str, k: int | None, candidates: list[tuple[dict[str, Any], Predict]]) -> Point:
        held = self.validation
        tried = [predict(*held.pairs) for _, predict in candidates]
        best = best_of(
            "sign_score", [measured("sign_score", sign_tally(each, held.signs, held.lists)) for each in tried]
        )
        parameters, predict = candidates[best]
        scores = {metric: measured(metric, tally) for metric, tally in held.tallies(tried[best]).items()}
        predicted, seconds = cpu_timed(lambda: predict(*self.test.pairs))
        return Point(label, k, parameters, scores, self.test.tallies(predicted), predicted, seconds)


class _HeldOut:
    def __init__(self, split: Split, entries: np.ndarray) -> None:
        links = split.links(entries)
        self.pairs, self.signs = (links.users, links.items), np.sign(split.graph.interactions.data[entries])
        self.lists = np.unique(links.users, return_inverse=True)[1]

    def tallies(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        scored = predicted, self.signs, self.lists
        return {"sign_score": sign_tally(*scored), "auc": auc_tally(*scored)}
