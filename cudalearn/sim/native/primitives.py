"""LLVM's text for the functions that the subset cannot express itself."""

BYTES = "bytes"
"""The tag of what `read` and `write` touch."""

_DECLARATIONS = """
declare i64 @llvm.cttz.i64(i64, i1)
declare i64 @llvm.ctpop.i64(i64)
declare i64 @llvm.smin.i64(i64, i64)
declare i64 @llvm.smax.i64(i64, i64)
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
"""
_BY_SIZE = """
%start = inttoptr i64 %a to i8*
%at = getelementptr inbounds i8, i8* %start, i64 %b
switch i64 %c, label %bits64 [i64 1, label %bits8  i64 2, label %bits16  i64 4, label %bits32]
"""


def _returning(call: str) -> str:
    return f"%result = call i64 {call}\nret i64 %result"


def _by_size(case: str) -> str:
    cases = []
    for bits in (8, 16, 32, 64):
        widen, narrow = ("zext", "trunc") if bits < 64 else ("bitcast", "bitcast")
        lines = f"bits{bits}:\n%at{bits} = bitcast i8* %at to i{bits}*\n{case}"
        cases.append(lines.format(n=bits, widen=widen, narrow=narrow, tag="{tag}"))
    return _BY_SIZE + "\n".join(cases)


_BODIES = {
    "builtins.min": (2, _returning("@llvm.smin.i64(i64 %a, i64 %b)")),
    "builtins.max": (2, _returning("@llvm.smax.i64(i64 %a, i64 %b)")),
    "subset.first_lane": (1, _returning("@llvm.cttz.i64(i64 %a, i1 true)")),
    "subset.count_lanes": (1, _returning("@llvm.ctpop.i64(i64 %a)")),
    "subset.invoke": (
        4,
        "%code = inttoptr i64 %a to i64 (i64, i64, i64)*\n"
        + _returning("%code(i64 %b, i64 %c, i64 %d)"),
    ),
    "subset.fill": (
        3,
        "%start = inttoptr i64 %a to i8*\n%byte = trunc i64 %b to i8\n"
        "call void @llvm.memset.p0i8.i64(i8* %start, i8 %byte, i64 %c, i1 false)\nret i64 0",
    ),
    "subset.read": (
        3,
        _by_size(
            "%narrow{n} = load i{n}, i{n}* %at{n}, align 1{tag}\n"
            "%wide{n} = {widen} i{n} %narrow{n} to i64\nret i64 %wide{n}"
        ),
    ),
    "subset.write": (
        4,
        _by_size(
            "%narrow{n} = {narrow} i64 %d to i{n}\n"
            "store i{n} %narrow{n}, i{n}* %at{n}, align 1{tag}\nret i64 0"
        ),
    ),
}


def has(name: str) -> bool:
    return name in _BODIES


def text(tag: str) -> str:
    functions = [_DECLARATIONS]
    for name, (count, body) in _BODIES.items():
        parameters = ", ".join(f"i64 %{letter}" for letter in "abcd"[:count])
        head = f"define internal i64 @{name}({parameters}) nounwind alwaysinline"
        functions.append(f"{head} {{\n{body.format(tag=tag)}\n}}")
    return "\n".join(functions)
