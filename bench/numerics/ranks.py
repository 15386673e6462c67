"""Compiled loops that rank a tile of scores: how many candidates beat or tie with an item, and the best N."""

from typing import NamedTuple

import numpy as np

from bench.numerics.threads import Rows, compiled, leaf
from bench.numerics.tiles import Lifts

TIE_TOLERANCE = 1e-9  # relative; the order of a sum moves the last bits of scores that are equal on paper
_STRETCH = 32
_IN_CACHE = 2048  # scores that are made and counted together


class Block(NamedTuple):
    """A tile as arrays."""

    terms: np.ndarray  # users × terms × columns
    mix: np.ndarray  # models × terms
    lifts: Lifts  # of the columns, or empty
    users: np.ndarray
    items: np.ndarray  # the item in each column
    columns: np.ndarray  # the column of each item, or -1
    owned: Rows


@leaf
def slack(score: float) -> float:
    return TIE_TOLERANCE * min(abs(score), 1e300)  # finite, so that an infinite score ties with itself


@leaf
def candidate_scores(block: Block, row: int, model: int, start: int, out: np.ndarray) -> bool:
    """A user's scores from column `start`. Owned items get NaN, so as neither to beat nor tie. False if one is NaN."""
    started = False
    for term in range(block.mix.shape[1]):
        weight, source = block.mix[model, term], block.terms[row, term, start:]
        if weight != 0 and started:
            for column in range(len(out)):
                out[column] += weight * source[column]
        elif weight != 0:
            started = True
            for column in range(len(out)):
                out[column] = weight * source[column]
    if not started:
        out[:] = 0
    if len(block.lifts.rows):
        lifts = block.lifts.factors[block.lifts.rows[model], start:]
        for column in range(len(out)):
            out[column] = out[column] * lifts[column] if out[column] >= 0 else out[column] / lifts[column]
    broken = 0
    for column in range(len(out)):
        broken += out[column] != out[column]
    starts, items, _ = block.owned
    user = block.users[row]
    for entry in range(starts[user], starts[user + 1]):
        column = block.columns[items[entry]] - start
        if 0 <= column < len(out):
            out[column] = np.nan
    return broken == 0


@compiled
def count_rivals(
    first: int,
    last: int,
    block: Block,
    models: np.ndarray,
    link_starts: np.ndarray,
    link_items: np.ndarray,
    horizon: int,
    by_index: bool,
    targets: np.ndarray,
    above: np.ndarray,
    level: np.ndarray,
) -> bool:
    """Add this block's candidates above and level with each link (itself included). False if a score is NaN.

    Counting stops for a link that has `horizon` candidates above it.
    """
    width = len(block.items)
    spare = np.empty(min(width, _IN_CACHE))
    for row in range(first, last):
        links = range(link_starts[row], link_starts[row + 1])
        for place, model in enumerate(models):
            for start in range(0, width, _IN_CACHE):
                settled = True
                for link in links:
                    settled &= above[model, link] >= horizon
                if settled:
                    break
                for link in links if start == 0 else range(0):
                    if block.columns[link_items[link]] >= _IN_CACHE:
                        if not candidate_scores(block, row, place, block.columns[link_items[link]], spare[:1]):
                            return False
                        targets[model, link] = spare[0]
                scores = spare[: width - start]
                if not candidate_scores(block, row, place, start, scores):
                    return False
                for link in links:
                    if above[model, link] >= horizon:
                        continue
                    item = link_items[link]
                    is_here = 0 <= block.columns[item] - start < len(scores)
                    if is_here:
                        targets[model, link] = scores[block.columns[item] - start]
                    target = targets[model, link]
                    high, low, higher, reaching = target + slack(target), target - slack(target), 0, 0
                    for column in range(len(scores)):
                        higher += scores[column] > high
                        reaching += scores[column] >= low
                    if by_index:
                        for column in range(len(scores)):
                            higher += (low <= scores[column] <= high) & (block.items[start + column] < item)
                        reaching = higher + is_here
                    above[model, link] += higher
                    level[model, link] += reaching - higher
    return True


@compiled
def keep_best(
    first: int, last: int, block: Block, precedence: np.ndarray, best_scores: np.ndarray, best_items: np.ndarray
) -> bool:
    """Merge this block into each user's sorted best candidates; a tie goes to the lower `precedence`. False if NaN.

    Empty places hold the score -inf and the item -1, for which `precedence` has a last, largest entry.
    """
    scores = np.empty(len(block.items))
    for row in range(first, last):
        if not candidate_scores(block, row, 0, 0, scores):
            return False
        floor = best_scores[row, -1] - slack(best_scores[row, -1])
        for start in range(0, len(scores), _STRETCH):
            stretch, reaching = scores[start : start + _STRETCH], 0
            for column in range(len(stretch)):
                reaching += stretch[column] >= floor
            for column in range(len(stretch) if reaching else 0):
                if stretch[column] >= floor:
                    item = block.items[start + column]
                    floor = offer(item, stretch[column], precedence, best_scores[row], best_items[row])
    return True


@leaf
def offer(item: int, score: float, precedence: np.ndarray, scores: np.ndarray, items: np.ndarray) -> float:
    """Put an item into a sorted list, if it belongs there. Returns the least score that might enter next."""
    place, gap = len(scores), slack(score)
    while place > 0 and (
        score - gap > scores[place - 1]
        or (score + gap >= scores[place - 1] and precedence[item] < precedence[items[place - 1]])
    ):
        place -= 1
        if place + 1 < len(scores):
            scores[place + 1], items[place + 1] = scores[place], items[place]
    if place < len(scores):
        scores[place], items[place] = score, item
    return scores[-1] - slack(scores[-1])
