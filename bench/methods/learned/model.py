"""The learned score, its loss, and the gradient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bench.methods.learned.evidence import Evidence
from bench.methods.learned.family import Steps

Weights = dict[str, np.ndarray]

_FLOOR = 0.1  # added before a logarithm, so that no evidence is little evidence
_STEEPEST = 30.0  # the largest log-weight of a transition


@dataclass(frozen=True)
class Batch:
    """Evidence as the model reads it: standardised, with a constant 1 as the last feature."""

    listed: np.ndarray  # users × places
    prior: np.ndarray  # the logarithm of each place's prior score
    features: np.ndarray  # features × (users · places)
    steps: list[Steps]


def scales_of(examples: Sequence[Evidence]) -> Weights:
    """What puts evidence on the scale of some examples, so that one learning rate suits all data."""
    typical = np.abs(np.hstack([each.routes[:, each.items >= 0] for each in examples])).mean(axis=1) + 1e-12
    features = np.hstack([_features(each, typical)[:, each.items >= 0] for each in examples])
    scales = {"typical": typical, "features": _moments(features.T)}
    for kind, steps in enumerate(zip(*(each.steps for each in examples), strict=True)):
        scales[f"steps {kind}"] = _moments(np.concatenate([each.features for each in steps]))
    return scales


def standardised(evidence: Evidence, scales: Weights) -> Batch:
    listed, features = evidence.items >= 0, _features(evidence, scales["typical"])
    steps = [
        Steps(_standard(each.features, scales[f"steps {kind}"], "C"), each.arrivals)
        for kind, each in enumerate(evidence.steps)
    ]
    features = _standard(features.reshape(len(features), -1).T, scales["features"], "F").T
    return Batch(listed, np.log(evidence.routes[0].clip(1e-30)) * listed, features, steps)


def _features(evidence: Evidence, typical: np.ndarray) -> np.ndarray:
    routes = evidence.routes * (3 / typical)[:, None, None]
    sizes = np.abs(routes)
    shares = routes / (sizes.max(axis=2, keepdims=True) + 1e-3)
    return np.concatenate([np.copysign(np.log(2 * sizes + 1), routes), shares, evidence.context])


def _moments(rows: np.ndarray) -> np.ndarray:
    rows = rows if len(rows) else np.zeros((1, rows.shape[1]))
    return np.array([rows.mean(axis=0, dtype=float), rows.std(axis=0, dtype=float) + 0.05], np.float32)


def _standard(rows: np.ndarray, moments: np.ndarray, order: str) -> np.ndarray:
    out = np.ones((len(rows), rows.shape[1] + 1), rows.dtype, order)  # type: ignore[call-overload]
    np.divide(rows - moments[0], moments[1], out=out[:, :-1])
    return out


def initial_weights(batch: Batch, walkers: int, hidden: int, rng: np.random.Generator) -> Weights:
    """Weights under which the score is the prior's."""

    def drawn(rows: int, columns: int, spread: float = 1) -> np.ndarray:
        return rng.normal(0, spread / np.sqrt(max(columns, 1)), (rows, columns))

    inputs, second = len(batch.features) + walkers * len(batch.steps), -(-hidden // 2)
    weights = {f"steps {kind}": drawn(walkers, each.features.shape[1], 0.5) for kind, each in enumerate(batch.steps)}
    weights |= {"first": drawn(hidden, inputs), "second": drawn(second, hidden), "bias": np.zeros((second, 1))}
    weights |= {"output": np.zeros(second), "direct": np.zeros(inputs)}
    return {name: values.astype(batch.features.dtype) for name, values in weights.items()}


class Pass:
    """The scores of a batch, with what their gradient needs.

    Each walker takes a step with features φ in proportion to `exp(θ · φ)`. The logarithm of the mass that it brings to
    an item joins the other features x, and the score is `log prior + direct · x + network(x)`.
    """

    def __init__(self, weights: Weights, batch: Batch) -> None:
        self.weights, self.batch = weights, batch
        logs = [each.features @ weights[f"steps {kind}"].T for kind, each in enumerate(batch.steps)]
        self.steps = [np.exp(np.minimum(each, _STEEPEST)) for each in logs]
        self.mass = np.hstack([each.arrivals @ taken for each, taken in zip(batch.steps, self.steps, strict=True)]).T
        self.mass += _FLOOR
        self.inputs = np.concatenate([np.log(self.mass), batch.features])
        self.first = _rectified(weights["first"] @ self.inputs)
        self.second = _rectified(weights["second"] @ self.first + weights["bias"])
        learned = weights["direct"] @ self.inputs + weights["output"] @ self.second
        self.scores = batch.prior + learned.reshape(batch.listed.shape)

    def gradient(self, by_score: np.ndarray) -> Weights:
        """Carry a gradient by the scores back to the weights."""
        weights, walkers, by_score = self.weights, len(self.mass), by_score.ravel()
        by_second = (self.second > 0) * by_score  # still to be multiplied by the output weights
        by_first = (weights["second"].T * weights["output"]) @ by_second
        by_first *= self.first > 0
        by_mass = (
            weights["first"][:, :walkers].T @ by_first + np.outer(weights["direct"][:walkers], by_score)
        ) / self.mass
        found = {
            "first": by_first @ self.inputs.T,
            "second": by_second @ self.first.T * weights["output"][:, None],
            "bias": (by_second.sum(axis=1) * weights["output"])[:, None],
            "output": self.second @ by_score,
            "direct": self.inputs @ by_score,
        }
        for kind, (each, part) in enumerate(zip(self.batch.steps, np.split(by_mass, len(self.steps)), strict=True)):
            found[f"steps {kind}"] = (each.arrivals.T @ part.T * self.steps[kind]).T @ each.features
        return found


def _rectified(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0, out=values)


def rank_loss(scores: np.ndarray, listed: np.ndarray, gains: np.ndarray) -> tuple[float, np.ndarray]:
    """`Σᵢ gainᵢ · log(1 + Σⱼ exp(sⱼ - sᵢ))` and its gradient, over masked links i and a user's other items j.

    The argument of the logarithm is a smooth upper bound on i's position.
    """
    top = np.max(scores, axis=1, keepdims=True, where=listed, initial=-1e30)
    odds = np.exp((scores - top).clip(-60, 0))
    rivals = odds * (listed & (gains == 0))
    total = rivals.sum(axis=1, keepdims=True)
    pull = gains / (odds + total)
    return float((gains * np.log1p(total / odds)).sum()), rivals * pull.sum(axis=1, keepdims=True) - pull * total
