"""Rules for a read-only load and for wide loads and stores, which `numba.cuda` has no names for."""

from numba.core import types

from cudalearn.sim.ir.program import Access, Operand
from cudalearn.sim.python import views
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import dtype_of
from cudalearn.sim.python.refusal import Refusal, Type, describe
from cudalearn.sim.python.rules import indexing
from cudalearn.sim.python.rules.rule import Rule
from cudalearn.sim.python.values import Value, View

WIDTH = 4
_WORDS = (types.float32, types.int32, types.uint32)
_DOUBLE_WORDS = (types.float64, types.int64, types.uint64)


def _check(name: str, array: Type, index: Type, elements: tuple[Type, ...]) -> None:
    if not isinstance(array, types.Array):
        raise Refusal(
            f"{name} needs the array and the index apart, not {describe(array)}",
            f"Write {name}(array, i) rather than {name}(array[i]).",
        )
    if array.dtype not in elements:
        raise Refusal(
            f"{name} does not work on {describe(array)}",
            f"It takes arrays of {', '.join(map(str, elements))}.",
        )
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    if len(parts) != array.ndim or not all(isinstance(part, types.Integer) for part in parts):
        wanted = "one integer" if array.ndim == 1 else f"a tuple of {array.ndim} integers"
        raise Refusal(f"{name} on {describe(array)} needs {wanted} as its index")


def _wide_index(name: str, array: Type, index: Type) -> Type:
    _check(name, array, index, _WORDS)
    if array.layout != "C":
        raise Refusal(
            f"{name} needs elements that lie side by side",
            "Pass a C-contiguous array, not a column, a transpose or a slice with a step.",
        )
    is_tuple = isinstance(index, types.BaseTuple)
    return types.UniTuple(types.int64, array.ndim) if is_tuple else types.int64


def _wide(
    b: Builder, view: View, array: Type, index: Value, *values: Operand
) -> tuple[Operand, ...]:
    """A load, or a store of these values. All its elements must lie in one row."""
    *outer, first = index if isinstance(index, tuple) else (index,)
    view = indexing.packed(view, array)
    row = views.subscript(b, view, [("unwrapped", part) for part in outer])
    (extent,), (stride,) = row.shape, row.strides
    is_negative = b("lt", first, 0)
    is_outside = b("or", is_negative, b("gt", first, b("sub", extent, WIDTH)))
    culprit = b("select", is_negative, first, b("max", first, extent))
    stray = views.note_stray(b, view, len(outer), culprit, is_outside)
    element = View(b("add", row.address, b("mul", first, stride)), (), (), (*row.strays, stray))
    b.charge()
    access = Access("store" if values else "load", dtype_of(array.dtype), WIDTH)
    return views.access(b, element, access, *values)


def ldg(array: Type, index: Type) -> Rule:
    _check("ldg", array, index, _WORDS + _DOUBLE_WORDS)

    def emit(builder: Builder, view: Value, place: Value) -> Value:
        element = indexing.subscript(builder, view, array, place, index)
        return indexing.read(builder, element, array.dtype, is_read_only=True)

    return Rule(array.dtype, emit)


def load4(array: Type, index: Type) -> Rule:
    index = _wide_index("load4", array, index)
    result = types.UniTuple(array.dtype, WIDTH)
    return Rule(result, lambda b, view, place: _wide(b, view, array, place), (array, index))


def store4(array: Type, index: Type, values: Type) -> Rule:
    index = _wide_index("store4", array, index)
    indexing.require_writable(array)
    members = list(values) if isinstance(values, types.BaseTuple) else []
    if len(members) != WIDTH or not all(
        isinstance(member, types.Integer | types.Float) for member in members
    ):
        raise Refusal(f"store4 needs a tuple of four numbers, not {describe(values)}")

    def emit(builder: Builder, view: Value, place: Value, given: Value) -> None:
        pairs = zip(given, members, strict=True)
        _wide(builder, view, array, place, *(builder.cast(*pair, array.dtype) for pair in pairs))

    return Rule(types.none, emit, (array, index, values))
