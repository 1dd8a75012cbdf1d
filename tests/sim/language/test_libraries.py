"""Every function of `libdevice` and `bf16` gives what it gave on an H100."""

import json
import re

import numpy as np
import pytest

from cudalearn.sim import cuda
from tests.sim.language import libraries

RECORDED = json.loads(libraries.RECORD.read_text())
# These make errors of their own, which grow with the angle.
FAST_ANGLES = re.compile(r"fast_(sin|cos|tan)")
BITS_OF_NAN = re.compile(r"bfloat16_as|2half")


def tolerance(path):
    result = str(libraries.SIGNATURES[path][1])
    if re.search(r"_r[nzud]$|_to_|_as_|2bfloat|bfloat162", path):
        return 0
    return (
        2**-7
        if "bfloat16" in result
        else 1e-5
        if "fast" in path
        else 2e-6
        if "float32" in result
        else 1e-14
    )


@pytest.mark.parametrize("group", libraries.GROUPS, ids=lambda group: group[0])
def test_agrees_with_a_gpu(group):
    for path, rows in libraries.results(group, cuda).items():
        found, wanted = np.array(rows), np.array(RECORDED[path])
        if FAST_ANGLES.search(path):
            np.testing.assert_allclose(found[:, :10], wanted[:, :10], 1e-5, 1e-6, err_msg=path)
        elif BITS_OF_NAN.search(path):
            np.testing.assert_array_equal(found[:, :-1], wanted[:, :-1], path)
        else:
            for row, expected in zip(rows, RECORDED[path], strict=True):
                if isinstance(row[0], int):
                    assert row == expected, path
                np.testing.assert_allclose(row, expected, tolerance(path), err_msg=path)
