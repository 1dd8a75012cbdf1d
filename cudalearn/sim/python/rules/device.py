"""A thread's position, the arrays that a kernel declares, atomics and vector types."""

from functools import partial
from math import prod

from numba.core import types

from cudalearn.sim import symbols
from cudalearn.sim.ir.program import I32, I64, Access, Declared, Space
from cudalearn.sim.python import views
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import BFLOAT16, NUMBERS, Fields, dtype_of, element_type
from cudalearn.sim.python.refusal import NotSimulated, Refusal, Type, describe
from cudalearn.sim.python.rules import indexing
from cudalearn.sim.python.rules.rule import Rule, best_match, charge, computed, rule_for
from cudalearn.sim.python.values import ZERO, Value

_WORDS = (types.int32, types.uint32, types.int64, types.uint64)
_ON_ANY_NUMBER = ("add", "sub", "max", "min", "nanmax", "nanmin")
_ON_INTEGERS = ("and_", "or_", "xor", "exch", "cas", "inc", "dec")


def _position(name: str, ndim: Type) -> Rule:
    if not isinstance(ndim, types.IntegerLiteral) or ndim.literal_value not in (1, 2, 3):
        raise Refusal(f"cuda.{name} takes the constant 1, 2 or 3", "That is the number of axes.")
    axes = ndim.literal_value

    def along(b: Builder, axis: int) -> Value:
        def wide(position: str) -> Value:
            return b.convert(b.position(position, I32, axis), I64)

        if name == "gridsize":
            return b("mul", wide("grid_shape"), wide("block_shape"))
        return b("add", b("mul", wide("block_index"), wide("block_shape")), wide("thread_index"))

    if axes == 1:
        return computed(types.int64, lambda b, _: along(b, 0))
    result = types.UniTuple(types.int64, axes)
    return computed(result, lambda b, _: tuple(along(b, axis) for axis in range(axes)))


rule_for("grid")(partial(_position, "grid"))
rule_for("gridsize")(partial(_position, "gridsize"))


def _scratch(space: Space, shape: Type, dtype: Type, alignment: Type | None = None) -> Rule:
    extents = list(shape) if isinstance(shape, types.BaseTuple) else [shape]
    if not all(isinstance(extent, types.IntegerLiteral) for extent in extents):
        raise Refusal(
            f"the shape of a {space} array must be a constant",
            "Use a number, or a global that holds a Python int; even TILE + 1 must be worked out "
            "outside\nthe kernel."
            + (
                " For a size chosen at launch, use shape 0: kernel[grid, block, 0, bytes]."
                * (space == "shared")
            ),
        )
    if (element := element_type(dtype)) is None:
        raise Refusal(f"{describe(dtype)} is no element type", "Use one such as np.float32.")
    if element is BFLOAT16:
        cure = "Keep the bits in an array of np.uint16, with bf16.bfloat16_as_uint16."
        raise Refusal(f"a {space} array cannot hold bfloat16", cure)
    if isinstance(element, Fields | types.BaseTuple):
        raise NotSimulated(f"arrays of {element}")
    sizes = tuple(extent.literal_value for extent in extents)
    dynamic = space == "shared" and len(sizes) == 1 and sizes[0] <= 0
    if prod(sizes) <= 0 and not dynamic:
        raise Refusal(f"a {space} array of shape {sizes} has no elements")

    def emit(builder: Builder, *_: Value) -> Value:
        # A device function has one shared array however often it is called, but new local ones.
        identity = builder.call_identity if space == "shared" else object()
        declared = Declared(
            builder.target_name,
            space,
            dtype_of(element),
            None if dynamic else sizes,
            alignment=getattr(alignment, "literal_value", 0),
        )
        address, itemsize = builder.declare(identity, lambda: declared), declared.dtype.itemsize
        shape = views.constants(sizes)
        if dynamic:
            shape = (builder("div", builder.position("dynamic_bytes", I64), itemsize),)
        return views.contiguous(builder, address, shape, itemsize)

    return Rule(types.Array(element, len(sizes), "C"), emit)


rule_for("shared.array")(partial(_scratch, "shared"))
rule_for("local.array")(partial(_scratch, "local"))


