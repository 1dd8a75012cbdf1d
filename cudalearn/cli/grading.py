"""What `cudalearn grade` shows in the terminal."""

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from cudalearn.grading import batch, feedback
from cudalearn.grading.marks import added
from cudalearn.pictures.units import counted


def _summarise(run: batch.Batch, *, strict: bool) -> None:
    for submission in run.submissions:
        name, sheet = submission.name, run.sheets[submission.name]
        print(f"{feedback.one_line(name)}: {sheet.total(run.points)} of {added(run.points)}")
        lines = feedback.problems(sheet) if strict else list(sheet.notes)
        if len(submission.paths) > 1:
            lines.append(
                f"These files are one student's, from Canvas: {', '.join(submission.paths)}"
            )
        if name in run.replaced:
            lines.append(
                f"Its earlier marks differ, and are in {run.store.folder_of(name)}/earlier."
            )
        for line in lines:
            print(f"  {feedback.one_line(line)}")
    if run.reused:
        print(f"Kept from an earlier run with this seed: {len(run.reused)} of {len(run.sheets)}.")
    if run.old_table:
        print(f"The table as it was before is in {run.old_table}.")
    print(f"Marks are in {run.csv}, and feedback is in {run.store.folder / 'students'}.")


def run(request: batch.Request, *, strict: bool) -> int:
    with batch.begun(request) as begun:
        count = len(begun.submissions)
        if begun.store.folder != request.outer_folder:
            print(f"{request.outer_folder} holds another assignment, so this goes beside it.")
        print(
            f"Grading {counted(count, 'submission')} on "
            f"{counted(len(begun.points), 'exercise')}. To repeat: --seed {begun.seed}",
            flush=True,
        )
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        try:
            with Progress(*columns, console=Console(stderr=True)) as bar:
                task = bar.add_task("Grading", total=count)
                begun.run(lambda: bar.advance(task))
        except KeyboardInterrupt:
            print(f"Interrupted with {len(begun.sheets)} of {count} kept. Run it again to go on.")
            return 130
    _summarise(begun, strict=strict)
    return int(strict and not all(all(sheet.solved.values()) for sheet in begun.sheets.values()))
