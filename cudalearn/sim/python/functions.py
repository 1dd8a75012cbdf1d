"""Runs Numba's untyped passes and type inference on kernels and device functions."""

import inspect
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from numba import literal_unroll
from numba.core import bytecode, compiler, errors, ir, sigutils, typed_passes, typeinfer, types
from numba.core import untyped_passes as passes
from numba.core.compiler_machinery import PassManager
from numba.core.target_extension import target_registry

from cudalearn.sim.findings import Site
from cudalearn.sim.python import objects, screening
from cudalearn.sim.python.refusal import Refusal, Type, describe
from cudalearn.sim.symbols import NAMES

Signature = tuple[tuple[Type, ...], Type | None]

typing_context: ContextVar[Any] = ContextVar("typing_context")
"""Set while a kernel compiles. It answers from the rules, which in turn type device functions."""

# The simulator inlines every call itself, and the real compiler does not lift `with`.
_SKIPPED_PASSES = (passes.InlineInlinables, passes.WithLifting)
_MOST_NESTING = 8
# Numba 0.60 has no error of its own for this.
_UnsupportedBytecodeError = getattr(errors, "UnsupportedBytecodeError", errors.UnsupportedError)


def is_signature(value: Any) -> bool:
    return bool(sigutils.is_signature(value))


def parse_signature(value: Any) -> Signature:
    parameters, result = sigutils.normalize_signature(value)
    return tuple(parameters), result


def site_of(location: Any) -> Site:
    return Site.at(location.filename, location.line)


@dataclass(eq=False)
class Typed:
    """A function's IR with a type for each variable, for one set of argument types."""

    function: "Function"
    parameters: tuple[Type, ...]
    code: Any
    types: dict[str, Type]
    result: Type


class _EndlessTypeError(Exception):
    """Ends type inference, which would try again after a `Refusal`."""


class _Constraints(typeinfer.ConstraintNetwork):
    """Numba's own network turns each error into text; this one keeps the `Refusal`."""

    def propagate(self, inferer: Any) -> list[Refusal]:
        failures = []
        for constraint in self.constraints:
            try:
                constraint(inferer)
            except errors.TypingError as error:
                refusal = screening.translate(error, constraint, inferer)
                failures.append(refusal.at(site_of(constraint.loc)))
        return failures


class _Inferer(typeinfer.TypeInferer):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.constraints = _Constraints()

    def typeof_global(self, statement: Any, target: Any, variable: Any) -> None:
        # Numba makes every captured array read-only, but one on the device stays writable.
        if objects.is_device_array(variable.value):
            self.lock_type(target.name, objects.type_of(variable.value), loc=statement.loc)
        else:
            super().typeof_global(statement, target, variable)


