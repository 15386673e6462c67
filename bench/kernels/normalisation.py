"""The slides' normalisation, `(2r - μ_u - μ_i) / (σ_u + σ_i)`, from training ratings alone."""

import numpy as np
import scipy.sparse as sp

from bench.errors import BenchError

FEWEST_RATINGS = 2


class NormalisedRatings:
    """A user or item with too few ratings takes the global mean and deviation. A normalised 0 is still a rating."""

    def __init__(self, ratings: sp.csr_array) -> None:
        values = ratings.data
        self.raw, self.lowest, self.highest = ratings, values.min(), values.max()
        if self.lowest == self.highest:
            raise BenchError(f"every training rating is {self.lowest:g}; give data with a column of ratings")
        self.mean, self._deviation = values.mean(), values.std()
        self.users, self.items = np.repeat(np.arange(ratings.shape[0]), np.diff(ratings.indptr)), ratings.indices
        self.user_means, self._user_deviations = self._moments(self.users, ratings.shape[0])
        self.item_means, self._item_deviations = self._moments(self.items, ratings.shape[1])
        centre, spread = self._frame(self.users, self.items)
        self.by_user = self.like(values - centre)
        self.by_user.data /= spread
        self.by_item = self.by_user.T.tocsr()

    def like(self, offsets: np.ndarray) -> sp.csr_array:
        """A matrix with an entry for each rating. An offset that only rounding keeps from 0 is 0, and so no edge."""
        offsets = np.where(np.abs(offsets) > 1e-12 * self._deviation, offsets, 0.0)
        return sp.csr_array((offsets, self.raw.indices, self.raw.indptr), shape=self.raw.shape)

    def restored(self, normalised: np.ndarray | float, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Predictions on the scale of the ratings. The arguments broadcast."""
        centre, spread = self._frame(users, items)
        return np.clip(centre + spread * normalised, self.lowest, self.highest)

    def _frame(self, users: np.ndarray, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spread = (self._user_deviations / 2)[users] + (self._item_deviations / 2)[items]
        spread[spread <= 1e-12 * self._deviation] = self._deviation
        return (self.user_means / 2)[users] + (self.item_means / 2)[items], spread

    def _moments(self, owners: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        counts = np.bincount(owners, minlength=size)
        means = np.bincount(owners, self.raw.data, size) / np.maximum(counts, 1)
        deviations = np.sqrt(np.bincount(owners, (self.raw.data - means[owners]) ** 2, size) / np.maximum(counts, 1))
        enough = counts >= FEWEST_RATINGS
        return np.where(enough, means, self.mean), np.where(enough, deviations, self._deviation)
