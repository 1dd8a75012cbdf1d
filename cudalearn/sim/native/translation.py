"""Translates a function in the subset, and all that it calls, to LLVM's text."""

import ast
import ctypes
import inspect
import typing
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cudalearn.sim.native import primitives, subset
from cudalearn.sim.native.subset import PerLane, Span, Struct

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "udiv",
    ast.Mod: "urem",
    ast.LShift: "shl",
    ast.RShift: "ashr",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "slt",
    ast.LtE: "sle",
    ast.Gt: "sgt",
    ast.GtE: "sge",
}


class _Value(NamedTuple):
    """An i64 in LLVM, whatever its type in Python."""

    text: str
    type: Any = int


class _Place(NamedTuple):
    pointer: str
    type: Any
    tag: str = ""
    """Tells LLVM that places with different tags never overlap."""


@cache
def _definitions(file: str) -> dict[str, ast.FunctionDef]:
    tree = ast.parse(Path(file).read_bytes())
    return {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}


def _is_struct(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Struct)


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


class _Module:
    def __init__(self, entry: Callable[..., Any]) -> None:
        self.functions = [entry]
        self._tags = {primitives.BYTES: 0}

    def tag(self, name: str) -> str:
        return f", !tbaa !{2 * self._tags.setdefault(name, len(self._tags)) + 2}"

    def text(self) -> str:
        # The list grows while it is read.
        parts = [_Function(self, function).text() for function in self.functions]
        parts += [primitives.text(self.tag(primitives.BYTES)), '!0 = !{!"memory"}']
        for name, number in self._tags.items():
            kind = 2 * number + 1
            parts += [
                f'!{kind} = !{{!"{name}", !0}}',
                f"!{kind + 1} = !{{!{kind}, !{kind}, i64 0}}",
            ]
        return "\n".join(parts)


