from cudalearn.chapters.shared_memory.speed import fast, inputs, slow
from cudalearn.exercises.model import Deadline, Exercise
from cudalearn.exercises.timeline_budgets import STAYS_ON_THE_DEVICE
from cudalearn.pictures.source import source_of

_SMALL = ((2,), (5,), (130,), (300,))

EXERCISES = [
    Exercise(
        name="faster_queues",
        chapter=5,
        title="Make it faster: queues at many shops",
        task="""
            Each row of `arrivals` belongs to one shop. It says by how much the queue there would
            grow or shrink in each of 32 hours. A queue starts empty and is never shorter than 0,
            and `out` gets its length after each hour. The starter is right, but slow. Change the
            kernel and the launch as you like. Both arrays are on the device.
            """,
        specification=inputs.specification,
        outputs=("out",),
        cases=lambda rng: [inputs.case_of(rng, *sizes) for sizes in _SMALL],
        starter=source_of(slow.queue_by_thread, slow.faster_queues),
        lines=14,
        hints=(
            """
            One thread has to walk along a row, but a warp is quick only when its lanes touch
            neighbours. Which memory does not mind the order?
            """,
            """
            Let a block load its shops' rows into a tile, with a warp on each row. After a barrier,
            each thread walks along its own row in the tile. Then store the tile as you loaded it.
            """,
            """
            If every thread reads hour 0 of its own row, which banks do they use? How wide should
            the tile be?
            """,
        ),
        solution=(fast.queue_in_a_tile, fast.faster_queues),
        explanation="""
            Global memory sees only whole rows, as in the tiled transpose, and the walk along a row
            happens in shared memory. The 33rd column puts the same hour of neighbouring shops in
            different banks.
            """,
        budgets=(STAYS_ON_THE_DEVICE,),
        deadline=Deadline(
            150e-6,
            lambda rng: inputs.case_of(rng, inputs.SIZE),
            "524,288 shops",
            (STAYS_ON_THE_DEVICE,),
        ),
    )
]
