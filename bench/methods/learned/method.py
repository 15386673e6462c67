"""`Learned`: a walk and a blend of routes, fitted by gradient."""

import numpy as np

from bench.methods.learned.evidence import Evidence
from bench.methods.learned.examples import Example
from bench.methods.learned.model import Pass, initial_weights, scales_of, standardised
from bench.methods.learned.shortlisting import Learnt, Shortlisting
from bench.methods.learned.training import descend
from bench.schema import schema


@schema
class Learned(Shortlisting):
    """Walks whose transitions, and whose blend with fixed routes, are fitted to the protocol's objective.

    docs/learned.md gives the formulas, and `Settings` the parameters.

    >>> from bench import make_graph
    >>> scores = Learned(updates=0).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0])
    >>> int(scores.argmax())
    1
    """

    def learn(self, examples: list[Example], rng: np.random.Generator) -> Learnt:
        scales, batches = scales_of([evidence for evidence, _ in examples[:20]]), []
        while examples:  # emptied as it goes, so that the evidence is never held twice
            evidence, gains = examples.pop()
            batches.append((standardised(evidence, scales), gains))
        weights = initial_weights(batches[0][0], self.walkers, self.hidden, rng)
        return {"scales": scales, "weights": descend(weights, batches, self.updates, rng)}

    @staticmethod
    def judge(learnt: Learnt, evidence: Evidence) -> np.ndarray:
        return Pass(learnt["weights"], standardised(evidence, learnt["scales"])).scores
