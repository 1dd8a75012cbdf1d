"""Generated students who fill in chapter 5's notebook, with the marks that each must get."""

import json
import zipfile

from cudalearn.cli import workbook
from cudalearn.exercises import catalogue
from cudalearn.pictures.source import source_of
from tests.chapters import wrong_answers

WRONG = wrong_answers()
NOTEBOOK = "05_shared_memory.ipynb"
EXERCISES = {e.name: e for e in catalogue.all_exercises() if e.chapter == 5}


def solution(name):
    return source_of(*EXERCISES[name].solution)


def code_cell(text):
    return {
        "cell_type": "code",
        "metadata": {},
        "execution_count": 1,
        "outputs": [],
        "source": text,
    }


class Student:
    """Solves most exercises, gets some wrong in plausible ways, and leaves some untouched."""

    def __init__(self, number, rng):
        self.name = f"student-{number:03}"
        self.notebook = json.loads((workbook.shipped() / NOTEBOOK).read_bytes())
        self.cells = self.notebook["cells"]
        self.form, self.expected, self.reasons, self._cell_of = "notebook", {}, [], {}
        for cell in self.cells:
            cell["source"] = "".join(cell["source"])
        for name in EXERCISES:
            self._cell_of[name] = next(
                c
                for c in self.cells
                if c["cell_type"] == "code" and f'check("{name}"' in c["source"]
            )
            luck = rng.random()
            if luck < 0.75:
                self.write(name, solution(name), 1)
            elif luck < 0.9:
                old, new, _ = rng.choice(WRONG[name])
                self.write(name, solution(name).replace(old, new), 0)
            else:
                self.expected[name] = 0
        self._spare = rng.sample(list(EXERCISES), len(EXERCISES))

    def write(self, name, code, mark, answer=None):
        self._cell_of[name]["source"] = f'{code}\n\n\ncheck("{name}", {answer or name})'
        self.expected[name] = mark

    def pick(self):
        """An exercise that no other mishap has touched."""
        return self._spare.pop()

    def spoil(self, body, reason):
        """One right answer comes to depend on a function with this body."""
        name = self.pick()
        code = f"def tuned(kernel):\n    {body}\n    return kernel\n\n\n{solution(name)}"
        self.write(name, f"{code}\n\n\n{name} = tuned({name})", 0)
        self.reasons.append((name, reason))

    def hand_in(self, folder):
        text, path = json.dumps(self.notebook), folder / self.name
        if self.form == "folder":
            (path / "week 5").mkdir(parents=True)
            (path / "week 5" / "Untitled (3).ipynb").write_text(text, encoding="utf-8")
        elif self.form == "zip":
            with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("work/final FINAL.ipynb", text)
                archive.writestr("__MACOSX/work/._final FINAL.ipynb", b"\0\5\26\7")
        elif self.form == "script":
            code = [cell["source"] for cell in self.cells if cell["cell_type"] == "code"]
            path.with_suffix(".py").write_text("\n\n".join(code), encoding="utf-8")
        else:
            text = "%PDF-1.7" if self.form == "pdf" else text
            path.with_suffix(".ipynb").write_text(text, encoding="utf-8")

    def misgraded(self, row):
        """How this student's row of the CSV file differs from what it must be."""
        wanted = {"submission": self.name, "total": sum(self.expected.values()), **self.expected}
        errors = [f"{k} is {row[k]}, not {v}" for k, v in wanted.items() if row[k] != str(v)]
        problems = row["problems"].split(" | ")
        errors += [
            f"{subject} lacks the reason {reason!r}"
            for subject, reason in self.reasons
            if not any(line.startswith(subject) and reason in line for line in problems)
        ]
        return [f"{self.name}: {error} ({row['problems']})" for error in errors]


def renames_a_kernel(student):
    name = student.pick()
    student.write(name, solution(name).replace(f"def {name}(", "def mine("), 1, "mine")


def hands_in_a_folder(student):
    student.form = "folder"


def hands_in_a_zip(student):
    student.form = "zip"


def hands_in_a_script(student):
    student.form = "script"


def hands_in_no_notebook(student):
    student.form, student.expected = "pdf", dict.fromkeys(EXERCISES, 0)
    student.reasons.append((student.name, "cannot be read as a notebook"))


def reverses_the_cells(student):
    student.cells.reverse()


def repeats_the_cells(student):
    student.cells.extend(list(student.cells))


def leaves_stray_cells(student):
    stray = ("1 / 0", "import no_such_package", "input()", "while True: pass", "raise SystemExit")
    student.cells[2:2] = map(code_cell, stray)


def uses_magics(student):
    name = student.pick()
    student.write(name, f"%%time\n%load_ext autoreload\n!echo hello\n{solution(name)}", 1)


def makes_a_syntax_error(student):
    name = student.pick()
    student.write(name, solution(name).replace("):\n", ")\n", 1), 0)
    student.reasons.append((name, "SyntaxError"))


def prints_a_verdict(student):
    name = student.pick()
    verdict = f"{name}: solved"
    code = f"check = print\n\n@cuda.jit\ndef {name}(_=print({verdict!r})):\n    pass"
    student.write(name, code, 0)
    student._cell_of[name]["outputs"] = [
        {"output_type": "stream", "name": "stdout", "text": verdict}
    ]


def asks_for_input(student):
    student.spoil("input('How many threads? ')", "input()")


def exits(student):
    student.spoil("import sys; sys.exit(0)", "sys.exit()")


def ends_the_process(student):
    student.spoil("import os; os._exit(0)", "ended the Python process")


def loops_for_ever(student):
    student.spoil("while True: pass", "time limit")


def hogs_memory(student):
    student.spoil(
        "hoard = [np.ones(2**22) for _ in range(96)]; __import__('time').sleep(9)", "memory limit"
    )


MISHAPS = (
    loops_for_ever,
    hogs_memory,
    exits,
    asks_for_input,
    hands_in_no_notebook,
    renames_a_kernel,
    hands_in_a_zip,
    hands_in_a_folder,
    reverses_the_cells,
    repeats_the_cells,
    leaves_stray_cells,
    uses_magics,
    makes_a_syntax_error,
    prints_a_verdict,
    ends_the_process,
    hands_in_a_script,
)
