"""The terminal adapter. `app.py` lists the commands."""

import atexit
import gc
import sys

from interlock.cli.status import ExitStatus


def main() -> None:
    # Imports make many objects and little garbage.
    # Collecting less often, and not at exit, speeds up every run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        # Imported here so that Ctrl-C during start-up is clean too.
        from interlock.cli.app import create_app
        from interlock.cli.console.output import choose_encoding

        choose_encoding()
        create_app(sys.argv[1:])(prog_name="interlock")
    except KeyboardInterrupt:
        sys.exit(ExitStatus.INTERRUPTED)
    except Exception as error:
        from interlock.report import describe_failure

        # Python's own status would be 1, which here means that the protocol is at fault.
        print(f"interlock: internal error: {describe_failure(error)}", file=sys.stderr)
        sys.exit(ExitStatus.INVALID)
