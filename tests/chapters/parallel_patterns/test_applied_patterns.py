"""The host functions of lessons 8.3 to 8.7, their picture, and other answers to their exercises."""

import inspect
import io

import numpy as np
import pytest
from matplotlib.image import imread

from cudalearn import cuda, explain
from cudalearn.chapters.parallel_patterns.compaction import kernels as compaction
from cudalearn.chapters.parallel_patterns.components import kernels as components
from cudalearn.chapters.parallel_patterns.components.experiments import labels_on_host
from cudalearn.chapters.parallel_patterns.scans.kernels import scan_scratch
from cudalearn.exercises import catalogue, checking
from cudalearn.pictures.rasters import images
from tests.chapters import floats, typed_in

each_compaction = pytest.mark.parametrize(
    ("compact", "piece"), [(compaction.compact_by_flags, 1), (compaction.compact_by_counts, 256)]
)


@each_compaction
@pytest.mark.parametrize(("size", "limit"), [(1, 0), (256, 1), (257, 0), (66_000, 0.5)])
def test_compaction_keeps_the_order(compact, piece, size, limit):
    a = floats(size)
    out = cuda.to_device(0 * a)
    scanned = cuda.device_array(-(-size // piece), np.float32)
    count = compact(cuda.to_device(a), np.float32(limit), out, scanned, scan_scratch(scanned.size))
    assert out.copy_to_host()[:count].tolist() == a[a > limit].tolist()
    assert not out.copy_to_host()[count:].any()


@each_compaction
def test_compaction_refuses_an_array_of_the_wrong_size(compact, piece):
    a = cuda.to_device(floats(512))
    with pytest.raises(ValueError, match=f"must have {512 // piece} elements"):
        compact(a, 0.5, cuda.device_array_like(a), a[:7], scan_scratch(7))


def test_a_count_that_float32_may_have_rounded_is_refused():
    so_far = cuda.to_device(np.array([2**24 - 1, 2**24], np.float32))
    assert compaction._last_count(so_far[:1]) == 2**24 - 1
    with pytest.raises(OverflowError, match="Compact in parts"):
        compaction._last_count(so_far)


def flooded(mask):
    labels = np.full(mask.shape, -1)
    unseen = {tuple(place) for place in np.argwhere(mask).tolist()}
    while unseen:
        first = min(unseen)
        queue, unseen = [first], unseen - {first}
        for y, x in queue:
            labels[y, x] = first[0] * mask.shape[1] + first[1]
            near = {(y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)} & unseen
            queue += near
            unseen -= near
    return labels


MASKS = {
    "empty": np.zeros((3, 5), bool),
    "one pixel": np.ones((1, 1), bool),
    "full": np.ones((9, 70), bool),
    "tangle": floats(19, 67) < 0.6,
    "shapes": components.shapes(40),
}


@pytest.mark.parametrize("mask", MASKS.values(), ids=MASKS)
def test_every_way_gives_the_labels_of_a_flood_fill(mask):
    source, expected = cuda.to_device(mask), flooded(mask).tolist()
    assert labels_on_host(mask).tolist() == expected
    assert components.label_by_spreading(source)[0].copy_to_host().tolist() == expected
    for by_runs in (False, True):
        assert components.label_by_uniting(source, by_runs).copy_to_host().tolist() == expected
        assert not explain(components.label_by_uniting)(source, by_runs).findings


def test_a_label_spreads_one_pixel_in_a_round():
    line = cuda.to_device(np.ones((1, 6), bool))
    labels, rounds = components.label_by_spreading(line, most_rounds=2)
    assert (labels.copy_to_host().tolist(), rounds) == ([[0, 0, 0, 1, 2, 3]], 2)
    assert components.label_by_spreading(line)[1] == 6


def test_an_image_has_its_first_row_at_the_top_and_zero_black():
    chart = images({"steps": cuda.to_device(np.array([[0, 0], [4, 4]], np.float32))})
    assert repr(chart) == "[Chart: steps: 2 x 2 pixels, black 0, white 4]"
    pixels = imread(io.BytesIO(chart.png))
    height, width = pixels.shape[:2]
    assert pixels[[height // 3, 2 * height // 3], width // 2, 0].tolist() == [0, 1]


def test_an_image_says_what_it_cannot_show():
    assert "white 1; 2 not finite" in repr(images({"holes": np.array([[np.nan, np.inf]])}))


def test_labels_are_counted_without_the_background():
    panels = {"shapes": flooded(MASKS["shapes"]), "none": flooded(MASKS["empty"])}
    assert repr(images(panels, labels=True)) == (
        "[Chart: shapes: 40 x 40 pixels, 5 labels; none: 3 x 5 pixels, 0 labels]"
    )


@pytest.mark.parametrize(
    ("panels", "labels", "complaint"),
    [
        (np.eye(2), False, "a title"),
        ({}, False, "from 1 to 4"),
        ({"row": np.ones(3)}, False, "rows and columns"),
        ({"waves": np.eye(2) * 1j}, False, "real numbers"),
        ({"greys": np.eye(2)}, True, "integers"),
    ],
)
def test_images_explain_what_they_need(panels, labels, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        images(panels, labels=labels)


# What a learner might add to the starter: right, but less thrifty than the solution.
ALSO_RIGHT = {
    "read_off_the_curve": """
    if i >= queries.size:
        return
    low, high = 0, xs.size - 1
    if queries[i] <= xs[low] or queries[i] >= xs[high]:
        out[i] = ys[low] if queries[i] <= xs[low] else ys[high]
        return
    while low <= high:
        middle = (low + high) // 2
        if xs[middle] == queries[i]:
            out[i] = ys[middle]
            return
        if xs[middle] < queries[i]:
            low = middle + 1
        else:
            high = middle - 1
    share = (queries[i] - xs[high]) / (xs[low] - xs[high])
    out[i] = (1 - share) * ys[high] + share * ys[low]
    """,
    "blur_in_two_passes": """
    tile, sums = cuda.shared.array((14, 38), np.float32), cuda.shared.array((14, 32), np.float32)
    rows, columns = image.shape
    for r in range(y, 14, 8):
        for c in range(x, 38, 32):
            tile[r, c] = image[(row - y + r - 3) % rows, (column - x + c - 3) % columns]
    cuda.syncthreads()
    for r in range(y, 14, 8):
        sums[r, x] = 0
        for k in range(7):
            sums[r, x] += tile[r, x + k]
    cuda.syncthreads()
    if row < rows and column < columns:
        out[row, column] = 0
        for k in range(7):
            out[row, column] += sums[y + k, x] / 49
    """,
    # The loop over neighbours is the lesson's, and compiles only if x and y are int64.
    "steps_through_the_maze": """
    out[y, x] = 0 if x + y == 0 else -1
    step, reached = 0, True
    while cuda.syncthreads_or(np.int32(reached)):
        reached = False
        for r, c in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            if 0 <= r < out.shape[0] and 0 <= c < out.shape[1] and out[r, c] == step:
                reached = out[y, x] < 0 and not walls[y, x]
        cuda.syncthreads()
        step += 1
        if reached:
            out[y, x] = step
    """,
}


@pytest.mark.parametrize("name", ALSO_RIGHT)
def test_another_right_answer_passes(name):
    exercise = catalogue.find(name)
    answer = typed_in(inspect.cleandoc(exercise.starter) + ALSO_RIGHT[name], exercise)
    verdict = checking.judge(exercise, answer)
    assert verdict.passed, verdict
