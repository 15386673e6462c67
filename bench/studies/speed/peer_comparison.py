"""A script: Popularity and item-kNN on Last.fm in LensKit or Cornac. It prints each method's nDCG@20."""

import json
import sys

import pandas as pd


def lenskit(train: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    from lenskit.basic import PopScorer
    from lenskit.batch import recommend
    from lenskit.data import ItemListCollection, from_interactions_df
    from lenskit.knn import ItemKNNScorer
    from lenskit.metrics import NDCG, LogRankWeight, Recall, RunAnalysis
    from lenskit.pipeline import topn_pipeline

    data, truth, scores = from_interactions_df(train), ItemListCollection.from_df(test, "user_id"), []
    for scorer in (PopScorer(score="count"), ItemKNNScorer(feedback="implicit", save_nbrs=100, max_nbrs=100)):
        pipeline = topn_pipeline(scorer)
        pipeline.train(data)
        lists = recommend(pipeline, test["user_id"].unique().tolist(), n=20, n_jobs=1)  # workers start slower than this
        analysis = RunAnalysis()
        analysis.add_metric(NDCG(20, weight=LogRankWeight(offset=1)), "ndcg")
        analysis.add_metric(Recall(20))
        scores.append(float(analysis.measure(lists, truth).list_metrics()["ndcg"].mean()))
    return scores


def cornac(train: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    from cornac.eval_methods import BaseMethod
    from cornac.metrics import NDCG, Recall
    from cornac.models import ItemKNN, MostPop

    triples = (list(part.assign(rating=1.0).itertuples(index=False, name=None)) for part in (train, test))
    split, metrics = BaseMethod.from_splits(*triples, exclude_unknowns=False), [NDCG(20), Recall(20)]
    results = (
        split.evaluate(model, metrics, user_based=True)[0] for model in (MostPop(), ItemKNN(k=100, verbose=False))
    )
    return [float(result.metric_avg_results["NDCG@20"]) for result in results]


if __name__ == "__main__":
    name, plays, held_out = sys.argv[1:]
    links = pd.read_csv(plays, sep="\t", header=0, usecols=[0, 1], names=["user_id", "item_id"])
    links = links.merge(pd.read_parquet(held_out).rename(columns={"user": "user_id", "item": "item_id"}), how="left")
    parts = (links.loc[rows, ["user_id", "item_id"]] for rows in (links["part"].isna(), links["part"] == "test"))
    print(json.dumps({"lenskit": lenskit, "cornac": cornac}[name](*parts)))
