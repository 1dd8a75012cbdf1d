"""Chapter 7: kernels that are wrong on purpose, some with their cures.

Give the wrong ones to `explain`. `reverse_tiles_uneven` and `square_roots_endless` can hang a GPU.
"""

from cudalearn.chapters.finding_bugs.addresses.kernels import (
    add_products,
    block_peaks_unfilled,
    halve,
    pair_means,
    pair_means_overrunning,
    unpack_samples,
)
from cudalearn.chapters.finding_bugs.hangs.kernels import (
    reverse_tiles_uneven,
    rotate_with_short_mask,
    square_roots_endless,
)
from cudalearn.chapters.finding_bugs.races.kernels import (
    count_positives_racy,
    quarter_both_racy,
    row_totals_stale,
    running_totals,
    running_totals_racy,
)
from cudalearn.chapters.finding_bugs.wrong_results.kernels import variances, variances_one_pass

__all__ = [
    "add_products",
    "block_peaks_unfilled",
    "count_positives_racy",
    "halve",
    "pair_means",
    "pair_means_overrunning",
    "quarter_both_racy",
    "reverse_tiles_uneven",
    "rotate_with_short_mask",
    "row_totals_stale",
    "running_totals",
    "running_totals_racy",
    "square_roots_endless",
    "unpack_samples",
    "variances",
    "variances_one_pass",
]

TOPICS = ("addresses", "races", "hangs", "wrong_results")
