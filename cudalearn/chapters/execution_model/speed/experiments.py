from cudalearn.chapters.deadlines import before_and_after
from cudalearn.chapters.execution_model.speed import fast, inputs, slow

EXPERIMENTS = [
    before_and_after(
        "The peaks of 64 signals of 2¹⁹ float32 values",
        slow.faster_peaks,
        fast.faster_peaks,
        inputs.case_of,
        inputs.specification,
        inputs.SIZE,
        100,
    )
]
