"""Connected components of a signed graph: which are balanced, and the eigenpairs of the small ones."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

SMALL_NODES = 500


def split_components(adjacency: sp.csr_array) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The nodes of each large component, and of the small ones as one `components × nodes` array for each size.

    The largest component counts as large whatever its size, unless it has no edge.
    """
    labels = connected_components(adjacency, directed=False)[1]
    sizes = np.bincount(labels)[labels]
    large = (sizes > SMALL_NODES) | (sizes == max(sizes.max(), 2))
    grouped = np.argsort(labels, kind="stable")
    return (
        [np.flatnonzero(labels == label) for label in np.unique(labels[large])],
        [grouped[sizes[grouped] == size].reshape(-1, size) for size in np.unique(sizes[~large])],
    )


def camps(adjacency: sp.csr_array) -> sp.csr_array:
    """A column for each balanced component: ±1 on its nodes, with friends alike and foes unlike.

    Give each node a mirror image, and let a negative edge cross over. In a balanced component no node meets its image.
    """
    friends, foes = adjacency > 0, adjacency < 0
    labels = connected_components(sp.block_array([[friends, foes], [foes, friends]]), directed=False)[1]
    own, mirrored = labels.reshape(2, -1)
    nodes = np.flatnonzero(own != mirrored)
    found, columns = np.unique(np.minimum(own, mirrored)[nodes], return_inverse=True)
    return sp.csr_array((np.sign(mirrored - own)[nodes], (nodes, columns)), (len(own), len(found)), dtype=float)


def small_eigenpairs(matrix: sp.csr_array, groups: list[np.ndarray]) -> tuple[np.ndarray, sp.csr_array]:
    """Every eigenpair of the small components in `groups`, with the vectors as sparse columns."""
    values, vectors = [np.empty(0)], [sp.csr_array((matrix.shape[0], 0))]
    for nodes in groups:
        count, size = nodes.shape
        entries = matrix[nodes.ravel()][:, nodes.ravel()].tocoo()
        blocks = np.zeros((count, size, size))
        blocks[entries.row // size, entries.row % size, entries.col % size] = entries.data
        found, bases = np.linalg.eigh(blocks)
        rows, columns = np.broadcast_arrays(nodes[:, :, None], np.arange(nodes.size).reshape(count, 1, size))
        values.append(exact_zeros(found).ravel())
        vectors.append(sp.csr_array((bases.ravel(), (rows.ravel(), columns.ravel())), (matrix.shape[0], nodes.size)))
    return np.concatenate(values), sp.hstack(vectors, format="csr")


def exact_zeros(values: np.ndarray) -> np.ndarray:
    """Whole spectra along the last axis, with 0 for the eigenvalues that only rounding keeps from it."""
    return np.where(np.abs(values) <= 1e-12 * np.abs(values).max(axis=-1, keepdims=True, initial=0), 0.0, values)
