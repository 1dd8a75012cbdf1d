from cudalearn.chapters.deadlines import before_and_after
from cudalearn.chapters.streams.speed import fast, inputs, slow

EXPERIMENTS = [
    before_and_after(
        "Clipping 2²⁵ float32 values that start and end in pinned memory",
        slow.faster_round_trip,
        fast.faster_round_trip,
        inputs.case_of,
        inputs.specification,
        inputs.SIZE,
        50,
    )
]
