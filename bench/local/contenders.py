"""How each contender is built and started. Its cache settings are in its own source."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from bench.common.build import OUTPUT, UnavailableError, build_benchmark, find_tool, run_tool

Command = list[str]

SOURCES = Path(__file__).resolve().parent
OLDEST_JAVA = 17
JVM_FLAGS = (
    "-XX:+UseParallelGC",
    "-Xms3g",
    "-Xmx3g",
    "-XX:+AlwaysPreTouch",
    "-XX:+UseTransparentHugePages",
    "-XX:+IgnoreUnrecognizedVMOptions",  # The next flag needs Java 25.
    "-XX:+UseCompactObjectHeaders",
)


def java_version(home: Path) -> int:
    release = home / "release"
    if not release.exists() or not (home / "bin/javac").exists():
        return 0
    match = re.search(r'JAVA_VERSION="(\d+)', release.read_text())
    return int(match[1]) if match else 0


def find_jdk() -> Path:
    """JAVA_HOME if it is set, or else the newest JDK installed."""
    if "JAVA_HOME" in os.environ:
        homes = [Path(os.environ["JAVA_HOME"])]
    else:
        homes = [Path(find_tool("javac")).resolve().parents[1], *Path("/usr/lib/jvm").glob("*")]
    newest = max(homes, key=java_version)
    if java_version(newest) < OLDEST_JAVA:
        raise UnavailableError(f"no JDK {OLDEST_JAVA} or later was found")
    return newest


def build_levee() -> Command:
    return [str(build_benchmark("levee_bench_local"))]


def build_caffeine() -> Command:
    jdk, source, output = find_jdk(), SOURCES / "caffeine", OUTPUT / "caffeine"
    libraries = output / "classpath"
    resolve = ("dependency:build-classpath", f"-Dmdep.outputFile={libraries}")
    run_tool(find_tool("mvn"), "--batch-mode", "--file", source, *resolve)
    classpath = f"{output}:{libraries.read_text()}"
    run_tool(jdk / "bin/javac", "-cp", classpath, "-d", output, *source.glob("*.java"))
    return [str(jdk / "bin/java"), *JVM_FLAGS, "-cp", classpath, "CaffeineContender"]


def build_otter() -> Command:
    program = OUTPUT / "otter"
    run_tool(find_tool("go"), "build", "-C", SOURCES / "otter", "-o", program)
    return [str(program)]


def build_rust(cache: str) -> Command:
    output = OUTPUT / "rust"
    paths = ("--manifest-path", SOURCES / "rust/Cargo.toml", "--target-dir", output)
    native = {"RUSTFLAGS": "-C target-cpu=native"}
    run_tool(find_tool("cargo"), "build", "--release", "--locked", *paths, env=native)
    return [str(output / "release/contender"), cache]


BUILDERS: dict[str, Callable[[], Command]] = {
    "levee": build_levee,
    "caffeine": build_caffeine,
    "otter": build_otter,
    "quick_cache": lambda: build_rust("quick_cache"),
    "moka": lambda: build_rust("moka"),
}
