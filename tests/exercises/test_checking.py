"""What a learner sees from `check` and `hint`, and the progress file."""

import json
import subprocess
import sys

import numpy as np
import pytest

from cudalearn import check, cuda, explain, hint, limits, progress
from cudalearn.exercises import Budget, catalogue, progress_file
from tests.sim import kernel_of

SOLUTION = catalogue.find("add_ten").solution[-1]
FORMAT_1 = '{"version": 1, "solved": {"last_first": "2026-12-25T10:00:00+00:00", "retired": "x"}}'


@pytest.fixture(autouse=True)
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDALEARN_PROGRESS", str(tmp_path / "progress.json"))
    return tmp_path / "progress.json"


def test_a_failure_shows_the_smallest_input_and_where(path):
    verdict = check("add_ten", kernel_of("if t < out.size and i == t: out[t] = a[t] + 10"))
    assert verdict.message.startswith(
        "With 8 elements, launched as [2, 4]:\nout[4] is never written"
    )
    assert "4 elements right, 0 wrong, 4 never written" in verdict._repr_html_()
    assert not path.exists()


def test_a_fault_on_a_larger_input_comes_before_a_wrong_value():
    assert check("add_ten", kernel_of("out[i] = a[i]")).failure.kind == "out-of-bounds"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (kernel_of("if i < a.size: out[i] = math.nan"), "is nan"),
        (kernel_of("while i < 99: i -= 1"), "loop"),
        (kernel_of("pass", "a"), "must take (a, out)"),
        (lambda a, out: None, "@cuda.jit"),
        (None, "must be a kernel"),
    ],
)
def test_odd_answers(answer, words):
    verdict = check("add_ten", answer)
    assert not verdict and words in verdict.message


def test_an_exception_in_a_host_function_is_shown_with_its_line():
    def round_trip(a, b):
        return cuda.to_device(a) * np.asarray(b).missing

    assert "AttributeError" in (message := check("round_trip", round_trip).message)
    assert "return cuda.to_device(a)" in message


def test_what_a_kernel_prints_is_shown_with_the_inputs_of_the_failing_case():
    verdict = check("add_ten", kernel_of("print('<b>', i)\nif i == t < a.size: out[t] = a[t] + 10"))
    first = np.array2string(verdict.case.arguments["a"], precision=4).strip("[ ").split()[0]
    assert verdict.case.label == "8 elements"
    assert first in verdict.message.partition("The inputs were:")[2]
    assert verdict.message.endswith("It printed:\n" + "\n".join(f"  <b> {i}" for i in range(8)))
    assert "&lt;b&gt; 7" in verdict._repr_html_()


@pytest.mark.parametrize("body", ["pass", "out[i + 99] = 0", "if i < a.size: out[i] = a[i] + 10"])
def test_prints_are_shown_whatever_the_verdict(body):
    assert "  here 3" in repr(check("add_ten", kernel_of(f"print('here', i)\n{body}")))


def test_a_host_functions_prints_are_in_order_and_bounded(capsys):
    kernel = kernel_of("print('device')")

    def round_trip(a, b):
        print("before", "x" * 10**6)
        kernel[1, 1](a, b)
        for k in range(1000):
            print("after", k)

    lines = check("round_trip", round_trip).printed.splitlines()
    assert (len(lines[0]), lines[1:3]) == (203, ["device", "after 0"])
    assert lines[39:] == ["after 37", "... and 962 more lines"]
    assert capsys.readouterr().out == ""


def test_explain_shows_what_a_kernel_prints():
    report = explain(kernel_of("print('thread', i)"))[2, 64](np.zeros(1), np.zeros(1))
    for text in (repr(report), report._repr_html_()):
        assert "thread 39" in text and "... and 88 more lines" in text


@pytest.mark.parametrize(
    ("budget", "sentences"),
    [
        (Budget("barriers", 0, len, ""), "It must have no barriers. It has 2.5."),
        (Budget("bytes", 4096, len, ""), "It must have at most 4,096 bytes. It has 2.5."),
        (Budget("loads", 3, len, "", True), "It must have at least 3 loads. It has 2.5."),
    ],
)
def test_a_budget_speaks_in_sentences(budget, sentences):
    assert sentences in budget.complaint(2.5, None, None)


def test_check_leaves_the_limits_alone():
    seen = []

    def round_trip(a, b):
        seen.append(limits.loop_steps)

    check("round_trip", round_trip)
    assert seen == [limits.loop_steps]


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'add_ten'"):
        check("add_tne", SOLUTION)


def test_hints_come_one_at_a_time():
    assert "Hint 2" not in repr(hint("saxpy", 1))
    assert "Hint 2 of 2" in (last := repr(hint("saxpy"))) and 'solution("saxpy")' in last
    assert repr(hint("saxpy")) == last


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_opens_whole(path, encoding):
    path.write_text(FORMAT_1, encoding=encoding)
    assert check("add_ten", SOLUTION)
    assert json.loads(FORMAT_1)["solved"].items() < json.loads(path.read_text())["solved"].items()
    assert "Chapter 0: 2 of 2" in repr(progress()) and "Next: run_totals" in repr(progress())


@pytest.mark.parametrize(
    "damage", ["", '{"version": 1, "solv', "[]", '{"version": 1, "solved": 3}']
)
def test_a_damaged_file_is_set_aside(path, capsys, damage):
    for number in (1, 2):
        path.write_text(damage)
        assert check("add_ten", SOLUTION)
        assert path.with_name(f"progress.json.damaged-{number}").read_text() == damage
    assert "damaged" in capsys.readouterr().err
    assert progress_file.solved(path) == {"add_ten"}


def test_a_newer_format_is_left_alone(path, capsys):
    path.write_text('{"version": 2}')
    assert check("add_ten", SOLUTION)
    assert path.read_text() == '{"version": 2}' and "newer" in capsys.readouterr().err


def test_a_place_that_cannot_be_written_does_not_stop_the_check(path, monkeypatch, capsys):
    path.write_text("")
    monkeypatch.setenv("CUDALEARN_PROGRESS", str(path / "below a file.json"))
    assert check("add_ten", SOLUTION)
    assert "progress was not saved" in capsys.readouterr().err


def test_two_notebooks_lose_nothing(path):
    code = (
        "from cudalearn.exercises.progress_file import record\nprint(flush=True)\ninput()\nfor k "
        "in range(60): record(f'{}{{k}}')"
    )
    writers = [
        subprocess.Popen([sys.executable, "-c", code.format(name)], stdin=-1, stdout=-1)
        for name in "ab"
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate()
    assert len(progress_file.solved(path)) == 120
