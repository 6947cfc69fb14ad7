"""How a JVM is started, so that it is quick, repeatable and keeps to the run's folder."""

import os

HEAP_MEGABYTES = 2048

_INHERITED = ("HOME", "JAVA_HOME", "LD_LIBRARY_PATH", "PATH", "SYSTEMDRIVE", "SYSTEMROOT", "WINDIR")


def clean_environment() -> dict[str, str]:
    """Only what Java needs to start. JAVA_TOOL_OPTIONS and its kin could undo any of our flags."""
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | {"LC_ALL": "C.UTF-8"}


def common_flags() -> list[str]:
    """Paths are relative to the run's folder."""
    return [
        "-XX:+IgnoreUnrecognizedVMOptions",  # One list of flags serves Java 8 to 25.
        f"-Xmx{HEAP_MEGABYTES}m",
        "-XX:+ExitOnOutOfMemoryError",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        "-XX:-CreateCoredumpOnCrash",
        "-Djava.io.tmpdir=tmp",
        "-Duser.home=.",
        "-Duser.language=en",
        "-Duser.country=US",
        "-Dfile.encoding=UTF-8",
        "-Dstdout.encoding=UTF-8",
        "-Dstderr.encoding=UTF-8",
    ]
