"""The jobs of Singh et al.'s methods. Each contender starts from the bare graph."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.data.splits import Holdout
from bench.evaluation.metrics import Evaluation, HeldOut
from bench.evaluation.parameters import Tuned
from bench.evaluation.search import Search
from bench.evaluation.tuning import Tuning, Validation
from bench.methods.absorbing import Absorbing
from bench.methods.amazon import Amazon
from bench.methods.cosine import Cosine
from bench.methods.spectral import Spectral
from bench.numerics.neighbours import CosineIndex
from bench.numerics.threads import thread_count
from bench.studies.speed import scipy_peers as scipy_
from bench.studies.speed.race import Peer, Race, best_scores, close, some_users

_ALPHA, _BETA = 0.5, 10
_KEPT = 500
_DENSE_CELLS = 500_000_000  # the most users × items that a peer is asked to hold densely


def _hops(graph: Graph) -> int:
    return 10 if graph.name == "nips" else 3  # as in the paper's tables


def _scipy_chain(graph: Graph) -> tuple[sp.csr_array, sp.csr_array]:
    return scipy_.steps(graph.social, scipy_.edge_cosines(graph.owned, graph.social), _BETA), scipy_.unit_rows(
        graph.owned, 1
    )


def walk(graph: Graph) -> Race:
    from sknetwork.ranking import PageRank

    users, hops = some_users(graph), _hops(graph)
    few = np.flatnonzero(np.diff(graph.social.indptr)[users])[:20]
    links, picks = _scipy_chain(graph)

    def pagerank() -> np.ndarray:
        """One user a call, so a few are timed, and on transitions that are ready made."""
        ranker, adjacency = PageRank(_ALPHA, "piteration", hops, tol=0), sp.csr_matrix(links)
        return np.array([ranker.fit_predict(adjacency, weights={int(user): 1}) for user in users[few]]) @ picks

    def within_truncation(ours: np.ndarray, theirs: np.ndarray) -> bool:
        return bool(np.abs(ours[few] - theirs).sum(axis=1).max() <= 2 * _ALPHA**hops + 1e-6)

    return Race(
        "Biased walk for 2,500 users",
        lambda: Absorbing(alpha=_ALPHA, beta=_BETA, hops=hops).fit(graph.afresh()).score(users),
        [
            Peer("SciPy", lambda: scipy_.walk(*_scipy_chain(graph), users, _ALPHA, hops), close),
            Peer("scikit-network", pagerank, within_truncation, len(few) / len(users)),
        ],
    )


def top_10(graph: Graph) -> Race:
    method, everyone = Absorbing(alpha=_ALPHA, beta=_BETA), np.arange(graph.n_users)

    def scipy() -> np.ndarray:
        return scipy_.best(scipy_.walk_for_everyone(*_scipy_chain(graph), _ALPHA, method.hops), graph.owned, 10)

    # Each hop reads a friend's row of scores for every link, and writes one for every user, in single precision.
    traffic = method.hops * (graph.social.nnz + graph.n_users) * graph.n_items * 4
    return Race(
        "Top 10 by the walk for every user",
        lambda: best_scores(method, graph, everyone, 10),
        [Peer("SciPy", scipy, close)],
        weigh_peers=True,
        traffic=traffic,
    )


def tuning(graph: Graph) -> Race:
    split, entry, evaluation = (
        Holdout(validation=1000).splits(graph, 0, 1)[0],
        Tuned(Absorbing(hops=_hops(graph))),
        Evaluation(objective="r_population"),
    )
    train, links = split.train, split.links(split.validation)
    betas, alphas = (entry.axes[name].values for name in ("beta", "alpha"))
    mix = np.vander(alphas, _hops(graph) + 1, increasing=True)
    utility = evaluation.utilities(train.owners + np.bincount(links.items, minlength=graph.n_items), graph.n_users)
    cosines, picks = scipy_.edge_cosines(train.owned, train.social), scipy_.unit_rows(train.owned, 1)
    ends = scipy_.dense_if_full(picks)
    users, rows = np.unique(links.users, return_inverse=True)
    held_out = HeldOut(rows, utility[links.items], evaluation.half_life)

    def ours() -> list[float]:
        search = Tuning(entry, Validation(train.afresh(), links, evaluation))
        search.run(Search(kind="paper"), 0)
        return [score for _, score in search.surface()]

    def surface_at(beta: float) -> list[float]:
        """One set of hop terms serves every α."""
        reached = scipy_.visits(scipy_.steps(train.social, cosines, beta), users, _hops(graph))
        ranks = scipy_.ranks(
            [scipy_.absorbed(each, ends) for each in reached], mix, train.owned[users], rows, links.items
        )
        return [held_out.value("r_population", *each) for each in ranks.swapaxes(0, 1)]

    peer = Peer(
        "SciPy, sharing hop terms",
        lambda: scipy_.on_every_core(lambda beta: np.array([surface_at(beta[0])]), np.array(betas[1::4]), 1),
        lambda ours, theirs: close(np.reshape(ours, (len(betas), -1))[1::4], theirs),
        len(betas[1::4]) / len(betas),
    )
    return Race("Tuning (α, β)", ours, [peer])


def cosine(graph: Graph) -> Race:
    import similaripy

    users, size = some_users(graph), 100

    def by_similaripy() -> sp.csr_array:
        options = {"target_rows": users, "verbose": False, "format_output": "csr", "num_threads": thread_count()}
        found = sp.coo_array(sp.csr_array(similaripy.cosine(graph.owned, k=size + 1, **options))[users])
        found.data[found.col == users[found.row]] = 0
        return found.tocsr()

    def scores(nearest: Any) -> tuple[sp.csr_array, np.ndarray]:
        cosines = nearest()
        votes = scipy_.unit_rows(cosines, 1) @ scipy_.unit_rows(graph.owned, 1)
        return cosines, scipy_.best_of_sparse(votes, graph.owned[users], 20)

    def falling(cosines: sp.csr_array) -> np.ndarray:
        return scipy_.best_of_sparse(cosines, sp.csr_array(cosines.shape), size + 1)

    def agrees(ours: np.ndarray, theirs: tuple[sp.csr_array, np.ndarray]) -> bool:
        """The same cosines for everyone, and the same scores wherever no tie decides the last place."""
        nearest, largest = map(falling, (CosineIndex(graph.owned).search(users, size + 1).cosines, theirs[0]))
        untied = nearest[:, size] <= nearest[:, size - 1] * (1 - 1e-5)
        return close(nearest[:, :size], largest[:, :size]) and close(ours[untied], theirs[1][untied])

    peers = [Peer("similaripy", partial(scores, by_similaripy), agrees)]
    if graph.n_users * graph.n_items <= _DENSE_CELLS:
        peers.append(
            Peer("blocked BLAS", partial(scores, partial(scipy_.nearest_by_blas, graph.owned, users, size)), agrees)
        )
    return Race(
        "Cosine-100, top 20 for 2,500 users", lambda: best_scores(Cosine(neighbours=size), graph, users, 20), peers
    )


def amazon(graph: Graph) -> Race:
    from implicit.nearest_neighbours import CosineRecommender

    users = some_users(graph)
    owned, sizes = sp.csr_matrix(graph.owned), np.maximum(np.diff(graph.owned.indptr), 1)[users, None]

    def by_implicit() -> np.ndarray:
        model = CosineRecommender(K=_KEPT, num_threads=thread_count())
        with warnings.catch_warnings(action="ignore"):  # it warns about a matrix of its own making
            model.fit(owned, show_progress=False)
        return np.maximum(model.recommend(users, owned[users], N=20)[1], 0) / sizes

    def at_most_ours(ours: np.ndarray, theirs: np.ndarray) -> bool:
        return bool((theirs <= 1.001 * ours).all())

    # implicit allocates items × K, too much to be exact on many items. Keeping fewer can only lower its scores.
    exact = graph.n_items <= _KEPT
    return Race(
        "Amazon, fit and top 20",
        lambda: best_scores(Amazon(), graph, users, 20),
        [
            Peer("SciPy", lambda: scipy_.best(scipy_.amazon(graph.owned, users), graph.owned[users], 20), close),
            Peer("implicit" if exact else f"implicit, K = {_KEPT}", by_implicit, close if exact else at_most_ours),
        ],
    )


def spectral(graph: Graph) -> Race:
    from sklearn.utils.extmath import randomized_svd

    side = min(graph.owned.shape)
    rank = min(1000, side - 1)  # the paper's s, or nearly all

    def ours() -> np.ndarray:
        embedding = Spectral(rank=rank).fit(graph.afresh())
        embedding.user_points(np.arange(graph.n_users))
        return embedding.values[:rank]

    def scaled() -> sp.csr_array:
        picks = scipy_.unit_rows(graph.owned, 1)
        return picks @ sp.diags_array(1 / np.sqrt(np.maximum(picks.sum(axis=0), 1e-300)))

    def by_gram() -> np.ndarray:
        matrix = scaled()
        tall = scipy_.dense_if_full(matrix if matrix.shape[1] == side else matrix.T)
        gram = tall.T @ tall
        squares, vectors = np.linalg.eigh(gram.toarray() if sp.issparse(gram) else gram)
        _ = tall @ np.ascontiguousarray(vectors[:, -rank:])  # the other side's vectors
        return np.sqrt(squares[::-1][:rank])

    # At these ranks the cheapest randomised setting with our error is a sketch of full width, without iterations.
    sketch = partial(
        randomized_svd, n_components=rank, n_oversamples=side - rank, n_iter=0, flip_sign=False, random_state=0
    )
    equal_error = partial(np.allclose, rtol=1e-6)
    return Race(
        "Spectral embedding",
        ours,
        [
            Peer("NumPy eigh of the Gram matrix", by_gram, equal_error),
            Peer("scikit-learn", lambda: sketch(scaled())[1], equal_error),
        ],
    )
