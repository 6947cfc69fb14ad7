"""A Markdown table, printed a row at a time."""

import os
import platform


def machine() -> None:
    cores = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{cores}, Python {platform.python_version()}\n")


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
