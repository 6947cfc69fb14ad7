/** Finding a server that the user has installed. */

import { existsSync } from "node:fs";
import { version } from "../../package.json";
import { log, reason } from "../log";
import { serverPath } from "../settings";
import { onPath, probe } from "./programs";

/** A wrong setting is an error, where a wrong program on the PATH is only passed over. */
export async function locateServer(): Promise<string | undefined> {
  const configured = serverPath();
  if (configured !== undefined) {
    const fault = await faultOf(configured);
    if (fault) throw new Error(`Correct or clear the setting interlock.serverPath: ${fault}`);
    return configured;
  }
  for (const program of onPath("interlock")) {
    const fault = await faultOf(program);
    if (!fault) return program;
    log.warn(`Passed over: ${fault}`);
  }
  return undefined;
}

/** Why the program cannot be our server, if it cannot. */
export async function faultOf(program: string): Promise<string | undefined> {
  if (!existsSync(program)) return `${program} does not exist.`;
  try {
    const found = /^interlock (\d\S*)$/m.exec(await probe(program, ["--version"]))?.[1];
    if (found === undefined) return `${program} is not Interlock.`;
    if (found.localeCompare(version, "en", { numeric: true }) < 0) {
      return `${program} is version ${found}, and the extension needs ${version} or later.`;
    }
    return undefined;
  } catch (error) {
    return `${program} does not run: ${reason(error)}`;
  }
}
