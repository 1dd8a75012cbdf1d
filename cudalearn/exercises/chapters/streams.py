from collections.abc import Callable, Iterator
from functools import partial
from textwrap import dedent
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.streams import capture, new_stream
from cudalearn.exercises import contribution, schedules
from cudalearn.exercises.model import Budget, Case, Exercise, floats
from cudalearn.pictures.report import Report
from cudalearn.pictures.source import source_of
from cudalearn.sim.host.streams import work_on_host


@cuda.jit
def slow_square(a: Array) -> None:
    cuda.nanosleep(1_000_000)
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        a[i] *= a[i]


def _starter(given: tuple[Any, ...], rest: str, helper: str = "") -> str:
    imports = f"from cudalearn.chapters.streams import {helper}\n\n\n" * bool(helper)
    return f"{imports}{source_of(*given)}\n\n\n{dedent(rest).strip()}"


def _vectors(rng: np.random.Generator, names: str = "ab", least: int = 9) -> Iterator[Case]:
    for size in (least, least + 5, 257, 1003):
        yield Case(f"{size} elements", {name: floats(rng, size) for name in names})


def _rows(rng: np.random.Generator, name: str) -> Iterator[Case]:
    for rows, columns in ((3, 4), (4, 33), (7, 70)):
        yield Case(f"{rows} rows of {columns}", {name: floats(rng, rows, columns)})


def _own_stream_round_trip() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> Any:
        return np.maximum(a, b)

    @cuda.jit
    def larger(a: Array, b: Array, out: Array) -> None:
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = max(a[i], b[i])

    def own_stream_round_trip(a: np.ndarray, b: np.ndarray) -> Any:
        stream, host = cuda.stream(), cuda.pinned_array((3, a.size), a.dtype)
        host[0], host[1] = a, b
        inputs, out = cuda.to_device(host[:2], stream=stream), cuda.device_array_like(a)
        larger[4, 64, stream](inputs[0], inputs[1], out)
        out.copy_to_host(host[2], stream=stream)
        stream.synchronize()
        return host[2]

    return Exercise(
        name="own_stream_round_trip",
        chapter=6,
        title="Move a round trip into a stream",
        task="""
            This function is right, but it holds up the host at each copy, and every other stream
            throughout. Rewrite it so that all its work is in a stream of its own, and the host
            waits just once, at the end. `a` and `b` are ordinary NumPy arrays.
            """,
        specification=specification,
        outputs=("the maxima",),
        cases=_vectors,
        starter=_starter(
            (larger,),
            """
            def own_stream_round_trip(a, b):
                out = cuda.device_array_like(a)
                larger[4, 64](cuda.to_device(a), cuda.to_device(b), out)
                return out.copy_to_host()
            """,
        ),
        lines=7,
        hints=(
            "Which kind of host memory can the GPU copy without the host's help?",
            "`copy_to_host()` with no array makes a pageable one. Give it a pinned one to fill.",
            "That copy returns before the data has arrived. What must come before `return`?",
        ),
        solution=(larger, own_stream_round_trip),
        explanation="""
            The stream keeps the copy in, the kernel and the copy out in order, so only the host's
            reading needs a wait. Each array in flight has its own part of the pinned memory:
            reusing one part for `a` and then `b` would overwrite `a` before it had been copied.
            """,
        budgets=(
            contribution.only_given(larger),
            contribution.kernels_get("a", "b"),
            schedules.no_default_stream(),
            schedules.only_pinned(),
            schedules.one_wait(),
        ),
    )


