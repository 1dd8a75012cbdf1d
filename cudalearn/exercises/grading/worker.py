"""The process that runs a submission: `python -m cudalearn.exercises.grading.worker REQUEST`.

It says what it is about to do, and what came of it, in a file of JSON lines. So the supervisor
knows which answer to blame when the process hangs or dies, and printed text counts for nothing.
"""

import builtins
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

import psutil

from cudalearn.backend import substitution
from cudalearn.exercises import catalogue
from cudalearn.exercises.grading import answers, cells, statements
from cudalearn.exercises.grading.marks import Settings
from cudalearn.exercises.grading.slicing import Program

_MOST_NOTES = 5


def _no_keyboard(*_: object) -> NoReturn:
    raise EOFError("it calls input(), and nobody is there to type")


def _end_with(supervisor: psutil.Process) -> None:
    """An endless loop must not outlive a grader that was killed."""
    supervisor.wait()
    os._exit(1)


@contextmanager
def _beside(path: Path) -> Iterator[None]:
    """Lets a file import its neighbours, and forgets them before the next answer."""
    before = list(sys.path)
    sys.path.append(str(path.parent))
    try:
        with chdir(path.parent):
            yield
    finally:
        sys.path[:] = before
        for name in {entry.stem for entry in path.parent.iterdir()} & sys.modules.keys():
            if str(getattr(sys.modules[name], "__file__", "")).startswith(str(path.parent)):
                del sys.modules[name]


def _program(path: Path, name: str, say: Callable[..., None]) -> Program | None:
    try:
        found = [s for cell in cells.read(path, name) for s in statements.of_cell(cell)]
        program = Program(found)
    except (OSError, ValueError, SyntaxError, RecursionError) as error:
        sort = "Python in UTF-8" if path.suffix.lower() == ".py" else "a notebook"
        say(note=f"{name} cannot be read as {sort}: {error}.")
        return None
    if not found and path.name != "__init__.py":
        say(note=f"{name} holds no code.")
    for statement in [statement for statement in found if statement.error][:_MOST_NOTES]:
        say(note=f"{statement.place} was left out: {statement.error}.")
    return program


def _grade(root: Path, work: dict[str, list[str]], seed: int, say: Callable[..., None]) -> None:
    solved = set()
    for file, names in work.items():
        say(file=file, exercise=None)
        if (program := _program(root / file, file, say)) is None:
            continue
        for name in names:
            if name in solved:
                continue
            say(file=file, exercise=name, place=file, code="")
            if answer := program.answer(name):
                code = answers.shortened(answer.code)
                say(file=file, exercise=name, place=answer.place, code=code)
                with _beside(root / file):
                    mark = answers.mark(catalogue.find(name), answer, seed)
                say(exercise=name, mark=asdict(mark))
                if mark.points:
                    solved.add(name)


def main(request_file: str) -> NoReturn:
    request = json.loads(Path(request_file).read_bytes())
    supervisor = psutil.Process(request["supervisor"])
    threading.Thread(target=_end_with, args=(supervisor,), daemon=True).start()
    settings = Settings(**request["settings"])
    substitution.replace_numba_cuda()
    for file in settings.own_files:
        catalogue.add(Path(file))
    catalogue.all_exercises()  # loading them is not on any answer's clock
    builtins.input = _no_keyboard
    # Until here stderr explained a failure to start. A submission could fill the disk through it.
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    with open(request["events"], "a", encoding="utf-8") as events:

        def say(**event: Any) -> None:
            events.write(json.dumps(event) + "\n")
            events.flush()

        _grade(Path(request["root"]), request["work"], settings.seed, say)
        say(done=True)
    os._exit(0)  # without waiting for threads that the submission started


if __name__ == "__main__":
    main(sys.argv[1])
