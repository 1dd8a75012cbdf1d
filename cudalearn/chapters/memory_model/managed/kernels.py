import importlib

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.sim.front_door import HostArray


def prefetch(array: Array, to_host: bool = False) -> None:
    """Starts to move a contiguous managed array's pages, in the default stream."""
    if isinstance(array, HostArray) and array.allocation and array.allocation.kind == "managed":
        return  # the simulator has one memory, so there is nowhere to move them
    if type(array).__name__ != "ManagedNDArray":
        raise TypeError("Only an array from cuda.managed_array can be prefetched.")
    device = cuda.get_current_device()
    if not device.CONCURRENT_MANAGED_ACCESS:
        return  # as on Windows, where pages do not move on demand either
    driver = importlib.import_module("cuda.bindings.driver")
    place, kinds = driver.CUmemLocation(), driver.CUmemLocationType
    place.type = kinds.CU_MEM_LOCATION_TYPE_HOST if to_host else kinds.CU_MEM_LOCATION_TYPE_DEVICE
    place.id = int(device.id)
    call = getattr(driver, "cuMemPrefetchAsync_v2", driver.cuMemPrefetchAsync)  # CUDA 12, or 13
    (status,) = call(array.ctypes.data, array.nbytes, place, 0, 0)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(f"The driver refused to prefetch: {status.name}.")
