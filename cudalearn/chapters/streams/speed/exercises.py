from cudalearn.chapters.streams.speed import fast, inputs, slow
from cudalearn.exercises import contribution
from cudalearn.exercises.model import Deadline, Exercise
from cudalearn.pictures.source import source_of

_SMALL = ((3,), (14,), (257,), (1003,))

EXERCISES = [
    Exercise(
        name="faster_round_trip",
        chapter=6,
        title="Make it faster: there and back",
        task="""
            Clip every value of `a` to the range from -1 to 1, and leave the results in `out`. Both
            are in pinned memory, and `device` is a device array of the same size. The starter is
            right, but slow. Change the kernel, the launches and the copies as you like. The results
            must be in `out` when your function returns.
            """,
        specification=inputs.specification,
        outputs=("out",),
        cases=lambda rng: [inputs.case_of(rng, *sizes) for sizes in _SMALL],
        starter=source_of(slow.clip, slow.faster_round_trip),
        lines=6,
        hints=(
            """
            Start with what the estimate blames most. How much of the GPU do 8 blocks use?
            """,
            """
            Once the kernel is quick, the two copies are left. They go in opposite directions, so
            they can overlap if they are of different chunks, in different streams.
            """,
        ),
        solution=(slow.clip, fast.faster_round_trip),
        explanation="""
            With enough blocks the kernel takes a small part of the time. In six chunks, the copy
            out of one runs beside the copy in of the next, so the whole takes little more than one
            copy. Many more chunks would gain nothing, because each costs the host three calls.
            """,
        budgets=(contribution.kernels_get("a"),),
        deadline=Deadline(
            4.5e-3,
            lambda rng: inputs.case_of(rng, inputs.SIZE),
            "33,554,432 elements",
        ),
    )
]
