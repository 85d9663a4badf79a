import json

import pytest

from abi import ROOT
from commands import Installed, sh
from harness import produce, wait_until


@pytest.fixture(scope="session")
def version(build):
    return json.loads((build / "meson-info/intro-projectinfo.json").read_text())["version"]


@pytest.fixture(scope="session")
def installed(build, tmp_path_factory):
    """The build under test, after meson install."""
    root = tmp_path_factory.mktemp("installed")
    sh(f"meson install -C '{build}' --no-rebuild --destdir '{root}'", root)
    return Installed.staged(root, "/usr/local")


@pytest.fixture
def repository(tmp_path):
    """A git repository of the checkout as it is now, committed or not."""
    repository = tmp_path / "ackline"
    repository.mkdir()
    files = "git ls-files -z --cached --others --exclude-standard"
    sh(f"{files} | tar --null --ignore-failed-read -cT- | tar -xC '{repository}'", ROOT)
    git = "git -c user.name=test -c user.email=test@ackline.invalid -c commit.gpgsign=false"
    sh(f"git init -q && git add . && {git} commit -qm snapshot", repository)
    return repository


@pytest.fixture
def consumes(brokers, witness, topic, group, serve):
    """consumes(command, env) checks that a program handles a new record, and commits it."""

    def consumes(command, env=None):
        (offset,) = produce(brokers, topic, [b"42"])
        service = serve(command, topic, env=env)
        wait_until(lambda: service.output() or service.process.poll() is not None, "a record")
        assert service.stop() == 0
        assert service.output() == ["42"]
        assert witness.committed(group, topic) == offset + 1

    return consumes
