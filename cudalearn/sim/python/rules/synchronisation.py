"""Barriers, fences and warp collectives."""

from functools import partial

import numpy as np
from numba.core import types

from cudalearn.sim.ir.program import I32, U32, Register
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import GRID_GROUP, dtype_of
from cudalearn.sim.python.refusal import Refusal, Type, describe
from cudalearn.sim.python.rules.rule import Rule, best_match, rule_for
from cudalearn.sim.python.values import Value

_FULL_MASK = np.uint32(0xFFFFFFFF)
_EXCHANGEABLE = (types.int32, types.int64, types.float32, types.float64)
_SHUFFLES = {
    "shfl_sync": "shuffle_index",
    **{f"shfl_{way}_sync": f"shuffle_{way}" for way in ("up", "down", "xor")},
}


@rule_for("syncthreads")
def _barrier() -> Rule:
    def emit(builder: Builder) -> None:
        builder.meet("barrier", "block", "cuda.syncthreads", ())

    return Rule(types.none, emit)


def _voting_barrier(name: str, predicate: Type) -> Rule:
    if not isinstance(predicate, types.Integer):
        raise Refusal(
            f"cuda.{name} takes an integer, not {describe(predicate)}", "Write np.int32(condition)."
        )

    def emit(b: Builder, vote: Value) -> Value:
        votes, arrived = b.meet("barrier", "block", f"cuda.{name}", (I32, I32), vote)
        if name == "syncthreads_count":
            return votes
        outcome = b("eq", votes, arrived) if name == "syncthreads_and" else b("ne", votes, 0)
        return b.convert(outcome, I32)

    return Rule(types.int32, emit, [types.int32])


@rule_for("cg.this_grid")
def _this_grid() -> Rule:
    return Rule(GRID_GROUP, lambda _: None)


def grid_barrier(_group: Type) -> Rule:
    def emit(builder: Builder, _: Value) -> Value:
        builder.program.features.add("grid barrier")
        builder.meet("barrier", "grid", "sync", ())
        return np.int32(0)

    return Rule(types.int32, emit)


def _fence(device_wide: bool) -> Rule:
    def emit(builder: Builder) -> None:
        builder.program.features.add("fence")
        builder.charge()
        builder.emit("fence", (), detail=device_wide)

    return Rule(types.none, emit)


@rule_for("nanosleep")
def _nanosleep(ns: Type) -> Rule:
    def emit(builder: Builder, asked: Value) -> None:
        builder.emit("sleep", (), asked)

    return Rule(types.none, emit, best_match("cuda.nanosleep", [[types.uint32]], ns))


def _integer(name: str, role: str, value: Type) -> None:
    if not isinstance(value, types.Integer):
        raise Refusal(f"the {role} of cuda.{name} must be an integer, not {describe(value)}")


@rule_for("syncwarp")
def _syncwarp(mask: Type | None = None) -> Rule:
    def emit(builder: Builder, members: Value = _FULL_MASK) -> None:
        builder.program.features.add("syncwarp")
        if isinstance(members, Register) or members != _FULL_MASK:
            builder.program.features.add("masked syncwarp")
        builder.meet("syncwarp", "warp", "cuda.syncwarp", (), members)

    if mask is not None:
        _integer("syncwarp", "mask", mask)
    return Rule(types.none, emit, None if mask is None else [types.uint32])


def _shuffle(name: str, mask: Type, value: Type, lane: Type) -> Rule:
    _integer(name, "mask", mask)
    _integer(name, "lane", lane)
    if (value := types.unliteral(value)) not in _EXCHANGEABLE:
        raise Refusal(
            f"cuda.{name} cannot exchange {describe(value)}",
            "It takes int32, int64, float32 and float64. Convert the value first.",
        )

    def emit(builder: Builder, *operands: Value) -> Value:
        return builder.meet(_SHUFFLES[name], "warp", f"cuda.{name}", [dtype_of(value)], *operands)[
            0
        ]

    return Rule(value, emit, (types.uint32, value, types.int32))


def _vote(name: str, mask: Type, predicate: Type) -> Rule:
    _integer(name, "mask", mask)
    if not isinstance(predicate, types.Boolean):
        _integer(name, "predicate", predicate)

    def emit(b: Builder, *operands: Value) -> Value:
        votes, members = b.meet("vote", "warp", f"cuda.{name}", (I32, I32), *operands)
        some, every = b("ne", votes, 0), b("eq", votes, members)
        return {"ballot_sync": votes, "any_sync": some, "all_sync": every}.get(name) or b(
            "eq", some, every
        )

    result = types.int32 if name == "ballot_sync" else types.boolean
    return Rule(result, emit, (types.uint32, types.boolean))


def _match(name: str, mask: Type, value: Type) -> Rule:
    _, value = best_match(
        f"cuda.{name}", [(types.int32, kind) for kind in _EXCHANGEABLE], mask, value
    )
    result = types.int32 if name == "match_any_sync" else types.Tuple((types.int32, types.boolean))

    def emit(b: Builder, *operands: Value) -> Value:
        alike, members = b.meet("match", "warp", f"cuda.{name}", (I32, I32), *operands)
        agree = b("eq", alike, members)
        return alike if name == "match_any_sync" else (b("select", agree, members, 0), agree)

    return Rule(result, emit, (types.uint32, value))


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


@rule_for("activemask")
def _active_mask() -> Rule:
    return Rule(types.uint32, lambda builder: builder.position("active_mask", U32))


@rule_for("lanemask_lt")
def _lower_lanes() -> Rule:
    return Rule(
        types.uint32,
        lambda b: b("sub", b("shl", 1, b.convert(b.position("lane_index", I32), U32)), 1),
    )
