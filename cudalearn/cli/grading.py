"""What `cudalearn grade` shows in the terminal."""

import sys

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from cudalearn.exercises.grading import reports
from cudalearn.exercises.grading.batch import Batch, Request
from cudalearn.pictures.units import counted


def _say(text: str) -> None:
    """A student's name may have letters that the terminal lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def run(request: Request, *, strict: bool) -> int:
    batch = Batch(request)
    count = len(batch.submissions)
    with batch.begun() as settings:
        _say(
            f"Grading {counted(count, 'submission')} on "
            f"{counted(len(settings.exercises), 'exercise')}. To repeat: --seed {settings.seed}"
        )
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        try:
            with Progress(*columns, console=Console(stderr=True)) as bar:
                task = bar.add_task("Grading", total=count)
                batch.run(settings, lambda: bar.advance(task))
        except KeyboardInterrupt:
            _say(f"Interrupted with {len(batch.sheets)} of {count} kept. Run it again to go on.")
            return 130
    for name, sheet in batch.sheets.items():
        _say(f"{reports.one_line(name)}: {sheet.total} of {len(sheet.marks)}")
        for line in reports.problems(sheet) if strict else sheet.notes:
            _say(f"  {reports.one_line(line)}")
    if batch.reused:
        _say(f"Kept from an earlier run with this seed: {len(batch.reused)} of {count}.")
    _say(f"Marks are in {request.csv}, and feedback is in {request.out / 'students'}.")
    return int(strict and any(sheet.total < len(sheet.marks) for sheet in batch.sheets.values()))
