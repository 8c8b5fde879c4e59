"""Finding tools and building programs. Every output goes under build/."""

import shutil
import subprocess
from collections.abc import Mapping
from os import environ
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
OUTPUT = BUILD / "bench"


class BenchmarkError(Exception):
    """The run cannot give a figure that deserves trust."""


class UnavailableError(Exception):
    """A peer cannot run on this machine, so the run goes on without it."""


def find_tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise UnavailableError(f"{name} is not installed")
    return path


def run_tool(*command: str | Path, env: Mapping[str, str] | None = None) -> str:
    """Returns what the command printed, or raises with all of its output."""
    words = [str(word) for word in command]
    try:
        result = subprocess.run(
            words, env={**environ, **(env or {})}, capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise BenchmarkError(f"cannot run {words[0]}: {error.strerror}") from error
    if result.returncode != 0:
        raise BenchmarkError(f"{' '.join(words)} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def build_target(target: str) -> None:
    cache = BUILD / "CMakeCache.txt"
    if not cache.exists() or "LEVEE_BUILD_BENCHMARKS:BOOL=ON" not in cache.read_text():
        run_tool("cmake", "-S", ROOT, "-B", BUILD, "-DLEVEE_BUILD_BENCHMARKS=ON")
    run_tool("cmake", "--build", BUILD, "--target", target)


def build_benchmark(target: str) -> Path:
    build_target(target)
    return OUTPUT / target
