"""Counters against their definitions, worked out warp by warp, and against Nsight Compute."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cudalearn import explain
from cudalearn.sim import cuda
from tests.sim import kernel_of, seeded

GATHER = kernel_of(
    """
    tile = cuda.shared.array(300, a.dtype)
    t += cuda.threadIdx.y * cuda.blockDim.x
    for k in range(t, 300, cuda.blockDim.x * cuda.blockDim.y):
        tile[k] = 0
    cuda.syncthreads()
    place = places[cuda.blockIdx.x, t]
    if place >= 0:
        x = a[place]
        y = tile[place]
        z = TABLE[place]
        cuda.atomic.add(bins, place, x + y + z)
    """,
    "a, places, bins",
    helpers="TABLE = np.ones(300, np.float32)",
)


def line(launch, text):
    return next(
        (counters for site, counters in launch.lines.items() if text in site.text), Counter()
    )


def wavefronts_of_load(places, size):
    active = {lane: place for lane, place in enumerate(places) if place >= 0}
    paired = any(
        all(active.get(lane ^ bit, place) == place for lane, place in active.items())
        for bit in (1, 2)
    )
    lanes = 16 if size == 8 and not paired else 32
    total = 0
    for start in range(0, 32, lanes):
        words = {
            (place * size + byte) // 4
            for lane, place in active.items()
            if start <= lane < start + lanes
            for byte in range(size)
        }
        total += max(Counter(word % 32 for word in words).values(), default=0)
    return total


@seeded(60)
@given(
    block=st.tuples(st.integers(1, 40), st.integers(1, 3)),
    dtype=st.sampled_from([np.uint8, np.int16, np.float32, np.float64]),
    offset=st.integers(0, 9),
    seed=st.integers(0, 2**32),
    spread=st.sampled_from([1, 4, 40, 300]),
    share=st.sampled_from([0.1, 0.7, 1]),
    repeat=st.sampled_from([1, 2]),
)
def test_counters_match_their_definitions(
    both_tiers, block, dtype, offset, seed, spread, share, repeat
):
    rng, threads, size = np.random.default_rng(seed), block[0] * block[1], np.dtype(dtype).itemsize
    places = rng.integers(0, spread, (2, threads)).repeat(repeat, axis=1)[:, :threads].copy()
    places[rng.random(places.shape) > share] = -1
    a = cuda.to_device(np.ones(310, dtype))[offset:]
    launch = explain(GATHER)[2, block](a, places, np.zeros(300)).launch
    warps = [row[start : start + 32] for row in places for start in range(0, threads, 32)]
    active = [warp[warp >= 0] for warp in warps if (warp >= 0).any()]
    distinct = sum(len(set(warp)) for warp in active)
    assert line(launch, "x = a[")["global_load_requests"] == len(active)
    assert line(launch, "x = a[")["global_load_sectors"] == sum(
        len(set((w + offset) * size // 32)) for w in active
    )
    assert line(launch, "x = a[")["global_load_bytes"] == distinct * size
    assert line(launch, "x = a[")["thread_instructions"] == sum(map(len, active))
    assert line(launch, "y = tile")["shared_load_wavefronts"] == sum(
        wavefronts_of_load(w, size) for w in warps
    )
    assert line(launch, "z = TABLE")["constant_passes"] == distinct
    assert line(launch, "atomic")["atomic_collisions"] == sum(map(len, active)) - distinct
    assert line(launch, "if place")["divergent_branches"] == sum(
        0 < (w >= 0).sum() < len(w) for w in warps
    )
    assert line(launch, "if place")["branches"] == launch.counters["barriers"] == len(warps)


BY_SIZE = {
    size: kernel_of(
        f"""
        tile = cuda.shared.array(2048, a.dtype, alignment=16)
        for k in range(t, 2048, 32):
            tile[k] = 0
        cuda.syncthreads()
        place = places[t]
        if place >= 0:
            {load}
            cuda.syncwarp(cuda.activemask())
            {store}
        """,
        "a, places",
        "from cudalearn.intrinsics import load4, store4",
    )
    for size, load, store in (
        (2, "x = tile[place]", "tile[place] = x"),
        (8, "x = tile[place]", "tile[place] = x"),
        (16, "x = load4(tile, 4 * place)", "store4(tile, 4 * place, x)"),
    )
}


def test_wavefronts_match_nsight_compute():
    """2-, 8- and 16-byte accesses under lane patterns and masks, as counted on an H200."""
    for row in json.loads(Path(__file__).with_name("wavefronts_hopper.json").read_text()):
        a = np.zeros(1, {2: np.int16, 8: np.int64, 16: np.int32}[row["size"]])
        launch = explain(BY_SIZE[row["size"]])[1, 32](a, np.array(row["index"])).launch
        assert not [finding for finding in launch.findings if finding.is_fault]
        store = "store4" if row["size"] == 16 else "tile[place] ="
        assert line(launch, "x =")["shared_load_wavefronts"] == row["load"], row
        assert line(launch, store)["shared_store_wavefronts"] == row["store"], row


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("out[i] = a[i] * a[i] + a[i]", {"flops_float32": 128, "flops_float64": 0}),
        ("out[i] = a[i] * a[i] + 1", {"flops_float32": 64, "flops_float64": 64}),
        ("out[i] = cuda.fma(a[i], a[i], a[i])", {"flops_float32": 128}),
        (
            "s = cuda.local.array(2, np.int32); s[0] = 1; out[i] = s[0]",
            {"local_load_requests": 2, "global_load_requests": 0},
        ),
        (
            "s = cuda.shared.array(128, np.int32); s[2 * t] = 1",
            {"shared_store_wavefronts": 4, "shared_bank_conflicts": 2},
        ),
        # Lanes meet again after a loop, and after each branch in one.
        ("k = 0\nwhile k < t: k += 1\nout[i] = k", {"global_store_requests": 2}),
        (
            "for k in range(4):\n    if t % 4 == k: x = 1\n    else: x = 2\n    out[i] = x",
            {"global_store_requests": 8},
        ),
    ],
)
def test_totals(body, expected):
    counters = explain(kernel_of(body))[1, 64](
        np.ones(64, np.float32), np.ones(64, np.float32)
    ).counters
    assert {name: counters[name] for name in expected} == expected


def test_efficiency_and_intensity():
    launch = explain(kernel_of("out[i] = a[2 * i] + a[0]"))[1, 32](
        np.ones(64, np.float32), np.ones(32, np.float32)
    ).launch
    assert launch.efficiency("load") == (128 + 4) / (9 * 32)
    assert launch.efficiency("store") == 1
    assert launch.arithmetic_intensity == 32 / (13 * 32)
