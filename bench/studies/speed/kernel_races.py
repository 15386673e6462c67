"""The jobs of Kunegis et al.'s kernels."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg, eigsh, lobpcg

from bench.data.graph import Graph
from bench.data.splits import Holdout
from bench.kernels.functions import Kernel
from bench.kernels.networks import Network, rating_network, signed_network
from bench.kernels.normalisation import NormalisedRatings
from bench.kernels.spectra import Matrix
from bench.numerics.eigenpairs import TOLERANCE, Eigenpairs, residual_norms, smallest_eigenpairs
from bench.numerics.weighted_mean import means_at
from bench.studies.speed.race import Peer, Race

_PAIRS, _NEIGHBOURS, _RANK = 32, 40, 20


def eigenpairs(graph: Graph) -> Race:
    adjacency = signed_network(graph.social).adjacency
    components = connected_components(adjacency, directed=False)[1]
    giant = np.flatnonzero(components == np.bincount(components).argmax())
    laplacian = Matrix("laplacian").of(Network(adjacency[giant][:, giant], len(giant)))
    degrees = laplacian.diagonal()
    tolerance, jacobi = TOLERANCE * np.median(degrees), sp.diags_array(1 / degrees).tocsr()

    def by_lobpcg() -> Eigenpairs:
        start = jacobi @ np.random.default_rng(0).standard_normal((len(giant), _PAIRS))
        with warnings.catch_warnings(action="ignore"):
            return lobpcg(laplacian, start, M=jacobi, largest=False, tol=tolerance, maxiter=5000)

    def by_shift_invert() -> Eigenpairs:
        inverse = LinearOperator(
            laplacian.shape, lambda b: cg(laplacian, b, M=jacobi, rtol=TOLERANCE / 10)[0], dtype=float
        )
        return eigsh(laplacian, _PAIRS, sigma=0, OPinv=inverse, tol=TOLERANCE)

    def agrees(ours: Eigenpairs, theirs: Eigenpairs) -> bool:
        return np.allclose(ours[0], np.sort(theirs[0])) and residual_norms(laplacian, *theirs).max() < 10 * tolerance

    peers = [Peer("SciPy eigsh, inverting by CG", by_shift_invert, agrees), Peer("SciPy lobpcg", by_lobpcg, agrees)]
    return Race("32 smallest signed Laplacian eigenpairs", partial(smallest_eigenpairs, laplacian, _PAIRS), peers)


def neighbours(graph: Graph) -> Race:
    """Both predict a tenth of the normalised ratings from the same similarities, which neither is timed for."""
    import surprise

    split = Holdout(validation=1, test=graph.interactions.nnz // 10).splits(graph, 0, 1)[0]
    ratings, links = NormalisedRatings(split.train.interactions), split.links(split.test)
    kernel, everyone = Kernel(function="reduction"), np.arange(graph.n_users)
    spectrum = kernel.matrix.decompose(rating_network(ratings.by_user), _RANK)
    points = spectrum.vectors[everyone]
    similarity = points @ points.T

    listed = pd.DataFrame({"user": ratings.users, "item": ratings.items, "rating": ratings.by_user.data})
    train = surprise.Dataset.load_from_df(listed, surprise.Reader(rating_scale=(-100, 100))).build_full_trainset()
    model = surprise.KNNBasic(k=_NEIGHBOURS, verbose=False).fit(train)
    inner = [train.to_raw_uid(user) for user in train.all_users()]
    model.sim, pairs = (
        similarity[np.ix_(inner, inner)],
        list(zip(links.users.tolist(), links.items.tolist(), strict=True)),
    )

    def by_surprise() -> list[float]:
        found = [model.predict(user, item, clip=False) for user, item in pairs]
        return [0.0 if each.details["was_impossible"] else each.est for each in found]

    def by_numpy() -> np.ndarray:
        """Every user who is asked about one item, at once."""
        out, by_item, order = np.zeros(len(links)), ratings.by_item, np.argsort(links.items, kind="stable")
        items, starts = np.unique(links.items[order], return_index=True)
        for item, asked in zip(items, np.split(order, starts[1:]), strict=True):
            raters = slice(*by_item.indptr[item : item + 2])
            weights = similarity[links.users[asked, None], by_item.indices[raters]].clip(0)
            if weights.shape[1] > _NEIGHBOURS:
                np.put_along_axis(weights, np.argpartition(weights, -_NEIGHBOURS)[:, :-_NEIGHBOURS], 0, 1)
            out[asked] = weights @ by_item.data[raters] / np.maximum(weights.sum(axis=1), 1e-300)
        return out

    return Race(
        "Neighbour prediction, one kernel and k",
        lambda: means_at(similarity, ratings.by_item, links.users, links.items, [_NEIGHBOURS])[0],
        [Peer("NumPy", by_numpy, np.allclose), Peer("Surprise", by_surprise, np.allclose)],
    )
