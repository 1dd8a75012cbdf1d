"""Each kind of mistake gets its finding, and the correct program next to it gets none."""

import numpy as np
import pytest

from cudalearn import KernelError, explain, limits
from cudalearn.sim import cuda
from cudalearn.sim.runtime.session import KernelWarning
from tests.sim import kernel_of, kinds, recorded

TILE = "s = cuda.shared.array(64, np.int64)\n"
FILLED = TILE + "s[t] = t\ncuda.syncthreads()\n"
LOCK = "while cuda.atomic.cas(a, 0, 0, 1) != 0: pass\n"
LAST_BLOCK = """
out[1 + i] = 1
{}
cuda.syncthreads()
last = cuda.shared.array(1, np.int64)
if t == 0:
    last[0] = cuda.atomic.add(a, 0, 1) == cuda.gridDim.x - 1
cuda.syncthreads()
cuda.threadfence()
if last[0]:
    for k in range(t, cuda.gridsize(1), 64):
        cuda.atomic.add(out, 0, out[1 + k])
"""
ONE_FENCE = """
out[1 + i] = 1
{}
if t == 0:
    cuda.threadfence()
    if cuda.atomic.add(a, 0, 1) == cuda.gridDim.x - 1:
        cuda.threadfence()
        for k in range(cuda.gridsize(1)):
            out[0] += out[1 + k]
"""
CHAIN = """
b = cuda.blockIdx.x
if t == 0:
    while b > 0 and cuda.atomic.add(a, b - 1, 0) == 0: pass
    cuda.threadfence()
    out[0] += 1
    {}
    cuda.atomic.exch(a, b, 1)
"""
WARP_SUM = "v = 1\nfor d in {}: v += cuda.shfl_down_sync({}, v, d)\nif t == 0: out[0] = v"

