"""The papers' formulas, written plainly on dense arrays. The fast paths are held to these."""

import numpy as np


def normalised(rows, norms=None):
    norms = rows.sum(axis=1) if norms is None else norms
    return rows / np.where(norms > 0, norms, 1)[:, None]


def cosines(rows):
    unit = normalised(rows, np.linalg.norm(rows, axis=1))
    return unit @ unit.T


def ownership(graph, counts=False):
    return (graph.interactions if counts else graph.owned).toarray()


def places(similarity, size):
    """Each candidate's share of the `size` places; those tied for the last share them."""
    cut = np.sort(similarity)[::-1][min(size, len(similarity)) - 1]
    tied = np.isclose(similarity, cut, rtol=1e-9, atol=0)
    above = (similarity > cut) & ~tied
    return (above + tied * min(1, (size - above.sum()) / tied.sum())) * (similarity > 0)


def cosine_n(links, size, include_self=False):
    similarity = cosines(links) * (1 if include_self else 1 - np.eye(len(links)))
    return normalised(np.array([row * places(row, size) for row in similarity])) @ normalised(links)


def steps(social, links, beta):
    """Eq. 2, with danglers stepping to every other user."""
    weights = social * np.exp(beta * cosines(links))
    dangling = social.sum(axis=1) == 0
    weights[dangling] = 1 - np.eye(len(social))[dangling]
    return normalised(weights)


def chain(to_users, to_items):
    """Eq. 3."""
    n, m = to_items.shape
    return np.block([[to_users, to_items], [np.zeros((m, n)), np.eye(m)]])


def walk(graph, alpha, beta, n_steps, counts=False):
    """The upper right block of a power of Eq. 3."""
    links = ownership(graph, counts)
    matrix = chain(alpha * steps(graph.social.toarray(), links, beta), (1 - alpha) * normalised(links))
    return np.linalg.matrix_power(matrix, n_steps)[: graph.n_users, graph.n_users :]
