"""The README's service is the example that the other tests run."""

from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_readme_shows_the_minimal_service_whole_in_twenty_lines():
    source = (ROOT / "docs/examples/minimal.c").read_text()
    assert f"```c\n{source}```" in (ROOT / "README.md").read_text()
    assert len([line for line in source.splitlines() if line]) <= 20