# name: (blocks of 64 threads, body, out[0])
CORRECT = {
    "same-value flag": (600, "out[0] = 7", 7),
    "syncwarp tail": (
        1,
        FILLED + "if t < 32:\n for d in (32, 16, 8, 4, 2, 1):\n  v = s[t] + s[t + d]\n"
        "  cuda.syncwarp()\n  s[t] = v\n  cuda.syncwarp()\nif t == 0: out[0] = s[0]",
        2016,
    ),
    "masked syncwarp": (1, TILE + "if t < 2:\n s[t] = 5\n cuda.syncwarp(3)\n out[t] = s[1 - t]", 5),
    "lock for every thread": (
        2,
        LOCK + "cuda.threadfence()\nout[0] += 1\ncuda.threadfence()\ncuda.atomic.exch(a, 0, 0)",
        128,
    ),
    "lock inside the loop": (
        2,
        "done = False\nwhile not done:\n if cuda.atomic.exch(a, 0, 1) == 0:\n  cuda.threadfence()\n"
        "  out[0] += 1\n  "
        "cuda.threadfence()\n  cuda.atomic.exch(a, 0, 0)\n  done = True",
        128,
    ),
    "lock in shared memory": (
        1,
        FILLED + "while cuda.atomic.cas(s, 0, 0, 1) != 0: pass\ncuda.threadfence_block()\n"
        "out[0] += 1\ncuda.threadfence_block()\ncuda.atomic.exch(s, 0, 0)",
        64,
    ),
    "spin that counts its tries": (
        2,
        "while cuda.atomic.cas(a, 0, 0, 1) != 0: out[1 + i] += 1\ncuda.threadfence()\nout[0] += 1\n"
        "cuda.threadfence()\ncuda.atomic.exch(a, 0, 0)",
        128,
    ),
    "plain first read before cas": (
        2,
        "seen = out[0]\nwhile True:\n assumed = seen\n"
        " seen = cuda.atomic.cas(out, 0, assumed, assumed + 1)\n if seen == assumed: break",
        128,
    ),
    "plain read before each cas": (
        2,
        "while True:\n seen = out[0]\n if cuda.atomic.cas(out, 0, seen, seen + 1) == seen: break",
        128,
    ),
    "last block adds up": (600, LAST_BLOCK.format("cuda.threadfence()"), 38400),
    "one fence after a barrier": (3, ONE_FENCE.format("cuda.syncthreads()"), 192),
    "chain of blocks": (40, CHAIN.format("cuda.threadfence()"), 40),
    "waiting for a later block": (
        600,
        "if i == 0:\n while cuda.atomic.add(a, 0, 0) == 0: pass\n out[0] = cuda.ldcv(out, 1)\n"
        "if i == 599 * 64:\n out[1] = 9\n cuda.threadfence()\n cuda.atomic.exch(a, 0, 1)",
        9,
    ),
    "grid barrier": (
        9,
        "out[1 + i] = i\ncuda.cg.this_grid().sync()\nif i == 0: out[0] = out[576]",
        575,
    ),
    "a whole block returns": (
        2,
        "if cuda.blockIdx.x: return\n" + FILLED + "out[t] = s[63 - t]",
        63,
    ),
    "barrier as the last line": (1, "if t: out[t] = 1\nelse: out[0] = 2\ncuda.syncthreads()", 2),
    "absent lanes that do not matter": (
        1,
        "if t >= 16: return\n" + WARP_SUM.format((8, 4, 2, 1), 0xFFFF),
        16,
    ),
    "stray row never touched": (1, "row = out.reshape(-1, 2)[10**6 * t]\nif t == 0: row[0] = 3", 3),
    "halves of one word": (
        1,
        TILE + "b = s.view(np.uint8)\nb[t] = 1\ncuda.syncthreads()\nout[t] = s[0] & 0xFFFF",
        257,
    ),
    "last block resets the counter": (
        5,
        "if t: return\ncuda.threadfence()\nif cuda.atomic.add(a, 0, 1) == 4: a[0], out[0] = 0, 1",
        1,
    ),
    "bounded spin": (
        4,
        "for _ in range(1000 * (t == 0)):\n if cuda.atomic.cas(a, 0, 0, 1) == 0:\n"
        "  cuda.threadfence()\n  out[0] += 1\n  cuda.threadfence()\n"
        "  cuda.atomic.exch(a, 0, 0)\n  break",
        4,
    ),
    "continue after a barrier": (
        1,
        "k = 0\nwhile k < 4:\n k += 1\n cuda.syncthreads()\n"
        " if (t + k) % 2: continue\n out[t] += 1",
        2,
    ),
    "blocks on different turns": (
        3,
        "for k in range(3):\n if k == cuda.blockIdx.x: cuda.syncthreads()\nout[i] = 1",
        1,
    ),
    "long loop": (1, "k = 0\nwhile k < 5000 and t == 0: k += 1\nif t == 0: out[0] = k", 5000),
}
# name: (blocks, body, kind, words in the message)
FAULTY = {
    "blocks far apart": (
        2000,
        "if i == 0: out[0] = 1\nif i == 1999 * 64: a[0] = out[0]",
        "race",
        "thread 0 of block 1999 reads",
    ),
    "cas that is never checked": (
        2,
        "seen = out[0]\ncuda.atomic.cas(out, 0, seen, seen + 1)",
        "race",
        "reads it",
    ),
    "plain read that chooses where to cas": (
        2,
        "seen = out[0]\nif cuda.atomic.cas(out, seen, seen, 5) == seen: a[0] = 1",
        "race",
        "reads it",
    ),
    "plain store beside a cas loop": (
        1,
        "if t == 63: out[0] = 7\nseen = out[0]\n"
        "if cuda.atomic.cas(out, 0, seen, seen + 1) == seen: a[0] = 1",
        "race",
        "writes it",
    ),
    "different values": (1, "out[0] = t", "race", "different values"),
    "write after read": (1, FILLED + "out[t] = s[63 - t]\ns[t] = 0", "race", "cuda.syncthreads()"),
    "read and same-value write": (
        1,
        "if t == 0: out[0] = 0\nif t == 1: a[1] = out[0]",
        "race",
        "syncwarp",
    ),
    "atomic and plain write": (
        1,
        "if t == 0: out[0] = 0\ncuda.atomic.add(out, 0, 1)",
        "race",
        "atomically",
    ),
    "syncwarp between warps": (
        1,
        TILE + "s[t] = t\ncuda.syncwarp()\nout[t] = s[63 - t]",
        "race",
        "thread 63 writes",
    ),
    "shuffle is no barrier": (
        1,
        TILE + "s[t] = t\nk = cuda.shfl_xor_sync(-1, t, 1)\nout[t] = s[k]",
        "race",
        "`s`",
    ),
    "barrier between blocks": (
        2,
        "out[i] = 1\ncuda.syncthreads()\na[i] = out[127 - i]",
        "race",
        "two blocks",
    ),
    "lock without a fence": (2, LOCK + "out[0] += 1\ncuda.atomic.exch(a, 0, 0)", "race", "`out`"),
    "last block without a fence": (3, LAST_BLOCK.format(""), "race", "`out`"),
    "one fence without a barrier": (3, ONE_FENCE.format(""), "race", "`out`"),
    "block fence between blocks": (
        3,
        CHAIN.format("cuda.threadfence_block()"),
        "race",
        "threadfence()",
    ),
    "byte inside a word": (
        1,
        FILLED + "if t == 0: s[0] = 1\nif t == 40: s.view(np.uint8)[3] = 2",
        "race",
        "`s`",
    ),
    "last block chosen by its index": (
        3,
        "if t == 0:\n out[i] = 1\n cuda.threadfence()\n cuda.atomic.add(a, 0, 1)\n"
        "if i == 128: a[1] = out[0]",
        "race",
        "checks its own",
    ),
    "barrier on alternate turns": (
        1,
        "for k in range(4):\n if t % 2 == k % 2: cuda.syncthreads()",
        "divergent-barrier",
        "different iterations",
    ),
    "past a tuple": (1, "out[t] = (1, 2, 3)[t]", "out-of-bounds", "index 3"),
    "below the start": (1, "out[0] = a[-a.size - 1]", "out-of-bounds", "index -"),
    "past a slice": (
        1,
        "out[t] = a[:10][t]",
        "out-of-bounds",
        "a part of global array `a`: index 10",
    ),
    "dynamic shared without a size": (
        1,
        "cuda.shared.array(0, np.int32)[t] = 1",
        "out-of-bounds",
        "0, bytes]",
    ),
    "local array": (
        1,
        "v = cuda.local.array(4, np.int32)\nv[t] = 1",
        "out-of-bounds",
        "local array `v`",
    ),
    "atomic past the end": (1, "cuda.atomic.add(a, a.size, 1)", "out-of-bounds", "atomically"),
    "unwritten local": (
        1,
        "v = cuda.local.array(4, np.int32)\nv[0] = 1\nout[t] = v[1]",
        "uninitialized-read",
        "element 1",
    ),
    "bins not cleared": (1, TILE + "cuda.atomic.add(s, t, 1)", "uninitialized-read", "`s`"),
    "another block's tile": (
        2,
        TILE + "if i < 64: s[t] = 1\ncuda.syncthreads()\nout[i] = s[t]",
        "uninitialized-read",
        "block 1",
    ),
    "barrier in each branch": (
        1,
        "if t < 9:\n cuda.syncthreads()\n out[t] = 1\nelse:\n cuda.syncthreads()\n out[t] = 2",
        "divergent-barrier",
        "different barriers",
    ),
    "uneven loop with a barrier": (
        1,
        "for k in range(t, 100, 64): cuda.syncthreads()",
        "divergent-barrier",
        "Only 36 of 64",
    ),
    "grid barrier for some": (
        2,
        "if i < 64: cuda.cg.this_grid().sync()",
        "divergent-barrier",
        "grid barrier",
    ),
    "own lane not in the mask": (1, "out[t] = cuda.shfl_sync(1, t, 0)", "warp-mask", "own lane"),
    "mask names lanes that skip": (
        1,
        "if t < 9: out[t] = cuda.shfl_sync(-1, t, 0)\ncuda.syncthreads()",
        "divergent-barrier",
        "never make",
    ),
    "absent lanes that matter": (
        1,
        "if t >= 20: return\n" + WARP_SUM.format((16, 8, 4, 2, 1), -1),
        "divergent-barrier",
        "took no part",
    ),
    "source outside the mask": (
        1,
        "if t < 4: out[t] = cuda.shfl_down_sync(15, t, 1)",
        "warp-mask",
        "took no part",
    ),
    "forgotten step": (1, "while i < 100: out[t] += 1", "endless-loop", "never ends"),
    "lock never released": (1, LOCK + "out[t] = 1", "endless-loop", "never released"),
    "steps over its end": (1, "k = 1\nwhile k != 0: k += 2", "endless-loop", "limits.loop_steps"),
    "misaligned view": (
        1,
        "out[t] = a.view(np.uint8)[2:10].view(np.int32)[0]",
        "misaligned-access",
        "byte 2",
    ),
    "too much shared memory": (
        1,
        "cuda.shared.array(49153, np.uint8)[t] = 1",
        "compile-error",
        "49,153 bytes",
    ),
    "grid barrier that does not fit": (
        5000,
        "cuda.cg.this_grid().sync()",
        "launch-config",
        "at once",
    ),
}


