"""Barriers, fences and warp collectives."""

from functools import partial

import numpy as np
from numba.core import types

from cudalearn.sim.checks import ordering
from cudalearn.sim.engine import warps
from cudalearn.sim.engine.batch import Batch
from cudalearn.sim.frontend.builder import NOTHING, Builder
from cudalearn.sim.frontend.kinds import GRID_GROUP
from cudalearn.sim.frontend.refusal import Refusal, Type, describe
from cudalearn.sim.frontend.rules.rule import Rule, best_match, rule_for
from cudalearn.sim.program import Register, Role, Value

_FULL_MASK = np.uint32(0xFFFFFFFF)
_EXCHANGEABLE = (types.int32, types.int64, types.float32, types.float64)


@rule_for("syncthreads")
def _barrier() -> Rule:
    return Rule(types.none, lambda builder: builder.meet("block", "syncthreads"))


def _voting_barrier(name: str, predicate: Type) -> Rule:
    if not isinstance(predicate, types.Integer):
        raise Refusal(
            f"cuda.{name} takes an integer, not {describe(predicate)}", "Write np.int32(condition)."
        )
    return Rule(types.int32, lambda builder, vote: builder.meet("block", name, vote), [types.int32])


@rule_for("cg.this_grid")
def _this_grid() -> Rule:
    return Rule(GRID_GROUP, lambda _: NOTHING)


def grid_barrier(_group: Type) -> Rule:
    def emit(builder: Builder, _: Register) -> Register:
        builder.program.features.add("grid barrier")
        return builder.meet("grid", "sync")

    return Rule(types.int32, emit)


def _fence(device_wide: bool) -> Rule:
    def emit(builder: Builder) -> Register:
        builder.program.features.add("fence")
        builder.charge()
        return builder.effect(Role.EFFECT, partial(ordering.fence, device_wide))

    return Rule(types.none, emit)


def _sleep(batch: Batch, ns: Value) -> None:
    batch.launch.record.slept_seconds += 1e-9 * float(batch.lanes.each(ns).sum())


@rule_for("nanosleep")
def _nanosleep(ns: Type) -> Rule:
    return Rule(
        types.none,
        lambda builder, asked: builder.effect(Role.EFFECT, _sleep, asked),
        best_match("cuda.nanosleep", [[types.uint32]], ns),
    )


def _integer(name: str, role: str, value: Type) -> None:
    if not isinstance(value, types.Integer):
        raise Refusal(f"the {role} of cuda.{name} must be an integer, not {describe(value)}")


@rule_for("syncwarp")
def _syncwarp(mask: Type | None = None) -> Rule:
    def emit(builder: Builder, members: Register | None = None) -> Register:
        members = builder.constant(_FULL_MASK) if members is None else members
        builder.program.features.add("syncwarp")
        if builder.constants.get(members) != _FULL_MASK:
            builder.program.features.add("masked syncwarp")
        return builder.meet("warp", "syncwarp", members)

    if mask is not None:
        _integer("syncwarp", "mask", mask)
    return Rule(types.none, emit, None if mask is None else [types.uint32])


def _collective(name: str, result: Type, *parameters: Type) -> Rule:
    # Only calls that exchange the same type can meet each other.
    return Rule(
        result,
        lambda builder, *operands: builder.meet("warp", f"{name} {parameters[0]}", *operands),
        (types.uint32, *parameters),
    )


def _shuffle(name: str, mask: Type, value: Type, lane: Type) -> Rule:
    _integer(name, "mask", mask)
    _integer(name, "lane", lane)
    if (value := types.unliteral(value)) not in _EXCHANGEABLE:
        raise Refusal(
            f"cuda.{name} cannot exchange {describe(value)}",
            "It takes int32, int64, float32 and float64. Convert the value first.",
        )
    return _collective(name, value, value, types.int32)


def _vote(name: str, mask: Type, predicate: Type) -> Rule:
    _integer(name, "mask", mask)
    if not isinstance(predicate, types.Boolean):
        _integer(name, "predicate", predicate)
    return _collective(name, types.int32 if name == "ballot_sync" else types.boolean, types.boolean)


def _match(name: str, mask: Type, value: Type) -> Rule:
    _, value = best_match(
        f"cuda.{name}", [(types.int32, kind) for kind in _EXCHANGEABLE], mask, value
    )
    result = types.int32 if name == "match_any_sync" else types.Tuple((types.int32, types.boolean))
    return _collective(name, result, value)


for _maker, _names in (
    (_voting_barrier, "syncthreads_count syncthreads_and syncthreads_or"),
    (_shuffle, "shfl_sync shfl_up_sync shfl_down_sync shfl_xor_sync"),
    (_vote, "all_sync any_sync eq_sync ballot_sync"),
    (_match, "match_any_sync match_all_sync"),
):
    for _name in _names.split():
        rule_for(_name)(partial(_maker, _name))
rule_for("threadfence", "threadfence_system")(partial(_fence, True))
rule_for("threadfence_block")(partial(_fence, False))
rule_for("activemask")(
    lambda: Rule(types.uint32, lambda b: b.effect(Role.POSITION, warps.active_mask))
)
rule_for("lanemask_lt")(
    lambda: Rule(types.uint32, lambda b: b.effect(Role.POSITION, warps.lower_lanes_mask))
)
