"""Translates one typed function into the builder's blocks."""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks

from cudalearn.sim.ir import flow
from cudalearn.sim.ir.program import (
    Block,
    Exit,
    Meeting,
    Parameter,
    Return,
    Routine,
    Usage,
    registers_among,
)
from cudalearn.sim.python import objects
from cudalearn.sim.python.builder import Builder, Unit
from cudalearn.sim.python.functions import Typed, site_of
from cudalearn.sim.python.kinds import SCALARS, Method
from cudalearn.sim.python.observing import Observer
from cudalearn.sim.python.refusal import NotSimulated, Refusal, Type, describe
from cudalearn.sim.python.rules import attributes, calls, indexing, iteration, library
from cudalearn.sim.python.rules.rule import Rule
from cudalearn.sim.python.unassigned import Unassigned
from cudalearn.sim.python.values import Value, View, blank, mapped, operands_of

Given = tuple[Value, Type]
_LIBRARIES = (library.__name__, "cudalearn.sim.cuda.random", "numba.cuda.random")
"""What their code does is put down to the line that calls it."""


def call(builder: Builder, typed: Typed, arguments: Sequence[Value]) -> Value:
    """Inlines a device function, or calls it if it is recursive."""
    if typed.function.recursive:
        routine = builder.unit.routines.get(typed) or _recursive_routine(builder.unit, typed)
        shape, operands = blank(typed.result), builder.flattened(tuple(arguments))
        dtypes = [zero.dtype for zero in operands_of(shape)]
        found = iter(builder.emit("call", dtypes, *operands, detail=routine))
        # As after an inlined call, so that a debugger sees the line begin again.
        builder.jump(after := builder.new_block())
        builder.block = after
        return mapped(lambda _: next(found), shape)
    site, callers, after = builder.site, builder.callers, builder.new_block()
    builder.callers = (*callers, site)
    single = sum(isinstance(b.terminator, ir.Return) for b in typed.code.blocks.values()) == 1
    results = [] if single else [builder.fresh(typed.result, is_variable=True)]

    def leave(value: Value) -> None:
        if single:
            results.append(builder.kept(value))
        else:
            builder.store(results[0], value)
        builder.jump(after)

    _Lowering(builder, typed, arguments, leave).run()
    builder.site, builder.callers, builder.block = site, callers, after
    return results[0] if results else blank(typed.result)


def _parameter(builder: Builder, name: str, of: Type) -> Value:
    if isinstance(of, types.BaseTuple):
        return tuple(_parameter(builder, f"{name}[{k}]", part) for k, part in enumerate(of))
    value = builder.fresh(of)
    if is_array := isinstance(value, View):
        value = value._replace(strays=())
        for extent in registers_among(value.shape):
            extent.is_natural = True
    elif not isinstance(of, (*SCALARS, types.EnumMember)):
        raise NotSimulated(f"a kernel that takes {describe(of)}")
    registers = tuple(registers_among(list(operands_of(value))))
    builder.program.parameters.append(Parameter(name, registers, Usage() if is_array else None))
    return value


def lower_kernel(unit: Unit, typed: Typed) -> None:
    builder, routine = Builder(unit, typed.function.site), Routine(unit.program.name)
    named = zip(typed.code.arg_names, typed.parameters, strict=True)
    arguments = [_parameter(builder, name, of) for name, of in named]
    _lower(builder, routine, typed, arguments, lambda _: builder.exit())


def _recursive_routine(unit: Unit, typed: Typed) -> Routine:
    builder = Builder(unit, typed.function.site)
    routine = unit.routines[typed] = Routine(typed.function.python.__name__)

    def leave(value: Value) -> None:
        builder.block.end = Return(builder.site, operands=tuple(builder.flattened(value)))

    _lower(builder, routine, typed, list(map(builder.fresh, typed.parameters)), leave)
    declared = (unit.program.arrays[op.detail] for op in routine.ops() if op.name == "address")
    if any(isinstance(block.end, Meeting | Exit) for block in routine.blocks) or any(
        array.space == "local" for array in declared
    ):
        raise NotSimulated("barriers, shuffles, `raise` or local arrays in a recursive function")
    return routine


def _lower(
    builder: Builder,
    routine: Routine,
    typed: Typed,
    arguments: list[Value],
    leave: Callable[[Value], None],
) -> None:
    builder.program.routines.append(routine)
    routine.parameters = list(registers_among(list(operands_of(tuple(arguments)))))
    _Lowering(builder, typed, arguments, leave).run()
    try:
        flow.finish(builder, routine, builder.program)
    except flow.TangledLoopError:
        raise NotSimulated("a loop that can be entered in two places") from None


