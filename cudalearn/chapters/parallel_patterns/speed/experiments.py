from cudalearn.chapters.deadlines import before_and_after
from cudalearn.chapters.parallel_patterns.speed import fast, inputs, slow

EXPERIMENTS = [
    before_and_after(
        "2²³ float32 values in 256 bins of uneven width",
        slow.faster_bins,
        fast.faster_bins,
        inputs.case_of,
        inputs.specification,
        inputs.SIZE,
        700,
    )
]