class Function:
    """A kernel or device function. Like Numba, it reads globals anew for each set of types."""

    def __init__(
        self,
        python: Callable[..., Any],
        declared: list[Signature] | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.python, self.declared, self.options = (
            python,
            [] if declared is None else declared,
            options or {},
        )
        self.site = Site.at(python.__code__.co_filename, python.__code__.co_firstlineno)
        self.parameter_names = list(inspect.signature(python).parameters)
        self.recursive = False
        self._typed: dict[tuple[Type, ...], Typed] = {}
        self._inferring: dict[tuple[Type, ...], Any] = {}

    def result(self, parameters: tuple[Type, ...]) -> Type:
        if parameters not in self._inferring:
            return self.typed(parameters).result
        self.recursive = True
        if (declared := dict(self.declared).get(parameters)) is not None:
            return declared
        inferer, self._inferring[parameters] = self._inferring[parameters], None
        try:
            result = inferer and inferer.return_types_from_partial()
        finally:
            self._inferring[parameters] = inferer
        if result is None:
            raise Refusal(f"`{self.python.__name__}` calls itself on every path")
        if _nesting(result) > _MOST_NESTING:
            raise _EndlessTypeError(
                f"each call of `{self.python.__name__}` nests its result deeper"
            )
        return types.unliteral(result)

    def typed(self, parameters: tuple[Type, ...]) -> Typed:
        if parameters not in self._typed:
            try:
                self._typed[parameters] = self._infer(typing_context.get(), parameters)
            except _EndlessTypeError as error:
                raise Refusal(str(error), "A function's result must have one type.").at(
                    self.site
                ) from None
            except (errors.NumbaError, _UnsupportedBytecodeError) as error:
                location = getattr(error, "loc", None)
                refusal = screening.translate(error)
                if not refusal.sites:
                    refusal.at(site_of(location) if location and location.line else self.site)
                raise refusal from None
        return self._typed[parameters]

    def _infer(self, context: Any, parameters: tuple[Type, ...]) -> Typed:
        screening.screen_bytecode(self.python)
        state = self._untyped(context, parameters)
        screening.screen_ir(state.func_ir, context)
        inferer = _Inferer(context, state.func_ir, errors.WarningsFixer(errors.NumbaWarning))
        for index, name in enumerate(state.func_ir.arg_names):
            inferer.seed_argument(name, index, parameters[index])
        if (declared := dict(self.declared).get(parameters)) is not None:
            inferer.seed_return(declared)
        self._inferring[parameters] = inferer
        try:
            inferer.build_constraint()
            inferer.propagate()
            state.typemap, result, _ = inferer.unify()
        finally:
            del self._inferring[parameters]
        if isinstance(result, types.Array) and self.options.get("inline") not in ("always", True):
            _refuse_returned_views(state.func_ir, result)
        typed_passes.PreLowerStripPhis().run_pass(state)
        return Typed(self, parameters, state.func_ir, dict(state.typemap), result)

    def _untyped(self, context: Any, parameters: tuple[Type, ...]) -> Any:
        flags = compiler.Flags()
        flags.nrt = False
        state = compiler.StateDict(
            typingctx=context,
            targetctx=SimpleNamespace(target=target_registry["cpu"], enable_nrt=True),
            func_id=bytecode.FunctionIdentity.from_function(self.python),
            args=parameters,
            flags=flags,
            locals={},
            metadata={},
            parfor_diagnostics=SimpleNamespace(replaced_fns={}),
            status=SimpleNamespace(can_fallback=False),
            **dict.fromkeys(("func_ir", "return_type", "typemap", "calltypes", "pipeline")),
        )
        passes.ExtractByteCode().run_pass(state)
        standard = compiler.DefaultPassBuilder.define_untyped_pipeline(state).passes
        steps = [step for step in standard if step[0] not in _SKIPPED_PASSES]
        unrolling = [step[0] for step in steps].index(passes.LiteralUnroll)
        _run(steps[:unrolling], state)
        is_unrolled = _name_numbas_unroll(state.func_ir)
        _run(steps[unrolling + (not is_unrolled) :], state)
        return state


def _run(steps: list[Any], state: Any) -> None:
    manager = PassManager("simulator")
    manager.passes.extend(steps)
    manager.finalize()
    manager.run(state)


def _name_numbas_unroll(code: Any) -> bool:
    """Numba's pass knows only its own `literal_unroll`. Returns whether the code uses CUDA's."""
    found = [
        assignment.value
        for block in code.blocks.values()
        for assignment in block.find_insts(ir.Assign)
        if isinstance(assignment.value, ir.Global | ir.FreeVar)
    ]
    for name in found:
        if name.value is literal_unroll:
            cure = "Import the GPU's own: from numba.cuda import literal_unroll."
            raise Refusal("numba.literal_unroll is for the CPU", cure).at(site_of(name.loc))
    found = [name for name in found if objects.simulated(name.value) is NAMES["literal_unroll"]]
    for name in found:
        name.value = literal_unroll
    return bool(found)


def _nesting(of: Type) -> int:
    of = of.type if isinstance(of, types.Optional) else of
    return 1 + max(map(_nesting, of), default=0) if isinstance(of, types.BaseTuple) else 0


def _refuse_returned_views(code: Any, result: Type) -> None:
    arguments = {
        assignment.target.name
        for block in code.blocks.values()
        for assignment in block.find_insts(ir.Assign)
        if isinstance(assignment.value, ir.Arg)
    }
    for block in code.blocks.values():
        end = block.terminator
        if (
            isinstance(end, ir.Return)
            and code.get_definition(end.value).value.name not in arguments
        ):
            raise Refusal(
                f"a device function returns {describe(result)} that is not one of its arguments",
                'Return an index instead, or use @cuda.jit(device=True, inline="always").',
            ).at(site_of(end.loc))


_FUNCTIONS: "weakref.WeakKeyDictionary[Any, Function]" = weakref.WeakKeyDictionary()


def is_dispatcher(value: Any) -> bool:
    """Whether it was made by the simulator's `cuda.jit`, the real one or `numba.njit`."""
    return (
        not isinstance(value, type)
        and hasattr(value, "py_func")
        and hasattr(value, "targetoptions")
    )


def function_of(dispatcher: Any) -> Function:
    if dispatcher not in _FUNCTIONS:
        declared = getattr(dispatcher, "declared_signatures", None)
        if declared is None and not dispatcher._can_compile:
            declared = [(tuple(s.args), s.return_type) for s in dispatcher.nopython_signatures]
        _FUNCTIONS[dispatcher] = Function(dispatcher.py_func, declared, dispatcher.targetoptions)
    return _FUNCTIONS[dispatcher]
