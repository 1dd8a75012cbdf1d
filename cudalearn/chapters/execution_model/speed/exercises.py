from cudalearn.chapters.execution_model.speed import fast, inputs, slow
from cudalearn.exercises.model import Deadline, Exercise
from cudalearn.exercises.timeline_budgets import STAYS_ON_THE_DEVICE
from cudalearn.pictures.source import source_of

_SMALL = ((5, 2), (70, 3), (1000, 70), (9001, 2))

EXERCISES = [
    Exercise(
        name="faster_peaks",
        chapter=3,
        title="Make it faster: the peak of each signal",
        task="""
            Each row of `signals` is a recording, and `out` gets its largest absolute value. The
            starter is right, but slow. Change the kernels and the launches as you like. All three
            arrays are on the device. `spare` has 8,192 columns for each signal, and you may use it
            for anything.
            """,
        specification=inputs.specification,
        outputs=("out",),
        cases=lambda rng: [inputs.case_of(rng, *sizes) for sizes in _SMALL],
        starter=source_of(slow.peak_by_thread, slow.faster_peaks),
        lines=18,
        hints=(
            """
            How many threads does the starter launch for 64 signals, and how many does the GPU have
            room for?
            """,
            """
            Give each signal thousands of threads. Each finds the peak of its share, with
            neighbouring threads on neighbouring values, and leaves it in `spare`.
            """,
            """
            The end of a launch is a barrier for all its blocks. Let another launch narrow the peaks
            in `spare` down, and a last one finish.
            """,
        ),
        solution=(fast.narrow, fast.finish, fast.faster_peaks),
        explanation="""
            The first launch has 262,144 threads, which fills the GPU, and each keeps several loads
            in flight. It reads all the data once, at nearly the speed of memory. The other two
            launches have little left to do.
            """,
        budgets=(STAYS_ON_THE_DEVICE,),
        deadline=Deadline(
            200e-6,
            lambda rng: inputs.case_of(rng, inputs.SIZE),
            "64 signals of 524,288 values",
            (STAYS_ON_THE_DEVICE,),
        ),
    )
]
