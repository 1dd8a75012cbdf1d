from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit(device=True, inline="always")  # only an inlined function may return a slice
def my_piece(data: Array, length: int) -> Array:
    """This block's `length` elements. As in NumPy, the last slice may come out shorter."""
    start = cuda.blockIdx.x * length
    return data[start : start + length]


@cuda.jit
def reverse_pieces_racy(data: Array) -> None:
    """Wrong on purpose: a thread may write its element before its partner has read it."""
    piece, t = my_piece(data, cuda.blockDim.x), cuda.threadIdx.x
    if t < piece.size:
        value = piece[piece.size - 1 - t]
        piece[t] = value


@cuda.jit
def reverse_pieces_barrier_in_branch(data: Array) -> None:
    """Wrong on purpose: spare threads never reach the barrier."""
    piece, t = my_piece(data, cuda.blockDim.x), cuda.threadIdx.x
    if t < piece.size:
        value = piece[piece.size - 1 - t]
        cuda.syncthreads()
        piece[t] = value


@cuda.jit
def reverse_pieces(data: Array) -> None:
    """Each block reverses its piece in place."""
    piece, t = my_piece(data, cuda.blockDim.x), cuda.threadIdx.x
    if t < piece.size:
        value = piece[piece.size - 1 - t]
    cuda.syncthreads()  # every thread has read
    if t < piece.size:
        piece[t] = value
