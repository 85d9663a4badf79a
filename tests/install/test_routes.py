"""The other ways to get ackline. Each builds it afresh, so none optimizes."""

import re
import shutil

import pytest

from commands import EXAMPLES, Installed, needed, sh
from pages import snippet

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

COMPILE = f"cc -o service '{EXAMPLES}/service.c' $(pkg-config --cflags --libs ackline)"


def test_a_dist_tarball_builds_with_clang_and_installs(repository, version, tmp_path, consumes):
    sh(
        f"""meson setup -Dtests=disabled ackline/build ackline
            meson dist -C ackline/build --no-tests --formats gztar
            tar -xf ackline/build/meson-dist/ackline-{version}.tar.gz
            rm -rf ackline
            CC=clang meson setup -Dtests=disabled -Dbuildtype=plain -Dwerror=true \
                --prefix "$PWD/prefix" build ackline-{version}
            meson install -C build
            rm -r build ackline-{version}""",
        tmp_path,
    )
    installed = Installed(tmp_path / "prefix")
    sh(COMPILE, tmp_path, installed.env)
    consumes([tmp_path / "service"], installed.env)
    consumes(["ackline", "consume", "--config", "service.conf"], installed.env)


def test_a_wrap_builds_the_library_alone(repository, tmp_path, consumes):
    project = tmp_path / "project"
    (project / "subprojects").mkdir(parents=True)
    wrap = re.sub(r"(?m)^url = .*", f"url = {repository.as_uri()}", snippet("api.md", "[wrap-git]"))
    (project / "subprojects/ackline.wrap").write_text(wrap)
    (project / "meson.build").write_text(snippet("api.md", "dependency('ackline'"))
    shutil.copy(EXAMPLES / "service.c", project)

    sh("meson setup -Dbuildtype=plain --force-fallback-for=ackline build; ninja -C build", project)
    assert [path.name for path in (project / "build/subprojects/ackline").iterdir()] == ["lib"]
    assert sh("meson introspect --tests build", project).strip() == "[]"
    assert "libackline.so.0" in needed(project / "build/service")
    consumes([project / "build/service"])

    sh("meson configure -Dackline:default_library=static build; ninja -C build", project)
    assert "libackline" not in needed(project / "build/service")
    consumes([project / "build/service"])


def test_debian_packages_give_a_library_headers_and_a_tool(repository, version, tmp_path, consumes):
    sh(
        "dpkg-buildpackage --build=binary --no-sign",
        repository,
        {"DEB_BUILD_OPTIONS": "noopt nostrip"},
    )
    shutil.rmtree(repository)
    root = tmp_path / "root"
    for package in ("ackline", "libackline-dev"):
        assert "libackline0 (" in sh(
            f"dpkg-deb --field {package}_{version}_*.deb Depends", tmp_path
        )

    def unpack(package):
        sh(
            f"rm -rf root; for deb in {{libackline0,{package}}}_*.deb; do dpkg -x $deb root; done",
            tmp_path,
        )

    unpack("libackline-dev")
    installed = Installed.staged(root, "/usr")
    source = "root/usr/share/doc/libackline-dev/examples/service.c"
    sh(f"cc -o service {source} $(pkg-config --cflags --libs ackline)", tmp_path, installed.env)

    unpack("ackline")
    consumes([tmp_path / "service"], installed.env)
    consumes(["ackline", "consume", "--config", "service.conf", "--metrics", "0"], installed.env)
