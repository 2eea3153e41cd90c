"""The comparisons that other tests lean on do fail when they should."""

import pytest

from tests.support.oracle import assert_same_hits, assert_same_pairs

HITS = [("a", 0.9), ("b", 0.5 + 1e-12), ("c", 0.5), ("d", 0.1)]


@pytest.mark.parametrize(
    "wrong",
    [
        [],
        [("a", 0.9)],
        [("a", 0.9), ("d", 0.1)],
        [("b", 0.5), ("c", 0.5)],
        [("b", 0.5), ("a", 0.9)],
        [("a", 0.9), ("a", 0.9)],
        [("a", 0.9), ("x", 0.5)],
        [("a", 0.9), ("b", 0.5 + 1e-8)],
        [("a", 0.9), ("b", float("nan"))],
        [("a", 0.9, 1), ("b", 0.5, 3)],
        HITS[:3],
    ],
)
def test_a_wrong_top_two_is_refused(wrong):
    with pytest.raises(AssertionError):
        assert_same_hits(wrong, HITS, 2)


@pytest.mark.parametrize("second", "bc")
def test_either_of_a_near_tie_may_make_the_cut(second):
    assert_same_hits([("a", 0.9), (second, 0.5)], HITS, 2)


@pytest.mark.parametrize(
    "wrong", [[], [("a", "b", 0.9), ("b", "a", 0.9)], [("a", "b", 0.9), ("a", "c", 0.7)]]
)
def test_wrong_pairs_are_refused(wrong):
    with pytest.raises(AssertionError):
        assert_same_pairs(wrong, [("a", "b", 0.9), ("a", "c", 0.7)], 0.8)
