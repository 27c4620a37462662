import numpy as np
import pytest
from scipy import stats

from driftbook.simulation import kernels, plain
from driftbook.simulation.plain import LANES


def seeds(seed):
    return np.random.SeedSequence(seed).generate_state(3 * LANES, np.uint64).reshape(1, 3, LANES)


def normals(seed, rows):
    return kernels.normals(seeds(seed), rows)


@pytest.fixture(scope="module")
def many():
    return normals(0, 2**18)


def test_the_integers_are_numpys_bit_for_bit():
    own = [np.random.SeedSequence(lane).generate_state(3, np.uint64) for lane in range(LANES)]
    generators = kernels.new_draws(np.transpose(own)[None].copy(), 1, 0)[0][0]
    words = [[kernels._next_word(generators, lane) for _ in range(50)] for lane in range(LANES)]
    expected = [np.random.SFC64(lane).random_raw(50) for lane in range(LANES)]
    np.testing.assert_array_equal(np.array(words, np.uint64), expected)


def test_the_normals_are_box_muller_with_library_functions():
    np.testing.assert_allclose(normals(1, 4001), plain.normals(seeds(1), 4001), rtol=1e-13)


def test_the_extreme_words_give_finite_radii():
    assert kernels._radius(np.uint64(0)) == 0
    assert kernels._radius(np.uint64(2**64 - 1)) == pytest.approx(np.sqrt(104 * np.log(2)))


@pytest.mark.parametrize("order", range(1, 7))
def test_moments(many, order):
    mean, square = stats.norm.moment(order), stats.norm.moment(2 * order)
    powers = np.prod([many[: 2**16]] * order, axis=0)
    assert abs(powers.mean() - mean) < 5 * np.sqrt((square - mean**2) / powers.size)


def test_the_shape_and_both_tails(many):
    edges = np.array([-np.inf, -4.5, *np.linspace(-4, 4, 33), 4.5, np.inf])
    expected = many.size * np.diff(stats.norm.cdf(edges))
    counts = np.histogram(many, edges)[0]
    np.testing.assert_array_less(abs(counts - expected), 5 * np.sqrt(expected))


@pytest.mark.parametrize("power", [1, 2])
def test_independence_across_lanes_seeds_and_time(many, power):
    rows = 2**15
    table = np.hstack([many[: 2 * rows : 2], many[1 : 2 * rows : 2], normals(1, 2 * rows)[::2]])
    scores = np.corrcoef(table.T**power)[np.triu_indices(3 * LANES, 1)] * np.sqrt(rows)
    assert abs(scores).max() < 6  # the largest of 18,336
    assert abs(np.mean(scores**2) - 1) < 5 * np.sqrt(2 / scores.size)


@pytest.mark.parametrize("module", [kernels, plain])
def test_the_alias_tables_give_back_the_weights(module):
    rng = np.random.default_rng(0)
    weights = np.tril(rng.random((40, 40)) ** 8 * (rng.random((40, 40)) < 0.6)) + 1e-9 * np.eye(40)
    weights /= weights.sum(axis=1, keepdims=True)
    keep, alias = np.zeros((40, 40)), np.zeros((40, 40), np.int32)
    module.alias_tables(weights, keep, alias)
    for k in range(1, 41):
        kept = keep[k - 1, :k].clip(0, 1)
        chances = (kept + np.bincount(alias[k - 1, :k], 1 - kept, k)) / k
        np.testing.assert_allclose(chances, weights[k - 1, :k], atol=1e-14)
