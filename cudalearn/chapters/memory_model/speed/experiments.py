from cudalearn.chapters.deadlines import before_and_after
from cudalearn.chapters.memory_model.speed import fast, inputs, slow

EXPERIMENTS = [
    before_and_after(
        "The average of 16 frames of 1024 × 2048 float32 values",
        slow.faster_average,
        fast.faster_average,
        inputs.case_of,
        inputs.specification,
        inputs.SIZE,
        5,
    )
]
