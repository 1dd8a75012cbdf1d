"""`doctor`: which back end is running, on what, and what to install for a GPU."""

import platform

from cudalearn import backend
from cudalearn.backend import probing


def _simulator_reason() -> str:
    if backend.requested() == "sim":
        return f"{backend.VARIABLE} is sim."
    return probing.obstacle() or ""


def doctor() -> None:
    """Prints the back end, the device and the versions in use."""
    on_gpu, device = backend.name() == "gpu", backend.cuda.get_current_device()
    driver = probing.driver_version()
    rows = {
        "back end": "GPU" if on_gpu else f"simulator, because {_simulator_reason()}",
        "device": "{}, compute capability {}.{}".format(
            probing.device_name(device), *device.compute_capability
        ),
        "driver": "none" if driver is None else "supports CUDA {}.{}".format(*driver),
        "Python": f"{platform.python_version()} on {platform.system()}",
    }
    for package in ("cudalearn", "numba", "numba-cuda", "numpy", "jupyterlab"):
        rows[package] = probing.installed_version(package) or "not installed"
    print("\n".join(f"{label:<12}{value}" for label, value in rows.items()))
