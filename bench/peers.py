"""Builds the peers that come from other languages' registries."""

import os
import re
from pathlib import Path

from processes import output_of

SPRING = Path(__file__).with_name("spring")
FRANZ = Path(__file__).with_name("franz")


def spring_command(build: Path) -> list[str]:
    classes = build / "bench/spring"
    listing = classes / "classpath"
    sources = sorted(SPRING.glob("*.java"))
    built = classes / "SpringPeer.class"
    changed = max(path.stat().st_mtime for path in [SPRING / "pom.xml", *sources])
    if not built.exists() or built.stat().st_mtime < changed:
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={listing}"]
        output_of(["mvn", "-q", "-B", "-f", SPRING / "pom.xml", *goal])
        output_of(["javac", "-proc:none", "-cp", listing.read_text(), "-d", classes, *sources])
    path = f"{classes}{os.pathsep}{listing.read_text()}"
    return ["java", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", path, "SpringPeer"]


def franz_program(build: Path) -> Path:
    program = build / "bench/bench-franz"
    output_of(["go", "build", "-buildvcs=false", "-o", program, "."], cwd=FRANZ)
    return program


def versions() -> dict[str, str]:
    def find(pattern: str, path: Path) -> str:
        return str(re.findall(pattern, path.read_text())[0])

    return {
        "Spring Kafka": find(r"<spring-kafka.version>(.*?)<", SPRING / "pom.xml"),
        "franz-go": find(r"franz-go v(\S+)", FRANZ / "go.mod"),
    }
