"""Stop a ranking that would take too long, as soon as its pace shows that it would."""

from time import perf_counter

from bench.errors import Infeasible

_SECONDS_TO_JUDGE_BY = 20


class Pace:
    """The clock starts after the first share of the work, which may have had loops to compile."""

    def __init__(self, most_minutes: float, users: int) -> None:
        self._most_minutes, self._users = most_minutes, users
        self._start: float | None = None
        self._timed = 0.0

    def add(self, share: float) -> None:
        if self._start is None:
            self._start = perf_counter()
            return
        self._timed += share
        seconds = perf_counter() - self._start
        minutes = seconds / self._timed / 60
        if seconds > _SECONDS_TO_JUDGE_BY and minutes - seconds / 60 > self._most_minutes:
            raise Infeasible(
                f"would take about {minutes:,.0f} min to rank for {self._users:,} users; to run it, raise most_minutes"
            )