def _beside_the_default_stream() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> Any:
        return a**4, b**2

    def library_square(b: np.ndarray) -> Any:
        device_b = cuda.to_device(b)
        slow_square[4, 64](device_b)
        return device_b.copy_to_host()

    def beside_the_default_stream(a: np.ndarray, b: np.ndarray) -> Any:
        stream = new_stream(non_blocking=True)
        device_a = cuda.to_device(a, stream=stream)
        slow_square[4, 64, stream](device_a)
        slow_square[4, 64, stream](device_a)
        squares = library_square(b)
        fourth_powers = device_a.copy_to_host(stream=stream)
        stream.synchronize()
        return fourth_powers, squares

    def beside(report: Report, _: Case) -> float:
        kernels = schedules.kernels(report)
        theirs = [span for span in kernels if span.stream == schedules.DEFAULT]
        return sum(
            any(span.start < other.end and other.start < span.end for other in theirs)
            for span in kernels
            if span not in theirs
        )

    return Exercise(
        name="beside_the_default_stream",
        chapter=6,
        title="Work beside a library",
        task="""
            `library_square` is someone else's code: it uses the default stream, and you may not
            change it. Call it on `b`. Meanwhile raise `a` to the fourth power, with two launches
            of `slow_square[4, 64]`. Return both results.
            """,
        specification=specification,
        outputs=("the fourth powers", "the squares"),
        cases=_vectors,
        starter=_starter(
            (slow_square, library_square),
            """
            def beside_the_default_stream(a, b):
                pass
            """,
            "new_stream",
        ),
        lines=8,
        hints=(
            "Which kind of stream does the default stream not wait for?",
            "`library_square` returns only when it has finished. Queue your own work before it.",
            "The default stream will not wait for your kernels when it copies, either.",
        ),
        solution=(slow_square, library_square, beside_the_default_stream),
        explanation="""
            A stream from `cuda.stream()` would take turns with the library. A non-blocking one
            does not, and in return nothing is ordered for you: both of its copies name the stream.
            """,
        budgets=(
            contribution.only_given(slow_square),
            contribution.kernels_get("a", "b"),
            contribution.KERNELS_FINISH,
            Budget(
                "kernel running beside one in the default stream",
                1,
                beside,
                "Queue your launches in a non-blocking stream, and then call the library.\n"
                "Do not wait in between, as a copy to pageable memory would.",
                at_least=True,
                rule="One of your kernels must run beside the library's.",
                found="None does.",
            ),
            schedules.length(2.5, "Queue both of your launches before you call the library."),
        ),
    )


def _rows_side_by_side() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a.max(axis=1)

    @cuda.jit
    def slow_peak(row: Array, peaks: Array, k: int) -> None:
        cuda.nanosleep(1_000_000)
        peak = row[0]
        for x in row:
            peak = max(peak, x)
        peaks[k] = peak

    def rows_side_by_side(a: np.ndarray) -> Any:
        rows, peaks = cuda.to_device(a), cuda.device_array(len(a), a.dtype)
        streams = [cuda.stream() for _ in a]
        for k, stream in enumerate(streams):
            slow_peak[1, 1, stream](rows[k], peaks, k)
        return peaks.copy_to_host()

    return Exercise(
        name="rows_side_by_side",
        chapter=6,
        title="Find what holds the streams up",
        task="""
            Each row has a stream of its own, and yet these kernels run one after another. Find
            out why, and make them run side by side. Leave the kernel as it is.
            """,
        specification=specification,
        outputs=("the peaks",),
        cases=partial(_rows, name="a"),
        starter=_starter(
            (slow_peak,),
            """
            def rows_side_by_side(a):
                peaks, found = cuda.device_array(len(a), a.dtype), []
                streams = [cuda.stream() for _ in a]
                for k, stream in enumerate(streams):
                    slow_peak[1, 1, stream](cuda.to_device(a[k]), peaks, k)
                    found.append(peaks[k])
                return np.array(found)
            """,
        ),
        lines=5,
        hints=(
            "Draw its timeline. What is in the default stream's row, between the kernels?",
            "There are two culprits. On the host, `peaks[k]` is a copy too.",
        ),
        solution=(slow_peak, rows_side_by_side),
        explanation="""
            `cuda.to_device(a[k])` and `peaks[k]` were both copies in the default stream, and each
            waited for all the kernels before it. Now one copy comes before the launches and one
            after, where that waiting is just what is needed.
            """,
        budgets=(
            contribution.only_given(slow_peak),
            contribution.kernels_get("a"),
            schedules.length(1.9, "Something between the launches waits for the kernels."),
        ),
    )


