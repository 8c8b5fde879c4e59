"""Getting each server's program."""

import shutil
from collections.abc import Callable
from pathlib import Path

from bench.common.build import (
    BUILD,
    OUTPUT,
    BenchmarkError,
    UnavailableError,
    build_target,
    find_tool,
    run_tool,
)
from bench.common.console import progress


def build_levee() -> Path:
    build_target("levee_program")
    return BUILD / "levee"


def install_from_conda_forge(package: str, major_version: int) -> Path:
    prefix = OUTPUT / f"{package}-{major_version}"
    program = prefix / "bin" / package
    if not program.exists():
        channel = ("--override-channels", "--channel", "conda-forge")
        wanted = f"{package}={major_version}"
        try:
            run_tool(find_tool("micromamba"), "create", "--yes", "-p", prefix, *channel, wanted)
        except BenchmarkError as error:
            progress(str(error))
            raise UnavailableError(f"micromamba could not install {wanted}") from error
    return program


def install_redis() -> Path:
    try:
        return install_from_conda_forge("redis-server", 8)
    except UnavailableError as reason:
        system_redis = shutil.which("redis-server")
        if system_redis is None:
            raise
        progress(f"using the system's redis-server: {reason}")
        return Path(system_redis)


INSTALLERS: dict[str, Callable[[], Path]] = {
    "levee": build_levee,
    "redis": install_redis,
    "valkey": lambda: install_from_conda_forge("valkey-server", 9),
}
