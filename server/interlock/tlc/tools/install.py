"""Fetches the official release of TLC."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from interlock.system.replacing import replace_file
from interlock.tlc.tools.errors import ToolchainError
from interlock.tlc.tools.toolchain import PINNED_VERSION, installed_jar

# Not 1.8.0: its jar is replaced in place, so no hash of it stays true.
URL = f"https://github.com/tlaplus/tlaplus/releases/download/v{PINNED_VERSION}/tla2tools.jar"
SHA256 = "936a262061c914694dfd669a543be24573c45d5aa0ff20a8b96b23d01e050e88"

_MAX_BYTES = 32 * 2**20


def install_release() -> Path:
    """Afterwards the jar is either whole and checked, or as it was before."""
    content = _download()
    if (digest := hashlib.sha256(content).hexdigest()) != SHA256:
        raise ToolchainError(
            f"The download from {URL} has SHA-256 {digest}, not {SHA256}. Nothing was installed. "
            "It may have been cut short or changed by a proxy; try again."
        )
    jar = installed_jar()
    try:
        jar.parent.mkdir(parents=True, exist_ok=True)
        replace_file(jar, content)
    except OSError as error:
        raise ToolchainError(f"Could not write {jar}: {error.strerror}.") from error
    return jar


def _download() -> bytes:
    try:
        with urlopen(URL, timeout=30) as response:
            return bytes(response.read(_MAX_BYTES))
    except (OSError, HTTPException) as error:
        raise ToolchainError(
            f"Could not download {URL}: {error}. Fetch it another way and set INTERLOCK_JAR to the file."
        ) from error
