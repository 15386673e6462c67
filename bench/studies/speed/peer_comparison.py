"""A script: Popularity, item-kNN and perhaps EASE in LensKit or Cornac. It prints each method's nDCG@20."""

import json
import sys
from typing import Any

import pandas as pd


def lenskit(parts: list[pd.DataFrame], grids: dict[str, list[int]], workers: int) -> list[float]:
    from lenskit.basic import PopScorer
    from lenskit.batch import recommend
    from lenskit.data import ItemListCollection, from_interactions_df
    from lenskit.knn import ItemKNNScorer
    from lenskit.knn.ease import EASEScorer
    from lenskit.metrics import NDCG, LogRankWeight, Recall, RunAnalysis
    from lenskit.pipeline import topn_pipeline

    data = from_interactions_df(parts[0])

    def trained(scorer: Any) -> Any:
        (pipeline := topn_pipeline(scorer)).train(data)
        return pipeline

    def ndcg(pipeline: Any, links: pd.DataFrame) -> float:
        lists, analysis = recommend(pipeline, links["user_id"].unique().tolist(), n=20, n_jobs=workers), RunAnalysis()
        analysis.add_metric(NDCG(20, weight=LogRankWeight(offset=1)), "ndcg")
        analysis.add_metric(Recall(20))
        return float(
            analysis.measure(lists, ItemListCollection.from_df(links, "user_id")).list_metrics()["ndcg"].mean()
        )

    scorers = (
        [PopScorer(score="count")],
        [ItemKNNScorer(feedback="implicit", save_nbrs=size, max_nbrs=10**6) for size in grids["item_knn"]],
        [EASEScorer(regularization=ridge) for ridge in grids.get("ease", ())],
    )
    winners = (
        max(map(trained, each), key=lambda pipeline: ndcg(pipeline, parts[1])) if len(each) > 1 else trained(each[0])
        for each in filter(None, scorers)
    )
    return [ndcg(pipeline, parts[2]) for pipeline in winners]


def cornac(parts: list[pd.DataFrame], grids: dict[str, list[int]], workers: int) -> list[float]:
    """Only the first value of each grid is tried, since each fit of EASE takes minutes."""
    from cornac.eval_methods import BaseMethod
    from cornac.metrics import NDCG, Recall
    from cornac.models import EASE, ItemKNN, MostPop

    triples = (list(part.assign(rating=1.0).itertuples(index=False, name=None)) for part in parts[::2])
    split, metrics = BaseMethod.from_splits(*triples, exclude_unknowns=False), [NDCG(20), Recall(20)]
    models = [MostPop(), ItemKNN(k=grids["item_knn"][0], verbose=False)]
    models += [EASE(lamb=ridge, posB=False, verbose=False) for ridge in grids.get("ease", [])[:1]]
    results = [split.evaluate(models.pop(0), metrics, user_based=True)[0] for _ in range(len(models))]  # freed in turn
    return [float(result.metric_avg_results["NDCG@20"]) for result in results]


if __name__ == "__main__":
    library, links, grids, workers = sys.argv[1:]
    parts = [rows.drop(columns="part") for _, rows in pd.read_parquet(links).groupby("part")]
    print(json.dumps({"lenskit": lenskit, "cornac": cornac}[library](parts, json.loads(grids), int(workers))))