def launched(blocks, body):
    a, out = (cuda.to_device(np.zeros(64 * blocks + 2, np.int64)) for _ in range(2))
    return recorded(lambda: kernel_of(body)[blocks, 64](a, out)), out


@pytest.mark.parametrize("name", CORRECT)
def test_correct(name):
    blocks, body, expected = CORRECT[name]
    session, out = launched(blocks, body)
    assert kinds(session) == [], session.findings[0]
    assert out[0] == expected


@pytest.mark.parametrize("name", FAULTY)
def test_faulty(name, monkeypatch):
    monkeypatch.setattr(limits, "loop_steps", 2000)
    blocks, body, kind, words = FAULTY[name]
    session, _ = launched(blocks, body)
    assert set(kinds(session)) == {kind}
    assert words in session.findings[0].message


def test_a_race_names_the_array_both_threads_both_lines_and_the_cure():
    session, _ = launched(1, TILE + "s[t] = a[t]\nout[t] = s[63 - t]")
    assert session.findings[0].message.splitlines() == [
        "Race on shared array `s`, element 63 (kernel `kernel`, block 0)",
        "  thread 63 writes it   line 6   s[t] = a[t]",
        "  thread 0 reads it     line 7   out[t] = s[63 - t]",
        "Nothing orders the two. Put cuda.syncthreads() between these lines.",
    ]


