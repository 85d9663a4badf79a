"""The tally decides whether a run passed, so it is tried on real reports of planted failures."""

import subprocess
import sys
from pathlib import Path

import pytest

TALLY = Path(__file__).parents[2] / "tools/tally.py"


def tally(report, **environment):
    done = subprocess.run(
        [sys.executable, TALLY, report], env=environment, capture_output=True, text=True
    )
    return done.returncode, done.stdout.splitlines()


def pytest_report(directory, body):
    (directory / "test_planted.py").write_text(f"import pytest\ndef test_planted(): {body}\n")
    command = [sys.executable, "-m", "pytest", "--junitxml=report.xml", "test_planted.py"]
    subprocess.run(command, cwd=directory, capture_output=True)
    return directory / "report.xml"


def test_a_failed_program_is_shown_with_the_end_of_its_output(tmp_path):
    script = "seq 1000 >&2; echo the case that failed; exit 1"
    (tmp_path / "meson.build").write_text(
        f"project('planted')\ntest('bad', find_program('sh'), args: ['-c', '{script}'])\n"
    )
    subprocess.run(["meson", "setup", "build"], cwd=tmp_path, check=True)
    subprocess.run(["meson", "test", "-C", "build"], cwd=tmp_path)
    status, lines = tally(tmp_path / "build/meson-logs/testlog.junit.xml")
    assert status == 1
    assert lines[-3:] == ["    1000", "    the case that failed", "0 passed, 1 failed"]
    assert len(lines) < 20


def test_a_failed_python_test_is_shown_with_its_assertion(tmp_path):
    status, lines = tally(pytest_report(tmp_path, "assert 6 * 7 == 41"))
    assert status == 1
    assert lines[0].startswith("FAILED: test_planted")
    assert "    E   assert (6 * 7) == 41" in lines


@pytest.mark.parametrize(
    ("environment", "status", "last"),
    [({}, 0, "0 passed, 0 failed, 1 skipped"), ({"CI": "true"}, 1, "0 passed, 1 failed")],
)
def test_a_skip_is_loud_and_fails_in_ci(tmp_path, environment, status, last):
    got, lines = tally(pytest_report(tmp_path, "pytest.skip()"), **environment)
    assert (got, lines[-1]) == (status, last)
    assert "test_planted" in lines[0]


def test_a_missing_report_is_a_failure(tmp_path):
    status, lines = tally(tmp_path / "none.xml")
    assert (status, lines[-1]) == (1, "0 passed, 1 failed")
