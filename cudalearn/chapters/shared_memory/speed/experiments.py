from cudalearn.chapters.deadlines import before_and_after
from cudalearn.chapters.shared_memory.speed import fast, inputs, slow

EXPERIMENTS = [
    before_and_after(
        "The queues of 2¹⁹ shops over 32 hours",
        slow.faster_queues,
        fast.faster_queues,
        inputs.case_of,
        inputs.specification,
        inputs.SIZE,
        150,
    )
]
