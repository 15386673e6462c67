"""The largest eigenpairs of `AᵀA`, by subspace iteration with a Chebyshev filter (Zhou et al., 2006).

Working on a block finds every copy of a repeated value, and turns hundreds of vectors into a few matrix products.
"""

import numpy as np
import scipy.linalg

from bench.errors import Infeasible
from bench.numerics.davidson import block_width
from bench.numerics.gram_series import GramSeries

_ROUNDS = 60
_MOST_DEGREE = 24
_MOST_GROWTH = 1e5  # the most that the filter may magnify an error; beyond it the block would lose rank
_TIMES = np.array([[0.5, 0.5]])  # x itself, as a Chebyshev series on [0, 1]


def largest_pairs(gram: GramSeries, size: int, count: int, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """`(values, vectors in columns)`, with residuals within `tolerance` of each value."""
    block = np.random.default_rng(0).standard_normal((block_width(count), size))  # a vector in each row
    images, spare = np.empty((2, *block.shape))
    for _ in range(_ROUNDS):
        gram(block, _TIMES, 1.0, images[:, None])
        values, mix = scipy.linalg.eigh(-(block @ images.T), block @ block.T, check_finite=False)
        block, spare = np.matmul(mix.T, block, out=spare), block
        values, images, spare = -values, np.matmul(mix.T, images, out=spare), images
        scale = np.maximum(values, 1e-6 * values[0])
        errors = np.array([np.linalg.norm(y - value * x) for value, x, y in zip(values, block, images, strict=True)])
        errors /= scale
        if errors[:count].max() <= tolerance:
            return values[:count], block[:count].T
        # The filter damps all that lies below `cut`. An unconverged block may not have seen the top of the spectrum.
        cut, highest = min(scale[-1], 0.95 * scale[count - 1]), scale * (1 + errors)
        steepness = np.arccosh(2 * np.maximum(highest, 1.01 * cut) / cut - 1)
        allowed = (np.log(_MOST_GROWTH / errors.clip(1e-15, 1)) / steepness).min() if errors[0] < 0.5 else 1
        degree, done = int(np.clip(allowed, 1, _MOST_DEGREE)), int(np.argmax(errors > tolerance / 100))
        gram(block[done:], np.eye(degree + 1)[-1:], cut, block[done:, None])
        if done:
            block[done:] -= np.matmul(block[done:] @ block[:done].T, block[:done], out=spare[done:])
        block /= np.sqrt(np.einsum("ij,ij->i", block, block))[:, None]
    raise Infeasible(f"has {count} singular vectors that did not converge; lower the rank")
