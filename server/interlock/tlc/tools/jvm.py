"""How a JVM is started, so that it is quick, repeatable and keeps to the run's folder."""

import os

JAR = "tla2tools.jar"
TEMPORARY = "tmp"

_INHERITED = ("HOME", "JAVA_HOME", "LD_LIBRARY_PATH", "PATH", "SYSTEMDRIVE", "SYSTEMROOT", "WINDIR")

# Paths are relative to the run's folder, which is also where a JVM leaves its crash log.
COMMON_FLAGS = (
    "-XX:+IgnoreUnrecognizedVMOptions",  # One list of flags serves every Java from 8 on.
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-CreateCoredumpOnCrash",
    "-XX:-UsePerfData",
    "-XX:+UseSerialGC",
    "-Xss16m",
    f"-Djava.io.tmpdir={TEMPORARY}",
    "-Duser.home=.",
    "-Duser.language=en",
    "-Duser.country=US",
    "-Dfile.encoding=UTF-8",
    "-Dstdout.encoding=UTF-8",
    "-Dstderr.encoding=UTF-8",
    "-cp",
    JAR,
)

TRANSLATOR_FLAGS = ("-XX:TieredStopAtLevel=1",)

TLC_FLAGS = (
    # TLC's fingerprint set is an RMI object even in a local run. That costs a look-up of the
    # host's name at the start, and at the end a wait of 0.3 s for the thread that listens.
    "-Djava.rmi.server.hostname=localhost",
    "-XX:UserThreadWaitAttemptsAtExit=0",
    # Later than by default, so that the compilers work on a long search and not on start-up code.
    "-XX:Tier3InvocationThreshold=1000",
    "-XX:Tier3MinInvocationThreshold=500",
    "-XX:Tier3CompileThreshold=6000",
    "-XX:Tier4InvocationThreshold=50000",
    "-XX:Tier4MinInvocationThreshold=6000",
    "-XX:Tier4CompileThreshold=150000",
    "-XX:Tier4BackEdgeThreshold=400000",
)

# Without the flight recorder's modules, TLC skips setting it up. This is for the bundled pair alone:
# Java 8 rejects the flag, a full JDK loses its shared class archive, and another jar may need more.
BUNDLED_TLC_FLAGS = (
    "--limit-modules=java.logging,java.naming,java.rmi,java.xml,jdk.management,jdk.unsupported",
)


def clean_environment() -> dict[str, str]:
    """Only what Java needs to start. JAVA_TOOL_OPTIONS and its kin could undo any of our flags."""
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | {"LC_ALL": "C.UTF-8"}