class _Lowering:
    def __init__(
        self,
        builder: Builder,
        typed: Typed,
        arguments: Sequence[Value],
        leave: Callable[[Value], None],
    ) -> None:
        self.builder, self.typed, self.leave = builder, typed, leave
        self.arguments = list(map(builder.kept, arguments))
        self.in_library = str(typed.function.python.__module__).startswith(_LIBRARIES)
        self.blocks: dict[int, Block] = {}
        assignments = [
            a for block in typed.code.blocks.values() for a in block.find_insts(ir.Assign)
        ]
        assigned = Counter(assignment.target.name for assignment in assignments)
        self.named = {
            a.value.name: a.target.name
            for a in assignments
            if isinstance(a.value, ir.Var) and a.value.is_temp and not a.target.is_temp
        }
        """The learner's name for each temporary that is copied into a variable."""
        self.values = {
            name: builder.fresh(typed.types[name], is_variable=True)
            for name, count in assigned.items()
            if count > 1
        }
        self.variables = set(self.values)
        if not self.in_library and typed.function.python not in builder.program.sources:
            builder.program.sources.append(typed.function.python)

    def run(self) -> None:
        builder, code = self.builder, self.typed.code
        order = compute_cfg_from_blocks(code.blocks).topo_order()
        for label in order:
            self._move_to(code.blocks[label].terminator)
            self.blocks[label] = builder.new_block()
        watchers = self._watchers()
        builder.jump(self.blocks[order[0]])
        for label in order:
            builder.block = self.blocks[label]
            for statement in self._scheduled(code.blocks[label]):
                self._move_to(statement)
                for watcher in watchers:
                    watcher.before(statement)
                try:
                    self._statement(statement, code.blocks[label].terminator)
                except Refusal as refusal:
                    raise refusal.at(builder.site) from None
                for watcher in watchers:
                    watcher.after(statement, self._operand)

    def _watchers(self) -> list[Observer | Unassigned]:
        if self.in_library:
            return []
        builder, python = self.builder, self.typed.function.python
        names = {*python.__code__.co_varnames, *python.__code__.co_cellvars}
        observers = [Observer(builder, python.__name__, names)] if builder.unit.is_observed else []
        return [*observers, Unassigned(builder, self.typed.code.blocks, names)]

    def _move_to(self, statement: Any) -> None:
        if not self.in_library:
            self.builder.site = site_of(statement.loc)

    @staticmethod
    def _scheduled(block: Any) -> list[Any]:
        """Moves a `for` header's `iternext` and its users last: lanes that leave fetch no item."""
        early, late = [], []
        from_item: set[str] = set()
        for statement in block.body[:-1]:
            value = getattr(statement, "value", None)
            used = {variable.name for variable in statement.list_vars()}
            if getattr(value, "op", None) == "iternext" or used & from_item:
                late.append(statement)
                from_item.add(statement.target.name if isinstance(statement, ir.Assign) else "")
            else:
                early.append(statement)
        return [*early, *late, block.terminator]

    def _operand(self, variable: Any) -> Given:
        value_type = self.typed.types[variable.name]
        if isinstance(value_type, types.IntegerLiteral | types.BooleanLiteral):
            return objects.load(self.builder, value_type.literal_value, value_type), value_type
        if isinstance(value_type, types.StringLiteral):
            return value_type.literal_value, value_type
        if variable.name not in self.values:
            return blank(value_type), value_type
        return self.values[variable.name], value_type

    def _apply(self, rule: Rule, operands: Sequence[Given]) -> Given:
        return rule.apply(self.builder, operands), rule.result

    def _call(self, function: Any, *variables: Any) -> Given:
        operands = [self._operand(variable) for variable in variables]
        rule = calls.resolve(objects.type_of(function), tuple(t for _, t in operands), {})
        return self._apply(rule, operands)

    def _statement(self, statement: Any, terminator: Any) -> None:
        builder = self.builder
        match statement:
            case ir.Assign(target=target, value=value):
                builder.target_name = self.named.get(target.name, target.name).partition(".")[0]
                wanted = self.typed.types[target.name]
                self._assign(
                    target.name, builder.cast(*self._value(value, wanted, terminator), wanted)
                )
            case ir.SetItem():
                self._call(operator.setitem, statement.target, statement.index, statement.value)
            case ir.StaticSetItem():
                self._call(operator.setitem, statement.target, statement.index_var, statement.value)
            case ir.SetAttr():
                operands = [self._operand(statement.target), self._operand(statement.value)]
                rule = attributes.resolve_assignment(operands[0][1], statement.attr, operands[1][1])
                self._apply(rule, operands)
            case ir.Print():
                operands = self._positional(statement)
                self._apply(
                    calls.resolve(objects.type_of(print), tuple(t for _, t in operands), {}),
                    operands,
                )
            case ir.Jump():
                builder.jump(self.blocks[statement.target])
            case ir.Branch():
                condition = builder.cast(*self._operand(statement.cond), types.boolean)
                builder.branch(
                    condition, self.blocks[statement.truebr], self.blocks[statement.falsebr]
                )
            case ir.Return():
                self.leave(builder.cast(*self._operand(statement.value), self.typed.result))
            case ir.StaticRaise() | ir.DynamicRaise():
                known = (a for a in statement.exc_args or () if not isinstance(a, ir.Var))
                builder.throw(statement.exc_class or RuntimeError, " ".join(map(str, known)))
            case ir.Del():
                pass
            case _:
                raise NotSimulated(f"the statement {type(statement).__name__}")

    def _assign(self, name: str, value: Value) -> None:
        if name in self.variables:
            self.builder.store(self.values[name], value)
        elif isinstance(self.typed.types[name], types.IteratorType):
            self.values[name] = value
        else:
            self.values[name] = self.builder.kept(value)

    def _value(self, value: Any, wanted: Type, terminator: Any) -> Given:
        builder = self.builder
        if isinstance(value, ir.Var):
            return self._operand(value)
        if isinstance(value, ir.Arg):
            given = self.typed.parameters[value.index]
            if not isinstance(given, types.Omitted):
                return self.arguments[value.index], given
            default = objects.type_of(given.value)
            return objects.load(builder, given.value, default), default
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            own = objects.type_of(value.value)
            return objects.load(builder, value.value, own, getattr(value, "name", "")), own
        if not isinstance(value, ir.Expr):
            raise NotSimulated("generators")
        if value.op == "iternext":
            iterator, iterator_type = self._operand(value.value)
            item = iteration.advance_or_leave(
                builder, iterator, iterator_type, self.blocks[terminator.falsebr]
            )
            return item, wanted
        return self._expression(value, wanted)

    def _positional(self, node: Any) -> list[Given]:
        operands = [self._operand(argument) for argument in node.args]
        if node.vararg is not None:
            rest, rest_type = self._operand(node.vararg)
            operands += zip(rest, rest_type, strict=True)
        return operands

    def _expression(self, node: Any, wanted: Type) -> Given:
        builder = self.builder
        match node.op:
            case "binop":
                return self._call(node.fn, node.lhs, node.rhs)
            case "inplace_binop":
                return self._call(node.immutable_fn, node.lhs, node.rhs)
            case "unary":
                return self._call(node.fn, node.value)
            case "getitem":
                return self._call(operator.getitem, node.value, node.index)
            case "typed_getitem":  # `literal_unroll` takes a member that has the given type
                (members, of), index = self._operand(node.value), self._operand(node.index)
                alike = next(m for m, t in zip(members, of, strict=True) if t == node.dtype)
                same = tuple(
                    m if t == node.dtype else alike for m, t in zip(members, of, strict=True)
                )
                return indexing.pick(builder, same, builder.cast(*index, types.int64)), node.dtype
            case "static_getitem":
                whole = self._operand(node.value)
                if rule := indexing.static_item(whole[1], node.index):
                    return self._apply(rule, [whole])
                return self._call(operator.getitem, node.value, node.index_var)
            case "getattr":
                owner = self._operand(node.value)
                return self._apply(attributes.resolve(owner[1], node.attr), [owner])
            case "call":
                return self._user_call(node)
            case "build_tuple":
                parts = [self._operand(item) for item in node.items]
                return tuple(
                    builder.cast(*p, t) for p, t in zip(parts, wanted, strict=True)
                ), wanted
            case "getiter":
                return iteration.start(builder, *self._operand(node.value)), wanted
            case "pair_first":
                item, pair = self._operand(node.value)
                return item, pair.first_type
            case "pair_second":
                return np.True_, types.boolean
            case "exhaust_iter":
                return iteration.unpack(builder, *self._operand(node.value), node.count), wanted
            case "cast":
                return self._operand(node.value)
            case "null" | "undef":
                return blank(wanted), wanted
        raise NotSimulated(f"the expression {node.op}")

    def _user_call(self, node: Any) -> Given:
        callee, positional = self._operand(node.func), self._positional(node)
        keywords = {name: self._operand(variable) for name, variable in node.kws}
        rule = calls.resolve(
            callee[1], tuple(t for _, t in positional), {k: t for k, (_, t) in keywords.items()}
        )
        self.builder.call_identity = (self.typed, id(node))
        owner = [(callee[0], callee[1].owner)] if isinstance(callee[1], Method) else []
        return self._apply(rule, [*owner, *positional, *keywords.values()])
