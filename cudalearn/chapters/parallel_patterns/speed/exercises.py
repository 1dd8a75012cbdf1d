from cudalearn.chapters.parallel_patterns.speed import fast, inputs, slow
from cudalearn.exercises.model import Deadline, Exercise
from cudalearn.exercises.timeline_budgets import STAYS_ON_THE_DEVICE
from cudalearn.pictures.source import source_of

_SMALL = ((4, 2), (50, 7), (700, 256), (3001, 100))

EXERCISES = [
    Exercise(
        name="faster_bins",
        chapter=8,
        title="Make it faster: a histogram with uneven bins",
        task="""
            `edges` holds up to 255 numbers in rising order, which cut the number line into bins. A
            value's bin is the number of edges that are at or below it. Count the values of each bin
            in `counts`, which starts as zeros. The starter is right, but slow. Change the kernel
            and the launch as you like. All three arrays are on the device.
            """,
        specification=inputs.specification,
        outputs=("counts",),
        cases=lambda rng: [inputs.case_of(rng, *sizes) for sizes in _SMALL],
        starter=source_of(slow.count_by_walking, slow.faster_bins),
        lines=14,
        hints=(
            """
            Mend what the estimate blames most, and then estimate again. Two of this chapter's
            patterns are needed.
            """,
            """
            Give each block its own counts in shared memory, and enough values that adding them to
            `counts` at the end costs little.
            """,
            """
            The edges are sorted, so eight comparisons can find a bin among 256.
            """,
        ),
        solution=(fast.count_by_halving, fast.faster_bins),
        explanation="""
            Private counts leave 256 global atomics for each block, where there was one for each
            value. That uncovers the second limit, the walk along the edges, and a binary search
            cuts it from up to 255 steps to 8. The edges are padded with infinity, so that every
            thread takes the same eight steps.
            """,
        budgets=(STAYS_ON_THE_DEVICE,),
        deadline=Deadline(
            300e-6,
            lambda rng: inputs.case_of(rng, inputs.SIZE),
            "8,388,608 values and 256 bins",
            (STAYS_ON_THE_DEVICE,),
        ),
    )
]
