from cudalearn.chapters.memory_model.speed import fast, inputs, slow
from cudalearn.exercises.model import Deadline, Exercise
from cudalearn.exercises.timeline_budgets import STAYS_ON_THE_DEVICE
from cudalearn.pictures.source import source_of

_SMALL = ((2, 1, 3), (5, 3, 40), (37, 4, 9), (20, 16, 70))

EXERCISES = [
    Exercise(
        name="faster_average",
        chapter=4,
        title="Make it faster: the average of many frames",
        task="""
            Averaging photographs of one scene takes the noise out. `frames` holds them, and `out`
            gets the average of each pixel. The starter is right, but it wastes memory traffic in
            two ways. Change the kernel and the launch as you like. Both arrays are on the device.
            """,
        specification=inputs.specification,
        outputs=("out",),
        cases=lambda rng: [inputs.case_of(rng, *sizes) for sizes in _SMALL],
        starter=source_of(slow.add_frames, slow.faster_average),
        lines=3,
        hints=(
            """
            Which elements do the 32 lanes of a warp touch in one load? `explain` on a small input
            shows the sectors.
            """,
            """
            How often does a thread store its pixel? A store always goes to the L2 cache, and the
            next load has to wait behind it.
            """,
        ),
        solution=(fast.average_frames, fast.faster_average),
        explanation="""
            With `threadIdx.x` along a row, a warp's load touches 4 sectors instead of 32. With the
            total in a variable there is one store instead of 17, and the loads no longer depend on
            each other, so several are in flight at once.
            """,
        budgets=(STAYS_ON_THE_DEVICE,),
        deadline=Deadline(
            100e-6,
            lambda rng: inputs.case_of(rng, inputs.SIZE),
            "16 frames of 1,024 × 2,048 pixels",
            (STAYS_ON_THE_DEVICE,),
        ),
    )
]
