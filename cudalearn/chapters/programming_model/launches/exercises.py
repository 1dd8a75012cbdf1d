from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.programming_model.exercise_parts import host_vectors
from cudalearn.exercises import budgets, contribution
from cudalearn.exercises.model import (
    Blank,
    Case,
    Exercise,
    floats,
)


def _round_trip() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> Any:
        return a * b

    @cuda.jit
    def multiply(a: Array, b: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[i] * b[i]

    def round_trip(a: np.ndarray, b: np.ndarray) -> Any:
        device_a, device_b = cuda.to_device(a), cuda.to_device(b)
        device_out = cuda.device_array_like(a)
        multiply[(a.size + 255) // 256, 256](device_a, device_b, device_out)
        return device_out.copy_to_host()

    return Exercise(
        name="round_trip",
        chapter=2,
        title="Write the host's side",
        task=(
            "The kernel is given. Write the host function that runs it on two NumPy vectors of "
            "any length and returns a NumPy vector. Copy nothing that does not need copying."
        ),
        specification=specification,
        outputs=("the products",),
        cases=host_vectors,
        starter="""
            @cuda.jit
            def multiply(a, b, out):
                i = cuda.grid(1)
                if i < out.size:
                    out[i] = a[i] * b[i]


            def round_trip(a, b):
                pass  # copy in, allocate, launch, copy back
            """,
        lines=4,
        hints=(
            "Which arrays does the kernel read, and which does it only write? Only the first "
            "kind must be copied in.",
            "With 256 threads in a block, how many blocks cover 300 elements? `300 // 256` is "
            "one too few.",
        ),
        solution=(multiply, round_trip),
        explanation=(
            "Two copies go in and one comes out. Passing the NumPy arrays straight to the kernel "
            "also works, but copies all three both ways."
        ),
        budgets=(
            contribution.only_given(multiply),
            contribution.kernels_get("a", "b"),
            contribution.KERNELS_FINISH,
            budgets.copies(
                3,
                "Copy the inputs with cuda.to_device, and make the output with cuda.device_array.",
            ),
        ),
    )


def _mirror_blocks() -> Exercise:
    def specification(a: np.ndarray, block_size: int) -> np.ndarray:
        return a.reshape(-1, block_size)[::-1].ravel()

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for blocks, threads in ((2, 4), (1, 5), (3, 2), (5, 7), (9, 64)):
            size = blocks * threads
            yield Case(
                f"{size} elements",
                {"a": floats(rng, size), "block_size": threads, "out": Blank(size)},
                (blocks, threads),
            )

    @cuda.jit
    def mirror_blocks(a: Array, block_size: int, out: Array) -> None:
        mine = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
        opposite = cuda.gridDim.x - 1 - cuda.blockIdx.x
        out[mine] = a[opposite * cuda.blockDim.x + cuda.threadIdx.x]

    return Exercise(
        name="mirror_blocks",
        chapter=2,
        title="Use all four built-in variables",
        task=(
            "Reverse the order of the blocks, but keep the order inside each: with two blocks of "
            "three, `0 1 2 3 4 5` becomes `3 4 5 0 1 2`. There is exactly one thread for each "
            "element, and `block_size` equals `cuda.blockDim.x`."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def mirror_blocks(a, block_size, out):
                pass  # work out where to read, and where to write
            """,
        lines=3,
        hints=(
            "Block 0 takes from the last block. Which block does block `cuda.blockIdx.x` take "
            "from?",
            "An index is a block's number times the block's size, plus a place in the block. "
            "Which of the three differs between reading and writing?",
        ),
        solution=(mirror_blocks,),
        explanation="The formula for a global index works for any block, not only a thread's own.",
        budgets=(budgets.stores_per_thread(),),
    )


EXERCISES = [_round_trip(), _mirror_blocks()]
