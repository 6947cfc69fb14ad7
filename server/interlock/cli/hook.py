"""The pre-commit hook: `interlock check` on the workspaces of the files that a commit changes.

pre-commit picks files by name, and gives them after the user's flags. Unlike a file that the user
names, one that belongs to some other tool is no mistake.
"""

import sys
from pathlib import Path

from interlock.cli import main
from interlock.protocol import WORKSPACE_FILES, find_workspaces

if __name__ == "__main__":
    files = [word for word in sys.argv[1:] if Path(word).name in WORKSPACE_FILES]
    flags = [word for word in sys.argv[1:] if word not in files]
    if ours := [file for file in files if find_workspaces(Path(file))]:
        sys.argv[1:] = ["check", *flags, "--", *ours]
        main()
