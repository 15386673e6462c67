"""The contract of a method: `fit(graph)` does the work, and returns a model that has `score(users)`."""

import copy
import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Protocol, runtime_checkable

import numpy as np

from bench.data.graph import Graph
from bench.errors import BadScores
from bench.numerics.tiles import TILE_CELLS, Query, Scorer, Sparse, Tile
from bench.training import Training

_MOST_IN_A_ROW = 50_000  # items; past this, a tile of whole rows would hold too few users


@runtime_checkable
class Model(Protocol):
    """A class may also define `sparse(users)`, which gives the same scores as a `Sparse` where it can, else None;
    `scorer(users)`, if it can score a few items sooner than all; or `basis` and `tiles(models, query)`, which scores
    models of one basis together."""

    def score(self, users: np.ndarray) -> np.ndarray:
        """A dense `len(users) × items` array; higher is better, and `-inf` ranks last."""
        ...


@runtime_checkable
class Method(Protocol):
    """A frozen dataclass of parameters. If it trains by epochs, its `fit` also takes a `Training`."""

    def fit(self, graph: Graph) -> Model: ...


def label_of(method: Any) -> str:
    return str(getattr(method, "label", type(method).__name__))


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("bench.")


def trains(method: Any) -> bool:
    return bool(_second_argument(type(method).fit))


@cache
def _second_argument(fit: Callable[..., Any]) -> str | None:
    """The parameter of `fit` that takes the `Training`: one of that name, or else a second one with no default."""
    others = list(inspect.signature(fit, annotation_format=Format.STRING).parameters.values())[2:]
    needed = (each.name for each in others if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD)
    return "training" if any(each.name == "training" for each in others) else next(needed, None)


def call_fit(method: Any, graph: Graph, training: Training) -> Any:
    name = _second_argument(type(method).fit)
    return method.fit(graph, **({name: training} if name else {}))


def fitted(method: Any, graph: Graph, training: Training) -> Model:
    """A method from elsewhere gets a copy of the graph, so that nothing it does can reach another fit."""
    if not is_built_in(cls := type(method)):
        sharing = getattr(method, "shares_work", False)
        graph = graph.shared(cls.__qualname__, lambda: copy.deepcopy(graph)) if sharing else copy.deepcopy(graph)
    model = call_fit(method, graph, training)
    if not hasattr(model, "score"):
        raise BadScores(f"returned {type(model).__name__} from fit; return a model that has score(users)")
    return model


def kept_by(method: Any, model: Any) -> dict[str, Any] | None:
    """What a built-in method's `restored` needs, besides a graph, to make its model again. None if it cannot."""
    return method.kept(model) if is_built_in(type(method)) and hasattr(method, "kept") else None


def basis_of(model: Any) -> object:
    """What a model shares with those that it can be scored with. An inherited `tiles` never overrides `score`."""
    return model.basis if "tiles" in vars(type(model)) else model


def sparse_scores(model: Any, users: np.ndarray) -> Sparse | None:
    """An inherited `sparse` never overrides `score`, either."""
    return model.sparse(users) if "sparse" in vars(type(model)) else None


def scorer_of(model: Any, users: np.ndarray) -> Scorer | None:
    return model.scorer(users) if "scorer" in vars(type(model)) else None


def tiles_of(models: Sequence[Any], query: Query) -> Iterator[Tile | Sparse]:
    """Tiles that cover the query once for each of some models of one basis."""
    if basis_of(models[0]) is not models[0]:
        yield from models[0].tiles(models, query)
        return
    for place, model in enumerate(models):
        for start, users in query.sparse_blocks():
            if scores := sparse_scores(model, users):
                yield replace(scores, models=[place], start=start)
            elif query.n_items > _MOST_IN_A_ROW and (scorer := scorer_of(model, users)):
                yield from _by_item_blocks(scorer, place, start, len(users), query)
            else:
                for more, some in Query(users, query.n_items).user_blocks(least=32):
                    yield Tile([place], start + more, _dense_scores(model, some, query.n_items)[:, None, :])


def _by_item_blocks(scorer: Scorer, place: int, start: int, count: int, query: Query) -> Iterator[Tile]:
    """Many users share each reading of the items' factors, and a user is dropped once their ranks are settled."""
    size = int(np.clip(2 * TILE_CELLS // max(len(query.first_items), 1), 32, count))
    blocks = list(query.item_blocks(TILE_CELLS // size))
    for rows in np.array_split(np.arange(count), -(-count // size)):
        for items in blocks:
            wanted = query.still_open()[start + rows] if query.still_open else np.ones(len(rows), bool)
            terms = scores = scorer(rows[wanted], items)
            if not wanted.all():  # the other rows are never read
                terms = np.empty((len(rows), len(items)), scores.dtype)
                terms[wanted] = scores
            yield Tile([place], start + rows[0], terms[:, None], items=items)


def _dense_scores(model: Model, users: np.ndarray, n_items: int) -> np.ndarray:
    scores, shape = model.score(users.copy()), (len(users), n_items)
    if not isinstance(scores, np.ndarray) or scores.shape != shape:
        raise BadScores(
            f"returned {type(scores).__name__} of shape {getattr(scores, 'shape', None)}; "
            f"score(users) must return a dense array of shape {shape}"
        )
    return np.asarray(scores)