class _Function:
    def __init__(self, module: _Module, function: Callable[..., Any]) -> None:
        self.module, self.function = module, function
        self.node = _definitions(inspect.getfile(function))[function.__name__]
        self.variables: dict[str, _Place] = {}
        self.allocations: list[str] = []
        self.lines: list[str] = []
        self.loops: list[tuple[str, str]] = []

    def text(self) -> str:
        names = [argument.arg for argument in self.node.args.args]
        for name in names:
            self._assign_name(name, _Value(f"%{name}.given", self.function.__annotations__[name]))
        self._statements(self.node.body)
        linkage = "" if self.function is self.module.functions[0] else "internal"
        inlining = "alwaysinline" if hasattr(self.function, "is_inline") else ""
        parameters = ", ".join(f"i64 %{name}.given" for name in names)
        head = (
            f"define {linkage} i64 @{name_of(self.function)}({parameters}) nounwind {inlining} {{"
        )
        return "\n".join([head, *self.allocations, *self.lines, "ret i64 0", "}"])

    def _refuse(self, node: Any) -> typing.NoReturn:
        raise SyntaxError(f"{name_of(self.function)}: `{ast.unparse(node)}` is outside the subset.")

    def _emit(self, instruction: str) -> str:
        self.lines.append(f"%t{len(self.lines)} = {instruction}")
        return f"%t{len(self.lines) - 1}"

    def _labels(self, count: int) -> list[str]:
        self.lines.append("")
        return [f"b{len(self.lines)}.{k}" for k in range(count)]

    def _jump(self, target: str, then: str) -> None:
        self.lines += [f"br label %{target}", f"{then}:"]

    def _variable(self, hint: Any = int) -> _Place:
        self.allocations.append(f"%v{len(self.allocations)} = alloca i64")
        return _Place(f"%v{len(self.allocations) - 1}", hint)

    def _load(self, place: _Place) -> _Value:
        return _Value(self._emit(f"load i64, i64* {place.pointer}{place.tag}"), place.type)

    def _store(self, place: _Place, text: str) -> None:
        self.lines.append(f"store i64 {text}, i64* {place.pointer}{place.tag}")

    def _assign_name(self, name: str, value: _Value) -> None:
        if name not in self.variables:
            self.variables[name] = self._variable(value.type)
        self._store(self.variables[name], value.text)

    def _assign(self, target: ast.expr, value: _Value) -> None:
        if isinstance(target, ast.Name):
            self._assign_name(target.id, value)
        else:
            self._store(self._place(target), value.text)

    def _statements(self, nodes: list[ast.stmt]) -> None:
        for node in nodes:
            self._statement(node)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                self._value(value)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(parts)):
                for target, result in zip(targets, list(map(self._value, parts)), strict=True):
                    self._assign(target, result)
            case ast.Assign(targets, source):
                result = self._value(source)
                for target in targets:
                    self._assign(target, result)
            case ast.AugAssign(target, op, source):
                right, place = self._value(source).text, self._place(target)
                left = self._load(place).text
                self._store(place, self._emit(f"{_OPERATORS[type(op)]} i64 {left}, {right}"))
            case ast.If(test, body, orelse):
                self._choose(test, lambda: self._statements(body), lambda: self._statements(orelse))
            case ast.While(test, body, []):
                head, inside, after = self._labels(3)
                self._jump(head, head)
                self._branch(test, inside, after)
                self.lines.append(f"{inside}:")
                self._loop_body(body, head, after)
            case ast.For(
                ast.Name(name), ast.Call(ast.Name("range" | "lanes" as over), given), body
            ):
                self._for(name, over, [self._value(part).text for part in given], body)
            case ast.Break() | ast.Continue():
                self._jump(self.loops[-1][isinstance(node, ast.Break)], *self._labels(1))
            case ast.Return(value):
                text = "0" if value is None else self._value(value).text
                self.lines += [f"ret i64 {text}", f"{self._labels(1)[0]}:"]
            case _:
                self._refuse(node)

    def _loop_body(self, body: list[ast.stmt], head: str, after: str) -> None:
        self.loops.append((head, after))
        self._statements(body)
        self.loops.pop()
        self._jump(head, after)

    def _for(self, name: str, over: str, given: list[str], body: list[ast.stmt]) -> None:
        state, (head, inside, after) = self._variable(), self._labels(3)
        start, stop = given[:1] * 2 if over == "lanes" else ["0", *given][-2:]
        self._store(state, start)
        self._jump(head, head)
        item = now = self._load(state).text
        test = f"icmp ne i64 {now}, 0" if over == "lanes" else f"icmp slt i64 {now}, {stop}"
        self.lines += [f"br i1 {self._emit(test)}, label %{inside}, label %{after}", f"{inside}:"]
        if over == "lanes":
            item = self._emit(f"call i64 @subset.first_lane(i64 {now})")
            self._store(state, self._emit(f"and i64 {now}, {self._emit(f'sub i64 {now}, 1')}"))
        else:
            self._store(state, self._emit(f"add nsw i64 {now}, 1"))
        self._assign_name(name, _Value(item))
        self._loop_body(body, head, after)

    def _choose(self, test: ast.expr, yes: Callable[[], None], no: Callable[[], None]) -> None:
        first, second, after = self._labels(3)
        self._branch(test, first, second)
        self.lines.append(f"{first}:")
        yes()
        self._jump(after, second)
        no()
        self._jump(after, after)

    def _branch(self, test: ast.expr, yes: str, no: str) -> None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                self._branch(operand, no, yes)
            case ast.BoolOp(op, [*others, last]):
                for other in others:
                    (then,) = self._labels(1)
                    self._branch(other, *((then, no) if isinstance(op, ast.And) else (yes, then)))
                    self.lines.append(f"{then}:")
                self._branch(last, yes, no)
            case _:
                truth = self._emit(f"icmp ne i64 {self._value(test).text}, 0")
                self.lines.append(f"br i1 {truth}, label %{yes}, label %{no}")

    def _word(self, start: str, index: object) -> str:
        pointer = self._emit(f"inttoptr i64 {start} to i64*")
        return self._emit(f"getelementptr inbounds i64, i64* {pointer}, i64 {index}")

    def _place(self, node: ast.expr) -> _Place:
        match node:
            case ast.Name(name):
                return self.variables[name]
            case ast.Attribute(owner, name):
                start, shape = self._value(owner)
                pointer = self._word(start, getattr(shape, name).offset // subset.WORD)
                tag = self.module.tag(f"{shape.__name__}.{name}")
                return _Place(pointer, shape.members[name], tag)
            case ast.Subscript(owner, index):
                pointer = self._word(self._value(owner).text, self._value(index).text)
                return _Place(pointer, int, self.module.tag("item"))
        self._refuse(node)

    def _global(self, node: ast.expr) -> Any:
        """What a name that is no variable stands for, or None."""
        if isinstance(node, ast.Attribute):
            owner = self._global(node.value)
            return None if owner is None else getattr(owner, node.attr)
        if isinstance(node, ast.Name) and node.id not in self.variables:
            return eval(node.id, self.function.__globals__)
        return None

    def _value(self, node: ast.expr) -> _Value:
        if isinstance(constant := self._global(node), int):
            return _Value(str(int(constant)))
        match node:
            case ast.Constant(int(number)):
                return _Value(str(int(number)))
            case ast.BinOp(left, op, right):
                a, b = self._value(left).text, self._value(right).text
                return _Value(self._emit(f"{_OPERATORS[type(op)]} i64 {a}, {b}"))
            case ast.Compare(left, [test], [right]):
                a, b = self._value(left).text, self._value(right).text
                truth = self._emit(f"icmp {_OPERATORS[type(test)]} i64 {a}, {b}")
                return _Value(self._emit(f"zext i1 {truth} to i64"))
            case ast.UnaryOp(ast.USub() | ast.Invert() as op, operand):
                start = "sub i64 0" if isinstance(op, ast.USub) else "xor i64 -1"
                return _Value(self._emit(f"{start}, {self._value(operand).text}"))
            case ast.BoolOp() | ast.UnaryOp(ast.Not()):
                return self._value(ast.IfExp(node, ast.Constant(1), ast.Constant(0)))
            case ast.IfExp(test, yes, no):
                name = f"choice {len(self.lines)}"
                self._choose(
                    test,
                    lambda: self._assign_name(name, self._value(yes)),
                    lambda: self._assign_name(name, self._value(no)),
                )
                return self._load(self.variables[name])
            case ast.Call(callee, arguments, []):
                return self._call(self._global(callee), list(map(self._value, arguments)))
            case ast.Subscript(owner, index):
                return self._item(self._value(owner), index)
        place = self._place(node)
        if place.type is PerLane:
            return _Value(self._emit(f"ptrtoint i64* {place.pointer} to i64"), Span[int])
        return self._load(place)

    def _item(self, span: _Value, index: ast.expr) -> _Value:
        (item,) = typing.get_args(span.type)
        start = index.lower if isinstance(index, ast.Slice) and index.lower else index
        number = self._value(start).text
        if start is index and not _is_struct(item):
            return self._load(_Place(self._word(span.text, number), item, self.module.tag("item")))
        size = ctypes.sizeof(item) if _is_struct(item) else subset.WORD
        moved = self._emit(f"add i64 {span.text}, {self._emit(f'mul i64 {number}, {size}')}")
        return _Value(moved, item if start is index else span.type)

    def _call(self, callee: Any, arguments: list[_Value]) -> _Value:
        if callee is int:
            return arguments[0]
        if not primitives.has(name_of(callee)) and callee not in self.module.functions:
            self.module.functions.append(callee)
        listed = ", ".join(f"i64 {argument.text}" for argument in arguments)
        result = getattr(callee, "__annotations__", {}).get("return", int)
        return _Value(self._emit(f"call i64 @{name_of(callee)}({listed})"), result)


def translate(entry: Callable[..., Any]) -> str:
    return _Module(entry).text()
