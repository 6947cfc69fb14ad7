/** Finding and running other programs, never through a shell. */

import { execFile } from "node:child_process";
import { lstatSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { log } from "../log";

/** Programs start outside the workspace, so that nothing in it is loaded by accident. */
export const NEUTRAL_FOLDER = homedir();

/** For a program that only has to say what it is. */
const PROBE_MILLISECONDS = 60_000;

export function executable(folder: string, name: string): string {
  return join(folder, process.platform === "win32" ? `${name}.exe` : name);
}

export function onPath(name: string): string[] {
  const folders = new Set(process.env.PATH?.split(delimiter).filter(isAbsolute));
  return [...folders].map((folder) => executable(folder, name)).filter(isThere);
}

/** Windows installs Python as an "app execution alias", a link that runs but that Node cannot follow. */
function isThere(program: string): boolean {
  try {
    return !lstatSync(program).isDirectory();
  } catch {
    return false;
  }
}

export function probe(program: string, args: string[]): Promise<string> {
  return run(program, args, AbortSignal.timeout(PROBE_MILLISECONDS));
}

/** Returns the program's output. A failure's message is its main complaint, then all that it wrote. */
export function run(program: string, args: string[], signal: AbortSignal): Promise<string> {
  log.info(`Running ${JSON.stringify([program, ...args])}`);
  return new Promise((resolve, reject) => {
    const options = { cwd: NEUTRAL_FOLDER, signal, windowsHide: true };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout.trim());
      const finding = /^error\[.*?\]: (.*)/m.exec(stderr)?.[1];
      const complaint = finding || stderr.trim().split(/\r?\n/).at(-1) || error.message;
      reject(new Error(`${complaint}\n${stdout}${stderr}`.trim()));
    });
    child.stdin?.end();
  });
}