def _wait_for_an_event() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> Any:
        p = a + a  # 2 naps
        q = b + b  # 1 nap
        r = q + b  # 2 naps
        s = p + q  # 1 nap
        return r, s

    @cuda.jit
    def slow_add(x: Array, y: Array, out: Array, naps: int) -> None:
        for _ in range(naps):
            cuda.nanosleep(1_000_000)
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = x[i] + y[i]

    def wait_for_an_event(a: np.ndarray, b: np.ndarray) -> Any:
        a, b = cuda.to_device(a), cuda.to_device(b)
        p, q, r, s = (cuda.device_array_like(a) for _ in range(4))
        left, right, q_ready = cuda.stream(), cuda.stream(), cuda.event(timing=False)
        slow_add[4, 64, left](a, a, p, 2)
        slow_add[4, 64, right](b, b, q, 1)
        q_ready.record(right)
        slow_add[4, 64, right](q, b, r, 2)
        q_ready.wait(left)
        slow_add[4, 64, left](p, q, s, 1)
        return r.copy_to_host(), s.copy_to_host()

    def keeps_naps(report: Report, _: Case) -> bool:
        naps = (round(1e3 * each.slept_seconds / each.threads) for each in report.launches)
        return sorted(naps) == [1, 1, 2, 2]

    return Exercise(
        name="wait_for_an_event",
        chapter=6,
        title="Wait for no more than you need",
        task="""
            These four launches take six naps, one after another. Rearrange them to finish in
            three. Keep each launch's naps, and queue all four without making the host wait.
            """,
        specification=specification,
        outputs=("r", "s"),
        cases=_vectors,
        starter=_starter(
            (slow_add,),
            """
            def wait_for_an_event(a, b):
                a, b = cuda.to_device(a), cuda.to_device(b)
                p, q, r, s = (cuda.device_array_like(a) for _ in range(4))
                slow_add[4, 64](a, a, p, 2)
                slow_add[4, 64](b, b, q, 1)
                slow_add[4, 64](q, b, r, 2)
                slow_add[4, 64](p, q, s, 1)
                return r.copy_to_host(), s.copy_to_host()
            """,
        ),
        lines=10,
        hints=(
            "Draw arrows from each result to its users. Which two chains take three naps?",
            "One arrow crosses from one chain to the other. That is the event.",
            "An event stands for all that is before it in its stream. Record it early.",
        ),
        solution=(slow_add, wait_for_an_event),
        explanation="""
            `p` then `s` is one stream, and `q` then `r` the other. Only `s` needs something from
            across the way. Recorded after `r`, the event would make `s` wait for `r` as well.
            """,
        budgets=(
            contribution.only_given(slow_add),
            contribution.kernels_get("a", "b"),
            contribution.KERNELS_FINISH,
            schedules.length(1.75, "Some kernel waits for one whose result it does not use."),
            schedules.queued_ahead(),
            Budget(
                "naps in all",
                1,
                keeps_naps,
                "Change only where the launches are queued, and what they wait for.",
                at_least=True,
                rule="It must make the same four launches, with the same naps.",
                found="It makes others.",
            ),
        ),
    )


def _pipeline_with_halo() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a[1:] - a[:-1]

    @cuda.jit
    def slow_rises(a: Array, out: Array) -> None:
        cuda.nanosleep(1_000_000)
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = a[i + 1] - a[i]

    def pipeline_with_halo(a: np.ndarray) -> Any:
        source, result = cuda.pinned_array_like(a), cuda.pinned_array(a.size - 1, a.dtype)
        source[:] = a
        in_flight = []
        for k in range(4):
            start, stop, stream = k * result.size // 4, (k + 1) * result.size // 4, cuda.stream()
            chunk = cuda.to_device(source[start : stop + 1], stream=stream)
            out = cuda.device_array(stop - start, a.dtype)
            slow_rises[4, 64, stream](chunk, out)
            out.copy_to_host(result[start:stop], stream=stream)
            in_flight.append((stream, chunk, out))
        cuda.synchronize()
        return result

    def copies(report: Report, _: Case) -> float:
        activities = [span.activity for span in report.timeline]
        return min(activities.count("to device"), activities.count("to host"))

    own_streams = Budget(
        "streams with a launch",
        4,
        lambda report, _: len({span.stream for span in schedules.kernels(report)}),
        "Launch the kernel once for each chunk, in that chunk's stream.",
        at_least=True,
    )
    return Exercise(
        name="pipeline_with_halo",
        chapter=6,
        title="A pipeline whose chunks overlap",
        task="""
            Compute the rise from each element to the next, in four chunks. Give each chunk its own
            stream, with its own copy in, launch of `slow_rises[4, 64]` and copy out. `a` is an
            ordinary NumPy array of at least 17 elements.
            """,
        specification=specification,
        outputs=("the rises",),
        # Rounding the chunks' length up would leave a shorter array with only three of them.
        cases=partial(_vectors, names="a", least=17),
        starter=_starter(
            (slow_rises,),
            """
            def pipeline_with_halo(a):
                pass
            """,
        ),
        lines=12,
        hints=(
            "Split the result, not the input. Which inputs do results `start` to `stop - 1` need?",
            """
            Neighbouring chunks share an input. If they also share its place on the device, one
            stream reads it while another writes it. Give each chunk its own device arrays.
            """,
        ),
        solution=(slow_rises, pipeline_with_halo),
        explanation="""
            Each chunk copies one extra element, its halo, into an array of its own, so no stream
            depends on another. Two streams may read the same pinned element at once. `in_flight`
            keeps Numba from freeing arrays that the streams are still using.
            """,
        budgets=(
            contribution.only_given(slow_rises),
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            Budget(
                "copies each way",
                4,
                copies,
                "A copy of the whole array overlaps with nothing. Copy chunk by chunk.",
                at_least=True,
            ),
            schedules.only_pinned(),
            schedules.length(1.9, "Queue all four chunks, in four streams, before any wait."),
            own_streams,
        ),
    )


