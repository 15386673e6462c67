"""What `Learned` and its two rivals share: they learn from masked links how to order each user's shortlist."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.memory import require_memory
from bench.methods.id_order import in_id_order, unwrapped
from bench.methods.learned.evidence import Evidence, Explorer
from bench.methods.learned.examples import MOST_BYTES, Example, masked_examples
from bench.methods.learned.ridge import MOST_ITEMS
from bench.methods.learned.settings import Plan, Settings
from bench.numerics.gram import inverse_bytes
from bench.numerics.singular import singular_seconds
from bench.numerics.tiles import Sparse
from bench.schema import schema
from bench.scoring import Model
from bench.seeds import generator

Learnt = dict[str, Any]  # arrays, or dictionaries of them; empty if there was nothing to learn from


@schema
class Shortlisting(Settings):
    def learn(self, examples: list[Example], rng: np.random.Generator) -> Learnt:
        raise NotImplementedError

    @staticmethod
    def judge(learnt: Learnt, evidence: Evidence) -> np.ndarray:
        """A score for each place."""
        raise NotImplementedError

    def fit(self, graph: Graph) -> Model:
        ordered, restore = in_id_order(graph.liked())
        plan, rng = Plan.of(ordered, self), generator(self.seed or 0, "learned")
        require_memory(self._bytes(ordered, plan), "its routes and examples")
        examples = list(masked_examples(ordered, self, plan, rng)) if self.updates else []
        learnt = self.learn(examples, rng) if examples else {}
        del examples
        return restore(Shortlists(Explorer(ordered, self, plan), plan, learnt, self.judge))

    def seconds(self, graph: Graph, users: int) -> float:
        rows, vectors = users + min(graph.n_users, self.examples), Plan.of(graph, self).vectors
        filters = (
            2 * singular_seconds(graph.owned, vectors) + rows * (graph.owned.nnz + vectors * graph.n_items / 100) / 1e9
        )
        return graph.owned.nnz / 2e5 + rows / 1500 + filters * bool(vectors)

    def _bytes(self, graph: Graph, plan: Plan) -> float:
        reach = graph.owned.T @ np.diff(graph.owned.indptr)
        side = graph.n_users if plan.ridge_over_users else min(graph.n_items, MOST_ITEMS)
        routes = 40 * np.minimum(reach, 200).sum() * self.item_steps + 6 * inverse_bytes(side) * self.ridge
        routes += 200 * graph.owned.nnz + 16 * plan.vectors * sum(graph.owned.shape)
        examples = min(self.examples, 8 * graph.n_users) * bool(self.updates)
        return routes + min(MOST_BYTES, 400 * self.shortlist * examples)

    def kept(self, model: Model) -> dict[str, Any]:
        """The routes are not learnt, and are built again from the graph."""
        own = unwrapped(model)[0]
        return {"plan": asdict(own.plan), "learnt": own.learnt}

    def restored(self, graph: Graph, kept: dict[str, Any]) -> Model:
        (ordered, restore), plan = in_id_order(graph.liked()), Plan(**kept["plan"])
        return restore(Shortlists(Explorer(ordered, self, plan), plan, kept["learnt"], self.judge))


@dataclass(frozen=True)
class Shortlists:
    """The shortlist in its learned order, then the other items by their prior, and then by popularity."""

    explorer: Explorer
    plan: Plan
    learnt: Learnt
    judge: Callable[[Learnt, Evidence], np.ndarray]

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.sparse(np.asarray(users)).dense()

    def sparse(self, users: np.ndarray) -> Sparse:
        scores = sp.vstack(self.explorer.by_blocks(users, self._scores) or [self.explorer.owned[:0]], format="csr")
        return Sparse(sp.eye_array(len(users), format="csr"), scores, self.explorer.rest, np.ones((len(users), 1)))

    def _scores(self, users: np.ndarray) -> sp.csr_array:
        items = self.explorer.shortlists(prior := self.explorer.prior(users))
        if not self.learnt:
            return prior
        evidence, listed = self.explorer.evidence(users, prior, items), items >= 0
        learned, before = self.judge(self.learnt, evidence).astype(float), evidence.routes[0].astype(float)
        lowest = np.min(learned, axis=1, where=listed, initial=1e30, keepdims=True)
        raised = learned - lowest + before.max(axis=1, keepdims=True) - before
        starts = np.append(0, np.cumsum(listed.sum(axis=1)))
        return prior + sp.csr_array((raised[listed], items[listed], starts), shape=prior.shape)
