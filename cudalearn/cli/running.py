"""`cudalearn run`: a script's `numba.cuda` becomes the simulator."""

import importlib.util
import json
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from cudalearn.backend import substitution
from cudalearn.sim.findings import KernelError, by_urgency
from cudalearn.sim.front_door import Session, using

REPORT_VERSION = 1
_PACKAGE = str(Path(__file__).parents[1])


def _report(session: Session) -> dict[str, Any]:
    return {
        "version": REPORT_VERSION,
        "launches": [
            {
                "kernel": launch.kernel,
                "grid": launch.grid,
                "block": launch.block,
                "counters": launch.counters,
            }
            for launch in session.launches
        ],
        "findings": [
            {
                "kind": f.kind,
                "severity": f.severity,
                "file": f.site.file,
                "line": f.site.line,
                "message": f.message,
            }
            for f in session.findings
        ],
    }


def _print_traceback(error: BaseException) -> None:
    """Shows the script's frames alone. A finding's text follows with the other findings."""
    described = traceback.TracebackException.from_exception(error)
    described.stack[:] = [
        f for f in described.stack if not f.filename.startswith((_PACKAGE, "<frozen"))
    ]
    lines = list(described.format())
    if isinstance(error, KernelError):
        lines = ["The program stopped at an error in this call:\n", *described.stack.format()]
    print("".join(lines), end="", file=sys.stderr)


def _execute(target: str, as_module: bool) -> int:
    try:
        if as_module:
            runpy.run_module(target, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(target, run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, int | None):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except KeyboardInterrupt as interruption:
        print(interruption, file=sys.stderr)
        return 130
    except Exception as error:
        _print_traceback(error)
        return 1
    return 0


def run(command: list[str], *, as_module: bool, report: Path | None) -> int:
    target = command[0]
    sys.argv = command
    sys.path.insert(0, str(Path.cwd() if as_module else Path(target).resolve().parent))
    substitution.replace_numba_cuda()
    if not (
        importlib.util.find_spec(target.partition(".")[0]) if as_module else Path(target).exists()
    ):
        raise ValueError(f"There is no {'module' if as_module else 'script'} {target}.")
    if report is not None:
        report = report.resolve()
        if not as_module and report == Path(target).resolve():
            raise ValueError(f"The report would overwrite the script {target}.")
        report.touch()  # fail now rather than after a long run
    with using(Session(recording=True)) as session:
        try:
            status = _execute(target, as_module)
            if status == 0:
                session.finish()
            session.flush_output()
        finally:
            if report is not None:
                report.write_text(json.dumps(_report(session), indent=1) + "\n", encoding="utf-8")
    for finding in by_urgency(session.findings):
        site = finding.site
        print(
            f"\n{site.file}:{site.line}: {finding.severity} [{finding.kind}]\n{finding}",
            file=sys.stderr,
        )
    return 1 if any(finding.severity == "error" for finding in session.findings) else status
