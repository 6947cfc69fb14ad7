import { reason } from "../log";
import { onPath, probe } from "./programs";

/** `py` is the launcher on Windows. */
const NAMES = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];

/** Debian ships ensurepip apart from Python, and no environment can be made without it. */
const SUITABILITY_TEST = `
import sys
if sys.version_info < (3, 11):
    sys.exit("this is Python %d.%d" % sys.version_info[:2])
import ensurepip, venv
`;

export async function findPython(): Promise<string> {
  const refusals = [];
  for (const python of NAMES.flatMap(onPath)) {
    try {
      await probe(python, ["-I", "-c", SUITABILITY_TEST]);
      return python;
    } catch (error) {
      refusals.push(`${python}: ${reason(error)}`);
    }
  }
  const advice =
    "no Python 3.11 or later with the venv module is on the PATH. Install one, then restart VS Code.";
  throw new Error([advice, ...refusals].join("\n"));
}
