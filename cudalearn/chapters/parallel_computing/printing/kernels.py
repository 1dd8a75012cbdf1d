from cudalearn.backend import cuda


@cuda.jit
def hello() -> None:
    """Every thread says who it is."""
    print("Hello from thread", cuda.threadIdx.x, "of block", cuda.blockIdx.x)
