from cudalearn.chapters.finding_bugs.symptoms import (
    lost_updates,
    race_in_a_warp,
    race_in_large_blocks,
    shared_scratch,
    stale_totals,
    under_sanitizer,
)

DEMONSTRATIONS = [
    under_sanitizer("racecheck", "racecheck", race_in_a_warp, race_in_large_blocks),
    under_sanitizer("racecheck_global", "racecheck", lost_updates, shared_scratch, stale_totals),
]
