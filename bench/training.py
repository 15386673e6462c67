"""What a method that trains by epochs is handed: early stopping, a learning curve, progress and a device."""

import copy
import itertools
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from bench.errors import BadScores

_SECONDS_BETWEEN_LOG_LINES = 30


@dataclass
class Training:
    """The second argument of `fit`. `Training()` has no validation links, and so runs every epoch."""

    validate: Callable[[Any], float] | None = None  # a model's objective on the validation links; unset in a refit
    epochs: int | None = None  # in a refit, the number that was chosen
    label: str = "training"
    curve: list[dict[str, float]] = field(default_factory=list)  # a row for each epoch
    chosen: int | None = None  # the epoch of the model that `run` returned
    _recorded: dict[str, float] = field(default_factory=dict, init=False)

    @property
    def device(self) -> str:
        """`cuda` if the method has imported PyTorch and there is a GPU, else `cpu`."""
        torch = sys.modules.get("torch")
        return "cuda" if torch and torch.cuda.is_available() else "cpu"

    def record(self, **values: float) -> None:
        """Add to this epoch's row of the curve, as in `record(loss=0.3)`."""
        self._recorded |= {name: float(value) for name, value in values.items()}

    def run[M](self, models: Iterable[M], epochs: int, patience: int = 5, every: int = 1, least: int = 0) -> M:
        """The best of `models`, which yields the model after each epoch.

        It is validated every `every` epochs. Training ends after `epochs`, or `patience` validations with no gain,
        but not before `least`, since some models linger on a plateau at first.
        """
        from tqdm import tqdm

        last, start, best, highest = self.epochs or epochs, time.perf_counter(), None, -float("inf")
        pause = 0.5 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
        with tqdm(desc=self.label, total=last, unit="epoch", leave=False, delay=pause, mininterval=pause) as bar:
            for epoch, model in enumerate(itertools.islice(models, last), 1):
                row, self._recorded = self._recorded, {}
                if self.validate and (epoch % every == 0 or epoch == last):
                    row["validation"] = self.validate(model)
                    if row["validation"] > highest:  # copied, since the next epoch may change it in place
                        best, highest, self.chosen = copy.deepcopy(model), row["validation"], epoch
                self.curve.append({"epoch": epoch, "seconds": time.perf_counter() - start, **row})
                bar.set_postfix(row, refresh=False)
                bar.update()
                if epoch - (self.chosen or epoch) >= patience * every and epoch >= least:
                    break
        if not self.curve:
            raise BadScores("trained for no epoch; yield the model after each, and allow at least one")
        return model if best is None else best
