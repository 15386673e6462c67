"""The jobs of today's baselines. Each contender starts from the bare graph."""

import itertools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy.linalg
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from bench.data.graph import Graph
from bench.methods.ease import Ease
from bench.methods.filters.cheby_cf import plateau
from bench.methods.filters.common import Spectrum
from bench.methods.ials import Ials
from bench.methods.item_knn import ItemKnn
from bench.methods.neural.common import adjacency
from bench.methods.neural.light_gcn import LightGcn
from bench.numerics.threads import thread_count
from bench.numerics.tiles import Query
from bench.studies.speed import scipy_peers as scipy_
from bench.studies.speed.race import Peer, Race, best_scores, close, some_users
from bench.training import Training

_NEIGHBOURS, _RIDGE, _EPOCHS = 100, 100, 4


def item_knn(graph: Graph) -> Race:
    import similaripy
    from implicit.nearest_neighbours import CosineRecommender

    everyone, owned = np.arange(graph.n_users), sp.csr_matrix(graph.owned, dtype=np.float32)
    options = {"verbose": False, "format_output": "csr", "num_threads": thread_count()}

    def by_similaripy() -> np.ndarray:
        similar = similaripy.cosine(owned.T, k=_NEIGHBOURS + 1, **options)  # an item is its own nearest
        best = similaripy.dot_product(owned, similar, k=20, filter_cols=owned, **options)
        return np.maximum.reduceat(np.append(best.data, 0), best.indptr[:-1]) * (np.diff(best.indptr) > 0)

    def by_implicit() -> np.ndarray:
        model = CosineRecommender(K=_NEIGHBOURS + 1, num_threads=thread_count())
        with warnings.catch_warnings(action="ignore"):  # it warns about a matrix of its own making
            model.fit(owned, show_progress=False)
        return model.recommend(everyone, sp.csr_matrix(graph.owned), N=20)[1][:, 0].clip(0)

    def agrees(ours: np.ndarray, best: np.ndarray) -> bool:
        """Many items tie for an item's last place, and the peers cut those ties anywhere."""
        return bool(
            np.isclose(ours[:, 0], best, rtol=1e-3).mean() > 0.6 and abs(best.sum() / ours[:, 0].sum() - 1) < 0.02
        )

    method = ItemKnn(shrink=0, neighbours=_NEIGHBOURS, normalise=False)
    peers = [Peer("similaripy", by_similaripy, agrees), Peer("implicit", by_implicit, agrees)]
    return Race("ItemKNN, fit and top 20 for every user", lambda: best_scores(method, graph, everyone, 20), peers)


