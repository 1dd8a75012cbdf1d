"""`pytest --cudalearn`: a project's own `numba.cuda` tests run on the simulator."""

import importlib
from collections.abc import Generator
from contextlib import ExitStack
from typing import Any

import pytest

_MARKER = "cudalearn_allows"
# A GPU raises for these too, so a test that catches one means to.
_RAISED_BY_A_GPU = ("compile-error", "launch-config")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--cudalearn",
        action="store_true",
        help="run numba.cuda on cudalearn's simulator, and fail a test that has a finding",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before the project's conftest.py can import the real one."""
    if early_config.known_args_namespace.cudalearn:
        importlib.import_module("cudalearn.backend.substitution").replace_numba_cuda()
        front_door, scope = importlib.import_module("cudalearn.sim.front_door"), ExitStack()
        # One session for the whole run, since a fixture's streams and events outlive a test.
        session = scope.enter_context(front_door.using(front_door.Session(recording=True)))
        early_config.add_cleanup(scope.close)
        early_config.pluginmanager.register(_Judge(session))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{_MARKER}(*kinds): findings that this test expects")


class _Judge:
    def __init__(self, session: Any) -> None:
        self._session = session

    def pytest_report_header(self) -> str:
        return "cudalearn: numba.cuda is simulated"

    def _take_findings(self, item: pytest.Item) -> list[Any]:
        session = self._session
        findings, session.findings = session.findings, []
        session.launches.clear()
        session.timeline.clear()
        allowed = {kind for marker in item.iter_markers(_MARKER) for kind in marker.args}
        return [
            finding
            for finding in findings
            if finding.severity != "advice"
            and finding.kind not in allowed
            and not (finding.severity == "error" and finding.kind in _RAISED_BY_A_GPU)
        ]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        try:
            result = yield
        finally:
            self._session.flush_output()
            findings = self._take_findings(item)
        if findings:
            texts = (f"{f.site.file}:{f.site.line}: {f.severity} [{f.kind}]\n{f}" for f in findings)
            pytest.fail("\n\n".join(texts), pytrace=False)
        return result

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call