@rule_for("const.array_like")
def _constant_array(ndarray: Type) -> Rule:
    if not isinstance(ndarray, types.Array):
        raise Refusal(f"cuda.const.array_like needs a NumPy array, not {describe(ndarray)}")
    return Rule(ndarray, lambda _, view: view)


def _element_index(name: str, array: Type, index: Type) -> Type:
    if not isinstance(array, types.Array):
        raise Refusal(
            f"{name} needs the array and the index apart, not {describe(array)}",
            f"Write {name}(array, i, ...) rather than {name}(array[i], ...).",
        )
    if array.ndim == 1 and isinstance(index, NUMBERS):
        return types.int64
    if array.ndim == 1 or not isinstance(index, types.BaseTuple) or len(index) != array.ndim:
        wanted = "one integer" if array.ndim == 1 else f"a tuple of {array.ndim} integers"
        raise Refusal(f"{name} on {describe(array)} needs {wanted} as its index")
    return types.UniTuple(types.int64, array.ndim)


def _atomic(operation: str, array: Type, index: Type, *values: Type) -> Rule:
    name = f"cuda.atomic.{operation}"
    index = _element_index(name, array, index)
    allowed = _WORDS + (types.float32, types.float64) * (operation in _ON_ANY_NUMBER)
    allowed = allowed[1::2] if operation in ("inc", "dec") else allowed
    if (element := array.dtype) not in allowed:
        raise Refusal(
            f"{name} does not work on {describe(array)}",
            f"It takes arrays of {', '.join(map(str, allowed))}.",
        )
    parameters = best_match(name, [[element] * (1 + (operation == "cas"))], *values)

    def emit(builder: Builder, view: Value, place: Value, *operands: Value) -> Value:
        builder.program.features.add("atomic")
        charge(builder, int(operation in ("add", "sub")), element)
        access = Access("atomic", dtype_of(element), operation=operation.rstrip("_"))
        target = indexing.subscript(builder, view, array, place, index)
        return views.access(builder, target, access, operands[-1], operands[0])[0]

    return Rule(element, emit, (array, index, *parameters))


for _operation in (*_ON_ANY_NUMBER, *_ON_INTEGERS):
    rule_for(f"atomic.{_operation}")(partial(_atomic, _operation))


@rule_for("atomic.compare_and_swap")
def _compare_and_swap(array: Type, old: Type, value: Type) -> Rule:
    first = types.IntegerLiteral(0)
    rule = _atomic("cas", array, first, old, value)

    def emit(builder: Builder, view: Value, expected: Value, new: Value) -> Value:
        return rule.apply(builder, [(view, array), (ZERO, first), (expected, old), (new, value)])

    return Rule(rule.result, emit)


def _hinted_load(is_volatile: bool, array: Type, i: Type) -> Rule:
    _element_index("a cache hint", array, i)

    def emit(builder: Builder, view: Value, index: Value) -> Value:
        element = indexing.subscript(builder, view, array, index, i)
        return indexing.read(builder, element, array.dtype, is_volatile=is_volatile)

    return Rule(indexing.indexed_type(array, i), emit)


for _hint in symbols.LOADS.split():
    rule_for(_hint)(partial(_hinted_load, _hint in ("ldcg", "ldcv")))


@rule_for(*symbols.STORES.split())
def _hinted_store(array: Type, i: Type, value: Type) -> Rule:
    _element_index("a cache hint", array, i)
    return indexing.set_item(array, i, value)


def _vector(element: Type, count: int, *values: Type) -> Rule:
    name = f"{element}x{count}"
    result = Fields(name, tuple((axis, element) for axis in "xyzw"[:count]))
    if any(isinstance(v, Fields) and set(v.fields.values()) != {element} for v in values):
        raise Refusal(f"cuda.{name} cannot be made from a vector of another type")
    parts = [part for v in values for part in (v.fields.values() if isinstance(v, Fields) else [v])]
    best_match(f"cuda.{name}", [[element] * count], *parts)

    def emit(builder: Builder, *given: Value) -> Value:
        numbers = (x for value in given for x in (value if type(value) is tuple else [value]))
        return tuple(builder.cast(*pair, element) for pair in zip(numbers, parts, strict=True))

    return Rule(result, emit)


for _element in symbols.VECTOR_ELEMENTS:
    for _count in range(1, 5):
        rule_for(f"{_element}x{_count}")(partial(_vector, getattr(types, _element), _count))
