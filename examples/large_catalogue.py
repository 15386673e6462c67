"""Write the synthetic data of docs/speed.md: python examples/large_catalogue.py FOLDER [SCALE]

At scale 1 there are 100,000 users in communities of about 200, 207,000 items, a million links and six friends each.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

folder, scale, rng = Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 1, np.random.default_rng(1)
n_users, n_items = int(100_000 * scale), int(260_000 * scale)  # a fifth of the items get no link
communities = n_users // 200
community = rng.integers(communities, size=n_users)


def zipf(count: int, top: int, exponent: float) -> np.ndarray:
    shares = np.cumsum(1 / np.arange(1, top + 1) ** exponent)
    return np.searchsorted(shares / shares[-1], rng.random(count))


# Half of a user's links go to what everyone likes, and half to what their community likes.
users = np.repeat(np.arange(n_users), np.minimum(3 * rng.zipf(2.2, n_users) + rng.poisson(3, n_users), 400))
is_common, common = rng.random(len(users)) < 0.5, zipf(len(users), n_items, 0.9)
local = zipf(len(users), n_items // communities, 0.8) * communities + community[users]
links = pd.DataFrame({"user": users, "item": rng.permutation(n_items)[np.where(is_common, common, local)]})

order, askers = np.argsort(community, kind="stable"), rng.integers(n_users, size=3 * n_users)
is_near = rng.random(len(askers)) < 0.7
near = order[(order.argsort()[askers] + rng.integers(-100, 100, len(askers))) % n_users]
friends = pd.DataFrame({"user": askers, "friend": np.where(is_near, near, rng.integers(n_users, size=len(askers)))})

folder.mkdir(parents=True, exist_ok=True)
links.drop_duplicates().to_parquet(folder / "synthetic_links.parquet", index=False)
friends.query("user != friend").drop_duplicates().to_parquet(folder / "synthetic_friends.parquet", index=False)