def _mend_the_staging() -> Exercise:
    def specification(frames: np.ndarray) -> Any:
        return frames**2

    def mend_the_staging(frames: np.ndarray) -> Any:
        streams = [cuda.stream(), cuda.stream()]
        staging = cuda.pinned_array((2, frames.shape[1]), frames.dtype)
        device, results = cuda.device_array_like(staging), cuda.pinned_array_like(frames)
        for k, frame in enumerate(frames):
            slot, stream = k % 2, streams[k % 2]
            stream.synchronize()
            staging[slot] = frame
            device[slot].copy_to_device(staging[slot], stream=stream)
            slow_square[4, 64, stream](device[slot])
            device[slot].copy_to_host(results[k], stream=stream)
        cuda.synchronize()
        return results

    def per_pair(report: Report, case: Case) -> float:
        return schedules.kernel_lengths(report) / ((len(case.arguments["frames"]) + 1) // 2)

    def buffers(report: Report, case: Case) -> float:
        """On the host or on the device. A frame that is not copied by itself counts as one."""
        frames = case.arguments["frames"]
        copies = [span for span in report.timeline if span.activity == "to device"]
        staged = [span for span in copies if span.size == frames[0].nbytes]
        ends = {span.source for span in staged}, {span.target for span in staged}
        return max(map(len, ends)) + max(len(frames) - len(staged), 0)

    two_buffers = Budget(
        "buffers",
        2,
        buffers,
        "Keep the two slots, and wait until one is free before you refill it.",
        rule="Every frame must go from one of two pinned buffers to one of two on the device.",
        found="It uses {used} places for them.",
    )
    racy = source_of(mend_the_staging).replace("        stream.synchronize()\n", "")
    return Exercise(
        name="mend_the_staging",
        chapter=6,
        title="Reuse a buffer safely",
        task="""
            Frames arrive one at a time, so they go to the device through two small pinned buffers,
            used in turn. That is *double buffering*, and this version has a race. Mend it with no
            more buffers, and keep two frames in flight.
            """,
        specification=specification,
        outputs=("the squares",),
        cases=partial(_rows, name="frames"),
        starter=_starter((slow_square,), racy),
        lines=1,
        hints=(
            "The host runs ahead. When it writes frame 2 into slot 0, has frame 0 been copied?",
            "`cuda.synchronize()` would wait for the other slot too. What waits for just this one?",
        ),
        solution=(slow_square, mend_the_staging),
        explanation="""
            The device buffer is safe, as its stream orders every use of it. The host is in no
            stream, so it must wait before it refills a slot. An event recorded just after the copy
            in would let it go on even sooner.
            """,
        budgets=(
            contribution.only_given(slow_square),
            contribution.kernels_get("frames"),
            contribution.KERNELS_FINISH,
            Budget(
                "kernel lengths for each two frames, on the modelled timeline",
                1.3,
                per_pair,
                "Only one frame is in flight. Wait only for the slot that you are about to refill.",
                rule="On the modelled timeline, two frames may take at most {limit} times as "
                "long as one kernel.",
                found="They take {used} times as long.",
            ),
            schedules.only_pinned(),
            two_buffers,
        ),
    )


def _work_while_you_wait() -> Exercise:
    def specification(a: np.ndarray, chore: Callable[[], float]) -> Any:
        return a**2, chore()

    def chore_with(answer: float) -> Callable[[], float]:
        def chore() -> float:
            work_on_host("chore", 1e-3)
            return answer

        return chore

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for case in _vectors(rng, "a"):
            yield Case(case.label, {**case.arguments, "chore": chore_with(rng.random())})

    def work_while_you_wait(a: np.ndarray, chore: Callable[[], float]) -> Any:
        device_a = cuda.to_device(a)
        slow_square[4, 64](device_a)
        answer = chore()
        return device_a.copy_to_host(), answer

    return Exercise(
        name="work_while_you_wait",
        chapter=6,
        title="Keep the host busy too",
        task="""
            `chore()` is work for the host that takes as long as the kernel. The author of this
            function meant the two to overlap, and they do not. Make them.
            """,
        specification=specification,
        outputs=("the squares", "the chore's answer"),
        cases=cases,
        starter=_starter(
            (slow_square,),
            """
            def work_while_you_wait(a, chore):
                stream = cuda.stream()
                device_a = cuda.to_device(a, stream=stream)
                slow_square[4, 64, stream](device_a)
                squares = device_a.copy_to_host(stream=stream)
                answer = chore()
                stream.synchronize()
                return squares, answer
            """,
        ),
        lines=4,
        hints=(
            "`stream.synchronize()` is not the first line at which the host waits. Which is?",
            "What kind of memory does `copy_to_host` fill, when you give it no array?",
        ),
        solution=(slow_square, work_while_you_wait),
        explanation="""
            A copy to pageable memory returns only when it is done, stream or no stream. Either copy
            to a pinned array or, as here, do the chore first. That needs no stream at all, since
            a launch never waits.
            """,
        budgets=(
            contribution.only_given(slow_square),
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            schedules.length(1.5, "The host waits for the kernel before it does its chore."),
        ),
    )


def _replay_the_steps() -> Exercise:
    def specification(a: np.ndarray, steps: int) -> Any:
        for _ in range(steps):
            a = (2 * a + np.roll(a, -1)) % 1009
        return a

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, steps in ((5, 100), (33, 101), (70, 127)):
            a = rng.integers(0, 1009, size, dtype=np.int32)
            yield Case(f"{size} elements and {steps} steps", {"a": a, "steps": steps})

    @cuda.jit
    def stir(old: Array, new: Array) -> None:
        i = cuda.grid(1)
        if i < old.size:
            new[i] = (2 * old[i] + old[(i + 1) % old.size]) % 1009

    def replay_the_steps(a: np.ndarray, steps: int) -> Any:
        stream, buffers = cuda.stream(), [cuda.to_device(a), cuda.device_array_like(a)]

        def issue(count: int) -> None:
            for k in range(count):
                stir[(a.size + 127) // 128, 128, stream](buffers[k % 2], buffers[1 - k % 2])

        replay = capture(stream, lambda: issue(10))
        for _ in range(steps // 10):
            replay()
        issue(steps % 10)
        return buffers[steps % 2].copy_to_host()

    def per_step(report: Report, case: Case) -> float:
        return float(1e6 * max(span.end for span in report.timeline) / case.arguments["steps"])

    every_step = Budget(
        "steps without a launch",
        0,
        lambda report, case: case.arguments["steps"] - len(report.launches),
        "A graph saves calls by the host. The GPU still runs the kernel once for each step.",
        rule="The kernel must run once for each step.",
        found="It misses {used} of them.",
    )
    return Exercise(
        name="replay_the_steps",
        chapter=6,
        title="Fewer calls from the host",
        task="""
            This loop spends nearly all its time launching. Speed it up with a graph, leaving the
            kernel as it is. `steps` is any number from 100 up. Capturing a launch costs the host as
            much as making it.
            """,
        specification=specification,
        outputs=("the last state",),
        cases=cases,
        starter=_starter(
            (stir,),
            """
            def replay_the_steps(a, steps):
                old, new = cuda.to_device(a), cuda.device_array_like(a)
                for _ in range(steps):
                    stir[(a.size + 127) // 128, 128](old, new)
                    old, new = new, old
                return old.copy_to_host()
            """,
            "capture",
        ),
        lines=10,
        hints=(
            "A graph of all the steps, replayed once, saves nothing. Nor does a graph of one step.",
            """
            A graph remembers addresses, and swapping Python's names does not change them. After
            how many steps is the state back in the array where it began?
            """,
            "Replay a graph of ten steps, and launch the steps that are left over by hand.",
        ),
        solution=(stir, replay_the_steps),
        explanation="""
            The graph has an even number of steps, so each replay starts from the same array. For
            127 steps the host makes 10 captures, 12 replays and 7 launches, in place of 127.
            """,
        budgets=(
            contribution.only_given(stir),
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            Budget(
                "microseconds a step, on the modelled timeline",
                16,
                per_step,
                "A call costs the host 25 microseconds. Capture a few steps, and replay them.",
                rule="On the modelled timeline, a step may take at most {limit} microseconds.",
                found="It takes {used}.",
            ),
            every_step,
        ),
    )


EXERCISES = [
    _own_stream_round_trip(),
    _beside_the_default_stream(),
    _rows_side_by_side(),
    _wait_for_an_event(),
    _pipeline_with_halo(),
    _mend_the_staging(),
    _work_while_you_wait(),
    _replay_the_steps(),
]
