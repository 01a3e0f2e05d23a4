"""Confidence intervals for observations that come in clusters, such as the tasks of one session.

All are closed forms, so they are quick and the same on every run. Each function takes one tuple of sums a cluster.
"""

import functools
import math
from collections.abc import Sequence
from statistics import NormalDist

MIN_CLUSTERS = 5  # with fewer, the spread between clusters cannot be estimated
Interval = tuple[float, float]


@functools.cache
def _normal_quantile(alpha: float) -> float:
    return NormalDist().inv_cdf(1 - alpha / 2)


def t_quantile(freedom: float, alpha: float = 0.05) -> float:
    """Student's two-sided critical value, by the Cornish-Fisher expansion (Abramowitz and Stegun 26.7.5)."""
    z = _normal_quantile(alpha)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))


def proportion(clusters: Sequence[tuple[float, float]]) -> Interval:
    """Wilson's interval for (hits, trials), with the sample size cut by the clusters' design effect."""
    hits, trials = map(sum, zip(*clusters, strict=True))
    share, count, z = hits / trials, len(clusters), _normal_quantile(0.05)
    # The worst case, in which a cluster's members always agree. It stands where the data cannot show better.
    size = trials**2 / sum(each**2 for _, each in clusters)
    if count >= MIN_CLUSTERS and 0 < share < 1:
        variance = count / (count - 1) * sum((hit - share * each) ** 2 for hit, each in clusters) / trials**2
        estimated = min(trials, share * (1 - share) / variance) if variance else trials
        size = max(size, estimated * (z / t_quantile(count - 1)) ** 2)
    centre = (share + z**2 / (2 * size)) / (1 + z**2 / size)
    reach = z * math.sqrt(share * (1 - share) / size + z**2 / (4 * size**2)) / (1 + z**2 / size)
    return 0.0 if share == 0 else centre - reach, 1.0 if share == 1 else centre + reach


def ratio(clusters: Sequence[Sequence[float]], powers: Sequence[int] = (1, -1), alpha: float = 0.05) -> Interval | None:
    """For a product of column sums raised to `powers`, such as dollars over successes: a jackknife of its logarithm.

    None if there are too few clusters, or if one of them holds the whole of a column.
    """
    count = len(clusters)
    if count < MIN_CLUSTERS:
        return None
    centre, shifts = 0.0, [0.0] * count
    for column, power in zip(zip(*clusters, strict=True), powers, strict=True):
        whole = sum(column)
        if max(column) >= whole:
            return None
        centre += power * math.log(whole)
        shifts = [shift + power * math.log1p(-value / whole) for shift, value in zip(shifts, column, strict=True)]
    mean = sum(shifts) / count
    squares = [(shift - mean) ** 2 for shift in shifts]
    spread = sum(squares)
    # Costs have a long tail. Where a few clusters carry the variance, it is worth fewer degrees of freedom.
    unevenness = sum(square**2 for square in squares) - spread**2 / count
    freedom = min(count - 1, max(MIN_CLUSTERS - 1, 2 * spread**2 / unevenness)) if unevenness > 0 else count - 1
    reach = t_quantile(freedom, alpha) * math.sqrt((count - 1) / count * spread)
    return math.exp(centre - reach), math.exp(centre + reach)


def paired_difference(differences: Sequence[float], alpha: float = 0.05) -> Interval | None:
    """For the mean of differences between rates. Agresti and Min's added pairs keep it honest where all agree."""
    if len(differences) < MIN_CLUSTERS:
        return None
    size = len(differences) + 2
    mean = sum(differences) / size
    variance = (sum(each**2 for each in differences) + 1) / size - mean**2
    reach = t_quantile(size - 1, alpha) * math.sqrt(variance / size)
    return max(-1.0, mean - reach), min(1.0, mean + reach)


def is_uneven(table: Sequence[Sequence[float]]) -> bool:
    """Whether a chi-squared test at 5% finds that the rows of a table of counts differ in their mix."""
    rows, columns = [sum(row) for row in table], [sum(column) for column in zip(*table, strict=True)]
    whole, freedom = sum(rows), (len(rows) - 1) * (len(columns) - 1)
    if freedom < 1:
        return False
    statistic = sum(
        (seen - row_sum * column_sum / whole) ** 2 / (row_sum * column_sum / whole)
        for row, row_sum in zip(table, rows, strict=True)
        for seen, column_sum in zip(row, columns, strict=True)
    )
    # Wilson and Hilferty's approximation of the critical value.
    return statistic > freedom * (1 - 2 / (9 * freedom) + _normal_quantile(0.1) * math.sqrt(2 / (9 * freedom))) ** 3
