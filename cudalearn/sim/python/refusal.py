"""Why a kernel is turned down, in a learner's words."""

from typing import Any

from numba.core import errors, types

from cudalearn.sim.findings import Finding, Site, compose

Type = Any
"""A Numba type."""


class Refusal(errors.TypingError):
    """The real compiler rejects this too.

    It is a TypingError so that type inference may try again once it knows more.
    """

    kind = "compile-error"
    verdict = "does not compile"
    real_classes: tuple[type[Exception], ...] = (errors.TypingError,)

    def __init__(self, problem: str, cure: str = "") -> None:
        super().__init__(problem)
        self.problem, self.cure = problem, cure
        self.sites: list[Site] = []

    def at(self, site: Site) -> "Refusal":
        """Adds the line: first the one at fault, then each call that led to it."""
        if site not in self.sites:
            self.sites.append(site)
        return self

    def finding(self, kernel: str) -> Finding:
        evidence = [("called from" if k else "", site) for k, site in enumerate(self.sites)]
        message = compose(f"Kernel `{kernel}` {self.verdict}: {self.problem}", evidence, self.cure)
        return Finding(
            self.kind, "error", self.sites[0], message.rstrip(), classes=self.real_classes
        )


class Mismatch(Refusal):
    """The arguments do not suit the function."""

    real_classes = (errors.TypingError, TypeError)


class NotSimulated(Refusal):
    real_classes = ()
    kind = "not-simulated"
    verdict = "is not simulated"

    def __init__(self, what: str) -> None:
        super().__init__(f"the simulator does not cover {what}", "It may well run on a real GPU.")


NO_ALLOCATION = (
    "A kernel cannot allocate memory. Loop over the elements, and for scratch space use\n"
    "cuda.local.array(size, dtype) or an array passed in from the host."
)


def describe(value: Type) -> str:
    value = types.unliteral(value)
    if isinstance(value, types.Array):
        return f"a {value.ndim}-D array of {describe(value.dtype)}"
    if isinstance(value, types.BaseTuple):
        return f"a tuple of ({', '.join(describe(part) for part in value)})"
    if isinstance(value, types.Record):
        return f"a record with fields {', '.join(value.fields)}"
    if isinstance(value, types.Optional):
        return f"{describe(value.type)} or None"
    return {types.unicode_type: "a string", types.none: "None"}.get(value, str(value))


def listed(values: tuple[Type, ...]) -> str:
    return " and ".join(describe(value) for value in values) or "nothing"
