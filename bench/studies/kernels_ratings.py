"""Kunegis et al.'s first two evaluations: RMSE and nDCG of predicted ratings, against k."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from bench.data.splits import Split
from bench.errors import BenchError
from bench.evaluation.curve_contrasts import PLAIN, PLAIN_NEIGHBOURS
from bench.evaluation.curves import Point, best_of
from bench.evaluation.predictions import TOP, measured, ndcg_tally, ranks_within, rmse_tally
from bench.evaluation.ranks import Rivals, query_for, scan
from bench.kernels import baselines
from bench.kernels.networks import rating_network
from bench.kernels.normalisation import NormalisedRatings
from bench.kernels.predictors import BySums, Entry, Neighbours, Predictor, Similarity, kernel_similarity
from bench.kernels.reduced import ReducedKernel
from bench.results import Results
from bench.schema import schema
from bench.scoring import Model
from bench.seeds import generator
from bench.studies.context import Context
from bench.studies.kernel_curves import Counts, KernelCurves, Variants

MOST_USERS = 20_000  # every user is compared with every other, some 900 times a repeat
_KS = 1, 2, 3, 5, 8, 12, 20, 50, 100, 200, 500, 1000, 2000
_DAMPINGS = 0.5, 1, 2, 5, 10, 20, 50
_SHRINKAGES = 0, 25, 100, 400

Candidate = tuple[dict[str, Any], Predictor, np.ndarray]  # parameters, and predictions for the validation links


@schema
class KernelsRatings(KernelCurves):
    small_k: PositiveInt = 3
    large_k: PositiveInt = 200
    neighbours: Counts = Field(default_factory=lambda: [5, 10, 20, 40, 80, 160, 320])
    ranked_users: PositiveInt = 1000  # at most so many have every unrated item ranked

    def run(self, context: Context) -> Results:
        graph = self.filter.apply(self.split.marked(self.dataset.load(), rated=True), self.seed)
        if not graph.interactions.nnz:
            raise BenchError(f"{graph.name} has no ratings; choose data that has, or experiment=kernels_signed")
        if graph.n_users > MOST_USERS:
            raise BenchError(f"{graph.name} has {graph.n_users:,} users, and the limit is {MOST_USERS:,}; use a subset")
        splits = self.holdout().splits(graph, self.seed, self.repeats)
        ranked = generator(self.seed, "ranked users").permutation(graph.users.argsort())[: self.ranked_users]
        settings = {"counts": sorted(set(self.neighbours)), "ranked": ranked}
        return self.results(graph, splits, _KS, graph.n_users + graph.n_items, RatingTask, settings, context)


class RatingTask:
    """Parameters are chosen by RMSE, and every ranking uses that choice."""

    def __init__(self, split: Split, counts: list[int], ranked: np.ndarray) -> None:
        self.split, self.counts = split, counts
        self.ratings = NormalisedRatings(split.train.interactions)
        self.network = rating_network(self.ratings.by_user)
        self.validation, self.test = (_HeldOut(split, entries, ranked) for entries in (split.validation, split.test))

    def baselines(self) -> Iterator[Point]:
        ratings = self.ratings
        yield self._point("Mean", None, [self._candidate({}, baselines.global_mean(ratings))])
        yield self._point("Midpoint", None, [self._candidate({}, baselines.midpoint(ratings))])
        biases = (self._candidate({"damping": each}, baselines.biases(ratings, each)) for each in _DAMPINGS)
        yield self._point("Bias", None, biases)
        correlations = (({"shrinkage": each}, baselines.pearson(ratings, each)) for each in _SHRINKAGES)
        yield self._point("Pearson", None, self._neighbourhoods(correlations))

    def points(self, label: str, k: int, variants: Variants) -> Iterator[Point]:
        if label == PLAIN:
            ((_, kernel),) = variants
            yield self._point(label, k, [self._candidate({}, Entry(self.ratings, kernel))])
            if not isinstance(kernel, ReducedKernel):
                return
            # Between two users the ± halves cancel, so neighbours come from the half that is a kernel: U Σ Uᵀ.
            label, variants = PLAIN_NEIGHBOURS, [({}, kernel.positive_part())]
        similarities = ((parameters, kernel_similarity(self.ratings, kernel)) for parameters, kernel in variants)
        yield self._point(label, k, self._neighbourhoods(similarities))

    def _candidate(self, parameters: dict[str, Any], predictor: Predictor) -> Candidate:
        return parameters, predictor, predictor.predict(*self.validation.pairs)

    def _neighbourhoods(self, similarities: Iterable[tuple[dict[str, Any], Similarity]]) -> Iterator[Candidate]:
        for parameters, similarity in similarities:
            predictors = [Neighbours(self.ratings, similarity, count) for count in self.counts]
            predictions = predictors[0].predict_each(self.counts, *self.validation.pairs)
            for predictor, predicted in zip(predictors, predictions, strict=True):
                yield parameters | {"neighbours": predictor.count}, predictor, predicted

    def _point(self, label: str, k: int | None, candidates: Iterable[Candidate]) -> Point:
        tried = list(candidates)
        errors = [np.sqrt(np.mean((predicted - self.validation.ratings) ** 2)) for *_, predicted in tried]
        parameters, predictor, validated = tried[best_of("rmse", errors)]
        validation_means, test_means = self._rivals(predictor)
        validation_sums, test_sums = self._rivals(BySums(predictor))
        tallies = self.validation.tallies(validated, validation_means, validation_sums)
        scores = {metric: measured(metric, tally) for metric, tally in tallies.items()}
        predicted = predictor.predict(*self.test.pairs)
        return Point(label, k, parameters, scores, self.test.tallies(predicted, test_means, test_sums), predicted)

    def _rivals(self, model: Model) -> tuple[Rivals, Rivals]:
        """Where the validation links and the test links rank among all items."""
        train, known = self.split.train, self.split.known
        rivals = Rivals(train, self.validation.listed, horizon=TOP), Rivals(known, self.test.listed, horizon=TOP)
        scan([model], query_for(train, self.validation.listed, self.test.listed), *rivals)
        return rivals


class _HeldOut:
    def __init__(self, split: Split, entries: np.ndarray, ranked: np.ndarray) -> None:
        links, values = split.links(entries), split.graph.interactions.data
        self.pairs, self.ratings = (links.users, links.items), values[entries]
        self.lists = np.unique(links.users, return_inverse=True)[1]
        self.gains = self.ratings - min(values.min(), 0)  # a negative gain could take nDCG out of [0, 1]
        self.is_listed = np.isin(links.users, ranked)
        self.listed = split.links(entries[self.is_listed])

    def tallies(self, predicted: np.ndarray, by_means: Rivals, by_sums: Rivals) -> dict[str, np.ndarray]:
        return {
            "rmse": rmse_tally(predicted, self.ratings, self.lists),
            "ndcg_at_10": ndcg_tally(*ranks_within(predicted, self.lists), self.gains, self.lists),
            "ndcg_all_at_10": self._among_all(by_means),
            "ndcg_sum_at_10": self._among_all(by_sums),
        }

    def _among_all(self, listed: Rivals) -> np.ndarray:
        above, tied = np.zeros((2, len(self.gains)), int)
        above[self.is_listed], tied[self.is_listed] = listed.above[0], listed.tied[0]
        return ndcg_tally(above, tied, self.gains * self.is_listed, self.lists)
