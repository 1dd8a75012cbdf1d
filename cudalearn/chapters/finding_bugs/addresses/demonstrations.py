from cudalearn.chapters.finding_bugs.symptoms import (
    misaligned,
    overrun_of_a_slice,
    overrun_of_an_array,
    under_sanitizer,
    unfilled_tile,
    unwritten_output,
)

DEMONSTRATIONS = [
    under_sanitizer("memcheck", "memcheck", overrun_of_an_array, overrun_of_a_slice),
    under_sanitizer("memcheck_misaligned", "memcheck", misaligned),
    under_sanitizer("initcheck", "initcheck", unwritten_output, unfilled_tile),
]
