import math

import numpy as np
import pytest
from scipy import stats

from scenehop.evaluation import scores, statistics

# Student's sleep data, whose tests many textbooks print.
FIRST = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
SECOND = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])


def test_bri_of_a_worked_example():
    best = scores.best_ranks([100, 10, 40], turns=4, pictures=1000)
    assert best.tolist() == [100, 10, 10, 10]
    # Definition 2 with T = 3: ln(100 × 10) / 6 + (ln 10 + ln 10) / 3
    assert scores.bri(best) == pytest.approx(1.15129 + 1.53506, abs=1e-5)
    assert scores.bri(scores.best_ranks([1], 8, 1000)) == 0
    assert scores.bri(scores.best_ranks([], 8, 1000)) == pytest.approx(math.log(1000))
    assert scores.bri(scores.best_ranks([5], 1, 1000)) == pytest.approx(math.log(5))


def test_sus_and_tlx_of_worked_examples():
    def sus(*marks):
        return scores.sus({f"sus_{n}": str(mark) for n, mark in enumerate(marks, 1)})

    assert (sus(*[5, 1] * 5), sus(*[1, 5] * 5), sus(*[3] * 10)) == (100, 0, 50)
    assert sus(4, 2, 5, 1, 3, 2, 4, 3, 5, 2) == 2.5 * ((3 + 4 + 2 + 3 + 4) + (3 + 4 + 3 + 2 + 3))
    marks = {"mental": 70, "physical": 5, "temporal": 40, "performance": 25, "effort": 60, "frustration": 10}
    assert scores.tlx({f"tlx_{name}": str(mark) for name, mark in marks.items()}) == 35


def test_intervals_and_tests_of_a_worked_example():
    assert statistics.estimate(FIRST) == pytest.approx((10, 0.75, 1.7890, -0.5298, 2.0298), abs=1e-4)
    assert statistics.estimate(FIRST, least=0).low == 0
    assert math.isnan(statistics.estimate(np.full(6, 100.0)).low)
    paired = 10, -1.58, -2.4599, -0.7001, -4.0621, 9, 0.002833, -4.0621 / 10**0.5, 2 / 2**9
    assert statistics.paired(FIRST, SECOND) == pytest.approx(paired, rel=2e-4)
    g = -1.58 / math.sqrt((1.7890**2 + 2.0022**2) / 2) * (1 - 3 / 71)
    unpaired = 20, -1.58, -3.3655, 0.2055, -1.8608, 17.776, 0.07939, g, 0.06933
    assert statistics.unpaired(FIRST, SECOND) == pytest.approx(unpaired, rel=2e-4)
    assert statistics.holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])


def test_the_signed_rank_test_with_ties_is_scipys():
    differences = np.array([1, 1, -1, 2, 0, 3, 2, -2.0])
    assert statistics.paired(differences, 0 * differences).p_ranks == pytest.approx(stats.wilcoxon(differences).pvalue)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("test", [statistics.paired, statistics.unpaired])
@pytest.mark.parametrize(("a", "b"), [([], []), ([1], [2]), ([1, 1], [1, 1]), ([2 / 3, 1 - 1 / 3], [1 / 3, 1 - 2 / 3])])
def test_data_that_cannot_be_tested_gets_no_p_value(test, a, b):
    assert math.isnan(test(np.array(a, float), np.array(b, float)).p)


def test_no_interval_passes_what_its_measure_can_be():
    worst = scores.worst_bri(1000)
    lost, found = np.array([worst, worst, 1.0]), np.array([0.0, 0.0, 6.0])
    assert statistics.estimate(lost, 0, worst)[-2:] == (0, scores.bri(scores.best_ranks([], 8, 1000)))
    assert statistics.paired(lost, found, worst).high == statistics.unpaired(lost, found, worst).high == worst


def test_a_test_that_could_not_be_made_still_counts():
    assert statistics.holm(np.array([math.nan, 0.01])) == pytest.approx([math.nan, 0.02], nan_ok=True)


def test_independent_queries_get_the_textbooks_intervals():
    ids = [*"abcdefghij"]
    assert statistics.grouped_estimate(FIRST + 5, ids, 100)[-2:] == pytest.approx((4.4702, 7.0298), abs=1e-4)
    assert statistics.grouped_paired(FIRST - SECOND, ids, 100).p == pytest.approx(0.002833, rel=2e-4)
    wilson = stats.binomtest(10, 10).proportion_ci(method="wilson")
    assert statistics.grouped_estimate(np.full(10, 100.0), ids, 100)[-2:] == pytest.approx((100 * wilson.low, 100))


def test_repeating_a_query_makes_nothing_surer():
    ids, right = [*"abcdefghij"], 100.0 * (FIRST > 0)
    once = statistics.grouped_estimate(right, ids, 100)
    assert statistics.grouped_estimate(np.tile(right, 5), ids * 5, 100)[-2:] == pytest.approx(once[-2:])
    assert statistics.grouped_paired(np.tile(FIRST - SECOND, 5), ids * 5, 100).p == pytest.approx(0.002833, rel=2e-4)
