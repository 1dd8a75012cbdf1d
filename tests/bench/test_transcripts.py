import sys
from dataclasses import replace

import pytest

from cudalearn import backend, transcript
from cudalearn.bench import transcripts
from cudalearn.bench.demonstration import printed_by, python_calling


@pytest.mark.parametrize("name", transcripts.all_demonstrations())
def test_record_was_made_by_the_present_code(name):
    demonstration = transcripts.find(name)
    record = transcripts.shipped(demonstration)
    assert record.code == transcripts.code_of(demonstration), "run tools/record_transcripts.py"
    assert record.lines


def test_a_gpu_without_the_needed_program_shows_the_record_and_says_why(monkeypatch):
    needy = replace(transcripts.find("nested_hello"), missing=lambda: "nvcc")
    monkeypatch.setattr(transcripts, "find", lambda _: needy)
    monkeypatch.setattr(backend, "name", lambda: "gpu")
    assert repr(transcript("nested_hello")).startswith("A record, since there is no nvcc here")


def test_unknown_transcript_lists_the_known_ones():
    with pytest.raises(ValueError, match="nested_hello"):
        transcript("hello")


def test_arguments_reach_the_other_process_as_they_are():
    assert printed_by(python_calling(print, "it's; 1", 2)) == ["it's; 1 2"]


def test_an_unexpected_status_is_an_error_with_the_output():
    command = [sys.executable, "-c", "print('before'); raise SystemExit(3)"]
    assert printed_by(command, expected_status=3) == ["before"]
    with pytest.raises(backend.BackendError, match="status 3:\nbefore"):
        printed_by(command)
