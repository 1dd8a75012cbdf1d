from cudalearn.chapters.memory_model.speed import fast, inputs, slow
from cudalearn.exercises.model import Deadline, Exercise
from cudalearn.exercises.timeline_budgets import STAYS_ON_THE_DEVICE
from cudalearn.pictures.source import source_of

_SMALL = ((2, 2, 3), (5, 3, 40), (37, 4, 9), (20, 16, 70))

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
        starter=source_of(slow.add_frame, slow.faster_average),
        lines=10,
        hints=(
            """
            Which elements do the 32 lanes of a warp touch in one load? `explain` on a small input
            shows the sectors.
            """,
            """
            How often is each pixel of `out` loaded and stored? One launch could keep the pixel's
            total in a variable.
            """,
        ),
        solution=(fast.average_frames, fast.faster_average),
        explanation="""
            With `threadIdx.x` along a row, a warp's load touches 4 sectors instead of 32. With the
            loop inside the kernel, each pixel is stored once instead of 16 times, and a thread has
            several loads in flight at once. The host also makes one call instead of 16.
            """,
        budgets=(STAYS_ON_THE_DEVICE,),
        deadline=Deadline(
            140e-6,
            lambda rng: inputs.case_of(rng, inputs.SIZE),
            "16 frames of 1,024 × 2,048 pixels",
            (STAYS_ON_THE_DEVICE,),
        ),
    )
]