def polynomial(graph: Graph) -> Race:
    """Each user's largest score stands for their row."""
    import torch

    series, few = plateau(8, 1.5).coef.astype(np.float32), some_users(graph, 2048)
    normalised = Spectrum(graph.owned, graph.n_items).normalised.astype(np.float32)

    def ours() -> np.ndarray:
        gram, found = Spectrum(graph.owned, graph.n_items).series, []
        out: np.ndarray = np.empty((128, 1, graph.n_items), gram.precision)
        for _, users in Query(np.arange(graph.n_users), graph.n_items).user_blocks(least=128, most=128):
            gram(graph.owned[users], series[None], 1.0, out[: len(users)])
            found.append(out[: len(users), 0].max(axis=1))
        return np.concatenate(found)

    def recurrence(there: Any, back: Any, dense: Callable[[np.ndarray], Any]) -> Callable[[np.ndarray], np.ndarray]:
        def largest(users: np.ndarray) -> np.ndarray:
            older = dense(graph.owned[users].astype(np.float32).T.toarray(order="C"))
            current = back @ (there @ older) / 2 - older
            total = float(series[0]) * older + float(series[1]) * current
            for coefficient in series[2:].tolist():
                following = back @ (there @ current)
                following -= 2 * current
                following -= older
                older, current = current, following
                total += coefficient * current
            return np.asarray(total).max(axis=0)

        return largest

    there, back = normalised, 4 * normalised.T.tocsr()
    in_scipy = recurrence(there, back, np.asarray)
    in_torch = recurrence(_tensor(there), _tensor(back), torch.from_numpy)
    jobs = {
        "SciPy on both cores": lambda: scipy_.on_every_core(in_scipy, few, 64),
        "PyTorch": lambda: np.concatenate([in_torch(users) for users in np.array_split(few, -(-len(few) // 64))]),
    }
    share = len(few) / graph.n_users
    peers = [Peer(name, job, lambda ours, theirs: close(ours[few], theirs), share) for name, job in jobs.items()]
    return Race("ChebyCF's polynomial for every user", ours, peers)


def _tensor(matrix: sp.csr_array) -> Any:
    import torch

    matrix = matrix.astype(np.float32).sorted_indices()
    with warnings.catch_warnings(action="ignore"):  # that the layout is in beta
        return torch.sparse_csr_tensor(
            *map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data)), matrix.shape
        )


def ease(graph: Graph) -> Race:
    from lenskit.data import from_interactions_df
    from lenskit.knn.ease import EASEScorer

    everyone, X = np.arange(graph.n_users), graph.owned.astype(np.float32)

    def best(scores: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return scipy_.on_every_core(lambda users: scipy_.best(scores(users), X[users], 20), everyone, 64)

    def by_numpy() -> np.ndarray:
        """As we do it: in single precision, among the users, by Woodbury's identity."""
        gram, by_item = (X @ X.T).toarray(), X.T.tocsr()
        gram[np.diag_indices_from(gram)] += _RIDGE
        solved = by_item @ scipy.linalg.inv(gram.T, overwrite_a=True, check_finite=False, assume_a="pos").T
        factors = (_RIDGE / (by_item.multiply(solved).sum(axis=1) - 1)).astype(np.float32)
        return best(lambda users: np.multiply(solved[:, users].T, factors, order="C"))

    def by_lenskit() -> np.ndarray:
        """Its fit, and a sparse product for its scores, which are far slower one user at a time."""
        links, scorer = X.tocoo(), EASEScorer(regularization=_RIDGE)
        scorer.train(from_interactions_df(pd.DataFrame({"user_id": links.row, "item_id": links.col})))
        known, weights = X[:, scorer.items.ids()], np.ascontiguousarray(scorer.weights)
        return scipy_.on_every_core(lambda users: scipy_.best(known[users] @ weights, known[users], 20), everyone, 64)

    def agrees(ours: np.ndarray, theirs: np.ndarray) -> bool:
        return np.allclose(ours, theirs, rtol=1e-2, atol=1e-4)

    peers = [Peer("NumPy", by_numpy, agrees), Peer("LensKit", by_lenskit, agrees)]
    task = "Exact EASE, fit and top 20 for every user"
    return Race(task, lambda: best_scores(Ease(ridge=_RIDGE), graph, everyone, 20), peers)


def ials(graph: Graph) -> Race:
    """The same first factors and the same steps, so the scores must agree."""
    from implicit.cpu.als import AlternatingLeastSquares

    method, few = Ials(confidence=10, ridge=25, factors=128, iterations=4, seed=0), some_users(graph, 100)

    def by_implicit() -> np.ndarray:
        with threadpool_limits(1, "blas"):  # as it asks, since it brings its own threads
            options = {"iterations": method.iterations, "num_threads": thread_count(), "random_state": method.seed}
            model = AlternatingLeastSquares(method.factors, method.ridge, method.confidence, **options)
            model.fit(sp.csr_matrix(graph.owned, dtype=np.float32), show_progress=False)
        return model.user_factors[few] @ model.item_factors.T

    def agrees(ours: np.ndarray, theirs: np.ndarray) -> bool:
        return bool(np.linalg.norm(ours - theirs) < 0.01 * np.linalg.norm(theirs))

    task = f"iALS, {method.iterations} sweeps of {method.factors} factors"
    return Race(task, lambda: method.fit(graph.afresh()).score(few), [Peer("implicit", by_implicit, agrees)])


def light_gcn(graph: Graph) -> Race:
    """The same first embeddings, batches and optimiser, so the two losses must agree."""
    import torch

    from bench.methods.neural import trainer

    method = LightGcn(decay=0, seed=0)

    def ours() -> float:
        (training := Training()).run(trainer.trained(method, graph, training), _EPOCHS)
        return training.curve[-1]["loss"]

    def by_torch() -> float:
        A, (rng, _, E) = _tensor(adjacency(graph)), trainer.beginning(method, graph, "cpu")

        class Step(torch.autograd.Function):
            """A is symmetric, which spares the backward pass a transpose."""

            forward = backward = staticmethod(lambda _, vectors: A @ vectors)

        adam = torch.optim.Adam([E], method.rate, fused=True)
        for _ in range(_EPOCHS):
            losses = []
            for batch in np.array_split(trainer.drawn_triples(graph, rng), method.batches):
                layers = itertools.accumulate(range(method.layers), lambda layer, _: Step.apply(layer), initial=E)
                vectors: Any = sum(layers) / (method.layers + 1)
                users, owned, others = (vectors.index_select(0, nodes) for nodes in torch.from_numpy(batch.T.copy()))
                loss = torch.nn.functional.softplus((users * (others - owned)).sum(dim=1)).mean()
                adam.zero_grad()
                loss.backward()
                adam.step()
                losses.append(loss.item())
        return float(np.mean(losses))

    return Race(f"LightGCN, {_EPOCHS * method.batches} steps", ours, [Peer("PyTorch", by_torch, close)])
