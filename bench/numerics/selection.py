"""The k-th largest of some values, with no branch that depends on them."""

import numpy as np

from bench.numerics.threads import leaf


@leaf
def kth_largest(values: np.ndarray, k: int, spare: np.ndarray) -> float:
    """Quickselect, for `k <= len(values) < len(spare)`. The largest of every 4k-th value is a near pivot."""
    while True:
        pivot, above, reaching = -np.inf, 0, 0
        for place in range(min(2 * k, len(values) // 2), len(values), 4 * k):
            pivot = max(pivot, values[place])
        for place in range(len(values)):
            above, reaching = above + (values[place] > pivot), reaching + (values[place] >= pivot)
        if above < k <= reaching or not reaching:  # none reaches it if they are NaN
            return pivot
        side, count = 1.0 if above >= k else -1.0, np.uint64(0)
        for value in values:
            spare[count] = value
            count += np.uint64(side * value > side * pivot)
        values, k = spare[:count], k if above >= k else k - reaching
