"""Rules for a read-only load and for wide loads and stores, which `numba.cuda` has no names for."""

from functools import partial

from numba.core import types

from cudalearn.sim.engine import special_access
from cudalearn.sim.engine.access import Instruction
from cudalearn.sim.engine.special_access import WIDTH
from cudalearn.sim.frontend.builder import NOTHING, Builder
from cudalearn.sim.frontend.kinds import dtype_of
from cudalearn.sim.frontend.refusal import Refusal, Type, describe
from cudalearn.sim.frontend.rules import indexing
from cudalearn.sim.frontend.rules.rule import Rule
from cudalearn.sim.program import Register, Role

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


def ldg(array: Type, index: Type) -> Rule:
    _check("ldg", array, index, _WORDS + _DOUBLE_WORDS)

    def emit(builder: Builder, view: Register, place: Register) -> Register:
        element = indexing.subscript(builder, view, array, place, index)
        builder.charge()
        instruction = Instruction(builder.site, "load", dtype_of(array.dtype))
        load = partial(special_access.load_read_only, instruction)
        value = builder.effect(Role.LOAD, load, element)
        if array.dtype == types.float64:
            builder.float64_by_choice.add(value)
        return value

    return Rule(array.dtype, emit)


def load4(array: Type, index: Type) -> Rule:
    index = _wide_index("load4", array, index)

    def emit(builder: Builder, *operands: Register) -> Register:
        builder.charge()
        part = Instruction(builder.site, "load", dtype_of(array.dtype), is_part=True)
        return builder.effect(Role.LOAD, partial(special_access.load_wide, part), *operands)

    return Rule(types.UniTuple(array.dtype, WIDTH), emit, (array, index))


def store4(array: Type, index: Type, values: Type) -> Rule:
    index = _wide_index("store4", array, index)
    indexing.require_writable(array)
    members = list(values) if isinstance(values, types.BaseTuple) else []
    if len(members) != WIDTH or not all(
        isinstance(member, types.Integer | types.Float) for member in members
    ):
        raise Refusal(f"store4 needs a tuple of four numbers, not {describe(values)}")

    def emit(builder: Builder, view: Register, place: Register, given: Register) -> Register:
        pairs = zip(builder.items(given, WIDTH), members, strict=True)
        converted = builder.pack([builder.cast(*pair, array.dtype) for pair in pairs])
        builder.charge()
        part = Instruction(builder.site, "store", dtype_of(array.dtype), is_part=True)
        builder.effect(Role.STORE, partial(special_access.store_wide, part), view, place, converted)
        return NOTHING

    return Rule(types.none, emit, (array, index, values))