def test_aliased_arguments_race():
    a = cuda.to_device(np.arange(65))
    assert kinds(recorded(lambda: kernel_of("out[i] = a[i]")[1, 64](a[1:], a[:-1]))) == ["race"]


def test_unwritten_global_memory_is_followed_through_copies():
    copy = kernel_of("out[i] = a[i]")
    partly, second, out = (cuda.device_array(8) for _ in range(3))
    partly[:4] = 1
    second.copy_to_device(partly)
    assert kinds(recorded(lambda: copy[1, 4](second, out))) == []
    assert "element 4" in recorded(lambda: copy[1, 8](second, out)).findings[0].message


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("out[i] = a[i] * 2.0", ["float64"]),
        ("total = 0\ntotal += a[i]\nout[i] = total", ["float64"]),
        ("x = a[i]\nfor k in range(2): x = 2.5 * x\nout[i] = x", ["float64"]),
        ("out[i] = a[i] * np.float32(2)", []),
        ("total = np.float64(0)\nfor k in range(2): total += a[i]\nout[i] = total", []),
        ("out[i] = a[i - 1]", ["negative-index"]),
        ("out[i] = a[-1]", []),
    ],
)
def test_advice(body, advice):
    a, out = (cuda.to_device(np.ones(4, np.float32)) for _ in range(2))
    assert kinds(recorded(lambda: kernel_of(body)[1, 4](a, out)), advice=True) == advice


@pytest.mark.parametrize(
    ("brackets", "words"),
    [
        ((0, 32), "empty"),
        ((4.0, 32), "float"),
        ((np.int64(4), 32), "int64"),
        ((1, 1025), "1,024"),
        ((1, (1, 1, 65)), "in z"),
        (((1, 65536), 1), "65,535"),
        ((1, 1, 128), "stream"),
        ((1, 1, 0, 49153), "shared memory"),
        (32, "brackets"),
    ],
)
def test_impossible_launch(brackets, words):
    (finding,) = recorded(lambda: kernel_of("pass", "")[brackets]()).findings
    assert finding.kind == "launch-config"
    assert words in finding.message


def test_float64_advice_lists_its_lines_in_the_order_of_the_source():
    body = "x = 0.5\nfor k in a:\n x += np.float32(k)\nx /= np.float32(3)\nout[i] = x"
    (advice,) = launched(1, body)[0].findings
    numbers = [int(row.split()[1]) for row in advice.message.splitlines()[1:3]]
    assert numbers == [advice.site.line, advice.site.line + 1]


def test_an_error_raises_once_with_a_short_traceback():
    with pytest.raises(KernelError) as caught:
        kernel_of("out[0] = t\na[0] = t")[1, 2](np.zeros(1), np.zeros(1))
    assert len(caught.value.findings) == 2
    assert len(caught.traceback) == 2
    assert caught.value._render_traceback_()[0].startswith("KernelError: Race")


def test_a_warning_does_not_stop_the_program():
    out = np.zeros(2)
    with pytest.warns(KernelWarning, match="Only 1 of 2"):
        kernel_of("if t: return\ncuda.syncthreads()\nout[0] = 1", "out")[1, 2](out)
    assert out[0] == 1


def test_valid_code_that_is_not_covered_says_so():
    session, _ = launched(1, "out[t] = hash(t)")
    assert kinds(session) == ["not-simulated"]


def test_an_error_in_a_device_function_shows_the_call():
    kernel = kernel_of(
        "out[0] = half(a)", helpers="@cuda.jit(device=True)\ndef half(a): return a[a.size / 2]"
    )
    (finding,) = recorded(lambda: kernel[1, 1](np.ones(2), np.ones(2))).findings
    assert "def half" in finding.site.text
    assert "called from   line 6   out[0] = half(a)" in finding.message


@pytest.mark.parametrize(
    ("dtype", "limit", "found"),
    [(np.int32, 20, []), (np.int32, 21, ["warp-mask"]), (np.float32, 20, ["warp-mask"])],
)
def test_an_integer_from_an_absent_lane_may_be_multiplied_away(dtype, limit, found):
    @cuda.jit
    def with_the_next(a):
        lane = cuda.laneid
        a[lane] += cuda.shfl_down_sync((1 << 20) - 1, a[lane], 1) * (lane + 1 < limit)

    findings = explain(with_the_next)[1, 20](np.ones(20, dtype)).findings
    assert [f.kind for f in findings if f.severity != "advice"] == found
