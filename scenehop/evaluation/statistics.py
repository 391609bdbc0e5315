"""95% intervals and significance tests, for user studies and benchmarks. A figure that needs more data is NaN."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.meta_analysis import effectsize_smd
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

Values = NDArray[np.float64]


class Estimate(NamedTuple):
    """A mean with its 95% interval."""

    n: int
    mean: float
    sd: float
    low: float
    high: float


class Comparison(NamedTuple):
    """A difference between two means, with its 95% interval and its tests."""

    n: int
    difference: float = math.nan
    low: float = math.nan
    high: float = math.nan
    t: float = math.nan
    df: float = math.nan
    p: float = math.nan
    effect: float = math.nan  # Cohen's dz or Hedges's g
    p_ranks: float = math.nan  # of Wilcoxon's or the Mann-Whitney test


def estimate(values: Values, least: float = -math.inf, most: float = math.inf) -> Estimate:
    """The mean with Student's 95% interval, clipped to the values that the measure can take."""
    n, mean = len(values), float(values.mean())
    sd = float(values.std(ddof=1)) if n > 1 else math.nan
    if not sd > 1e-9:  # six successes out of six do not make an interval from 100 to 100
        return Estimate(n, mean, sd, math.nan, math.nan)
    return Estimate(n, mean, sd, *np.clip(stats.ttest_1samp(values, 0).confidence_interval(), least, most).tolist())


def paired(a: Values, b: Values, span: float = math.inf) -> Comparison:
    """The paired t-test, Cohen's dz and Wilcoxon's signed-rank test. The interval is clipped to ±`span`."""
    differences = np.round(a - b, 9)  # or 2/3 - 1/3 and 1 - 2/3 would not be a tie
    if len(a) < 2 or not differences.any():
        return Comparison(len(a), differences.mean() if len(a) else math.nan)
    p_ranks = _wilcoxon(differences[differences != 0])
    if not np.ptp(differences):
        return Comparison(len(a), differences.mean(), p_ranks=p_ranks)
    test, effect = stats.ttest_1samp(differences, 0), differences.mean() / differences.std(ddof=1)
    low, high = np.clip(test.confidence_interval(), -span, span)
    return Comparison(len(a), differences.mean(), low, high, test.statistic, test.df, test.pvalue, effect, p_ranks)


def unpaired(a: Values, b: Values, span: float = math.inf) -> Comparison:
    """Welch's t-test, Hedges's g and the Mann-Whitney test. The interval is clipped to ±`span`."""
    a, b, n = np.round(a, 9), np.round(b, 9), len(a) + len(b)
    if min(len(a), len(b)) < 2:
        return Comparison(n, a.mean() - b.mean() if len(a) and len(b) else math.nan)
    difference, p_ranks = a.mean() - b.mean(), stats.mannwhitneyu(a, b).pvalue
    if not np.ptp(a) and not np.ptp(b):
        return Comparison(n, difference, p_ranks=p_ranks)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # one group may not vary at all
        test = stats.ttest_ind(a, b, equal_var=False)
    effect, _ = effectsize_smd(a.mean(), a.std(ddof=1), len(a), b.mean(), b.std(ddof=1), len(b))
    low, high = np.clip(test.confidence_interval(), -span, span)
    return Comparison(n, difference, low, high, test.statistic, test.df, test.pvalue, effect, p_ranks)


def grouped_estimate(values: Values, groups: Sequence[str], most: float) -> Estimate:
    """The mean of a score from 0 to `most`, with an interval that allows for dependence within each group.

    A success rate gets Wilson's interval, for the number of independent queries that would give the same error.
    """
    n, mean, fit = len(values), float(values.mean()), _fitted_mean(values, groups)
    low, high = np.clip(fit.conf_int()[0], 0, most) if fit else (math.nan, math.nan)
    if most and np.isin(values, (0, most)).all():
        rate, independent = mean / most, len(set(groups))
        if fit and independent < n:
            independent = np.clip(rate * (1 - rate) * (most / fit.bse[0]) ** 2, independent, n)
        low, high = most * np.clip(proportion_confint(rate * independent, independent, method="wilson"), 0, 1)
    return Estimate(n, mean, float(values.std(ddof=1)) if n > 1 else math.nan, float(low), float(high))


def grouped_paired(differences: Values, groups: Sequence[str], span: float) -> Comparison:
    """The paired t-test over queries, with errors clustered by group.

    A success rate over independent queries gets the p-value of McNemar's exact test instead.
    """
    n, fit = len(differences), _fitted_mean(differences, groups)
    test = Comparison(n, float(differences.mean()) if n else math.nan)
    if fit:
        low, high = np.clip(fit.conf_int()[0], -span, span)
        test = test._replace(low=low, high=high, t=fit.tvalues[0], df=len(set(groups)) - 1, p=fit.pvalues[0])
    if len(set(groups)) == n and differences.any() and np.isin(abs(differences), (0, span)).all():
        test = test._replace(p=stats.binomtest(int((differences > 0).sum()), np.count_nonzero(differences)).pvalue)
    return test


def holm(p: Values) -> Values:
    """P-values adjusted for the number of tests by Holm's method. A test that could not be made still counts."""
    return np.where(np.isnan(p), math.nan, multipletests(np.nan_to_num(p, nan=1), method="holm")[1])


def _wilcoxon(differences: Values) -> float:
    """The p-value of Wilcoxon's signed-rank test, which is exact for small samples.

    Those are ranked once here. With ties, `stats.wilcoxon` ranks each of the 2ⁿ sign patterns, which takes seconds.
    """
    if not 1 < len(differences) <= 13:
        return float(stats.wilcoxon(differences).pvalue)
    signed = np.sign(differences) * stats.rankdata(abs(differences))
    return float(stats.permutation_test((signed,), np.sum, permutation_type="samples", vectorized=True).pvalue)


def _fitted_mean(values: Values, groups: Sequence[str]) -> Any:
    """Fits the mean with errors clustered by group. Returns None for a single group, or if the groups do not vary."""
    if len(set(groups)) < 2:
        return None
    codes = np.unique(groups, return_inverse=True)[1]
    fit = OLS(values, np.ones(len(values))).fit(cov_type="cluster", cov_kwds={"groups": codes}, use_t=True)
    return fit if fit.cov_params()[0, 0] > 1e-18 else None
