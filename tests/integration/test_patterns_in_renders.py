"""The pattern test on renders of Cycles and pbrt."""

import pytest
from bench import reorderings


@pytest.mark.slow
def test_reordered_slices_of_one_sequence_raise_at_most_one_percent_false_alarms(shared):
    letters = reorderings.reordered(shared / "data/cycles/cornell/sample_offset", 16, "sequential", 100)
    assert (letters == "f").any(0).sum() <= 1


@pytest.mark.parametrize(
    ("folder", "batch"),
    [
        ("cycles-detail/detail/shift_quarter", 7),
        ("cycles-detail/detail/texture_flipped", 7),
        ("cycles-detail/detail/filter_2", 11),
        ("cycles-detail/detail/texture_nearest", 32),
        ("cycles/caustic/wide_filter", 12),
        ("pbrt/cornell/lightpath", 8),
    ],
)
def test_the_first_verdict_on_a_real_fine_defect_is_a_fail(shared, folder, batch):
    letter, first = reorderings.first_verdict(shared / "data" / folder, 16, "sequential")
    assert letter == "f" and first <= batch
