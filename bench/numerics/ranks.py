"""Compiled loops that rank a tile of scores: how many candidates beat or tie with an item, and the best N."""

from typing import NamedTuple

import numpy as np

from bench.numerics.threads import Rows, compiled, inlined, leaf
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


@inlined
def above_and_level(scores: np.ndarray, target: float) -> tuple[int, int]:
    high, low, higher, reaching = target + slack(target), target - slack(target), 0, 0
    for place in range(len(scores)):
        higher += scores[place] > high
        reaching += scores[place] >= low
    return higher, reaching - higher


@leaf
def mixed(weights: np.ndarray, terms: np.ndarray, start: int, out: np.ndarray) -> None:
    """`out = weights @ terms[:, start:]`. A term of weight 0 is not read, so it may be infinite."""
    started = False
    for term, weight in enumerate(weights):
        source = terms[term, start:]
        if weight != 0 and started:
            for column in range(len(out)):
                out[column] += weight * source[column]
        elif weight != 0:
            started = True
            for column in range(len(out)):
                out[column] = weight * source[column]
    if not started:
        out[:] = 0


@leaf
def _has_nan(scores: np.ndarray) -> bool:
    broken = 0
    for column in range(len(scores)):
        broken += scores[column] != scores[column]
    return broken > 0


@leaf
def candidate_scores(block: Block, row: int, model: int, start: int, out: np.ndarray) -> bool:
    """A user's scores from column `start`. Owned items get NaN, so as neither to beat nor tie. False if one is NaN."""
    mixed(block.mix[model], block.terms[row], start, out)
    if len(block.lifts.rows):
        lifts = block.lifts.factors[block.lifts.rows[model], start:]
        for column in range(len(out)):
            out[column] = out[column] * lifts[column] if out[column] >= 0 else out[column] / lifts[column]
    broken = _has_nan(out)
    starts, items, _ = block.owned
    user = block.users[row]
    for entry in range(starts[user], starts[user + 1]):
        column = block.columns[items[entry]] - start
        if 0 <= column < len(out):
            out[column] = np.nan
    return not broken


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
    width, terms = len(block.items), block.mix.shape[1]
    spare, bars, chosen = np.empty(min(width, _IN_CACHE)), np.empty(terms), np.empty(_IN_CACHE + 1, np.uint32)
    contenders = np.empty((terms, len(spare)))
    may_screen = len(models) > terms and not (by_index or len(block.lifts.rows)) and block.mix.min() >= 0
    for row in range(first, last):
        links = range(link_starts[row], link_starts[row + 1])
        if not _find_targets(block, row, models, link_items, links, targets, spare[:1]):
            return False
        screened = may_screen and _set_bars(block, row, models, link_items, links, targets, bars)
        for start in range(0, width, _IN_CACHE):
            scores, count = spare[: width - start], np.int64(-1)
            for place, model in enumerate(models):
                settled = True
                for link in links:
                    settled &= above[model, link] >= horizon
                if settled:
                    continue
                if screened:
                    if count < 0:
                        count = _screen(block, row, start, bars, chosen, contenders)
                    scores = spare[:count]
                    mixed(block.mix[place], contenders, 0, scores)
                if _has_nan(scores) if screened else not candidate_scores(block, row, place, start, scores):
                    return False
                for link in links:
                    if above[model, link] < horizon:
                        higher, tied = _count(scores, targets[model, link], by_index, block, start, link_items[link])
                        above[model, link] += higher
                        level[model, link] += tied
    return True


@leaf
def _find_targets(
    block: Block, row: int, models: np.ndarray, items: np.ndarray, links: range, targets: np.ndarray, spare: np.ndarray
) -> bool:
    """Note each model's score for those of a user's links that are in this block. False if one is NaN."""
    for link in links:
        column = block.columns[items[link]]
        for place in range(len(models) if column >= 0 else 0):
            if not candidate_scores(block, row, place, column, spare):
                return False
            targets[models[place], link] = spare[0]
    return True


@leaf
def _set_bars(
    block: Block, row: int, models: np.ndarray, items: np.ndarray, links: range, targets: np.ndarray, bars: np.ndarray
) -> bool:
    """Put a bar just under the user's lowest link in each term. False if a link's score cannot be screened by."""
    bars[:] = np.inf
    for link in links:
        column = block.columns[items[link]]
        for model in models:
            if column < 0 or not 0 < abs(targets[model, link]) < np.inf:
                return False
        for term in range(len(bars)):
            bars[term] = min(bars[term], block.terms[row, term, column] - 2 * slack(block.terms[row, term, column]))
    return True


@inlined
def _count(scores: np.ndarray, target: float, by_index: bool, block: Block, start: int, item: int) -> tuple[int, int]:
    """How many of the scores from column `start` are above an item's, and how many level with it."""
    higher, tied = above_and_level(scores, target)
    if not by_index:
        return higher, tied
    high, low = target + slack(target), target - slack(target)
    for column in range(len(scores)):
        higher += (low <= scores[column] <= high) & (block.items[start + column] < item)
    return higher, int(0 <= block.columns[item] - start < len(scores))


@leaf
def _screen(block: Block, row: int, start: int, bars: np.ndarray, chosen: np.ndarray, out: np.ndarray) -> np.int64:
    """Copy the terms of the candidates that pass a bar in any term, and return their number.

    The others are below the link in every term, and so under every model of a grid that has no negative weight.
    """
    width, count = min(out.shape[1], len(block.items) - start), np.uint64(0)
    chosen[:width] = 0
    for term, bar in enumerate(bars):
        source = block.terms[row, term, start:]
        for column in range(width):
            chosen[column] |= np.uint32(not source[column] <= bar)
    starts, items, _ = block.owned
    for item in items[starts[block.users[row]] : starts[block.users[row] + 1]]:
        if 0 <= block.columns[item] - start < width:
            chosen[block.columns[item] - start] = 0
    for column in range(width):
        passes, chosen[count] = chosen[column], column
        count += np.uint64(passes)
    for term in range(len(bars)):
        source = block.terms[row, term, start:]
        for place in range(count):
            out[term, place] = source[chosen[place]]
    return np.int64(count)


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
