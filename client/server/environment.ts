/** The private Python environment that holds the wheel which the extension carries. */

import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { log, reason } from "../log";
import { faultOf } from "./locate";
import { executable, run } from "./programs";
import { findPython } from "./python";

/**
 * Names the finished environment. Each install gets a fresh folder and writes this last, so one that
 * is cut short, or made by two windows at once, never leaves half a server in use.
 */
interface Receipt {
  version: 1;
  folder: string;
  wheelDigest: string;
}

const RECEIPT = "server.json";

export class PrivateEnvironment {
  constructor(
    private readonly storage: string,
    private readonly wheelFolder: string,
  ) {}

  async wasInstalled(): Promise<boolean> {
    return (await this.receipt()) !== undefined;
  }

  /** The installed server, if it came from the wheel that we carry now and still runs. */
  async server(): Promise<string | undefined> {
    const receipt = await this.receipt();
    if (receipt?.wheelDigest !== (await digest(await this.wheel()))) return undefined;
    const program = script(join(this.storage, receipt.folder), "interlock");
    const fault = await faultOf(program);
    if (fault) log.warn(fault);
    return fault ? undefined : program;
  }

  async install(report: (stage: string) => void, signal: AbortSignal): Promise<string> {
    report("looking for Python");
    const python = await findPython();
    const wheel = await this.wheel();
    await mkdir(this.storage, { recursive: true });
    const folder = await mkdtemp(join(this.storage, "server-"));
    try {
      report("making an environment");
      await run(python, ["-I", "-m", "venv", folder], signal);
      report("downloading its packages");
      log.info(
        await run(script(folder, "python"), ["-I", "-m", "pip", "install", "--no-input", wheel], signal),
      );
      const fault = await faultOf(script(folder, "interlock"));
      if (fault) throw new Error(fault);

      const anotherWindows = await this.server();
      if (anotherWindows) {
        await discard(folder);
        return anotherWindows;
      }
      await this.adopt(folder, await digest(wheel));
      return script(folder, "interlock");
    } catch (error) {
      await discard(folder);
      throw error;
    }
  }

  private async adopt(folder: string, wheelDigest: string): Promise<void> {
    const previous = await this.receipt();
    const receipt: Receipt = { version: 1, folder: basename(folder), wheelDigest };
    await writeFile(join(folder, RECEIPT), JSON.stringify(receipt));
    await rename(join(folder, RECEIPT), join(this.storage, RECEIPT));
    if (previous) await discard(join(this.storage, previous.folder));
  }

  private async receipt(): Promise<Receipt | undefined> {
    try {
      const receipt: Receipt = JSON.parse(await readFile(join(this.storage, RECEIPT), "utf8"));
      return receipt.version === 1 && /^server-\w+$/.test(receipt.folder) ? receipt : undefined;
    } catch {
      return undefined;
    }
  }

  private async wheel(): Promise<string> {
    const name = (await readdir(this.wheelFolder)).find((file) => file.endsWith(".whl"));
    if (!name) throw new Error("This build of the extension carries no server. Build it with `make vsix`.");
    return join(this.wheelFolder, name);
  }
}

function script(environment: string, name: string): string {
  return executable(join(environment, process.platform === "win32" ? "Scripts" : "bin"), name);
}

async function digest(file: string): Promise<string> {
  return createHash("sha256")
    .update(await readFile(file))
    .digest("hex");
}

async function discard(folder: string): Promise<void> {
  // Windows will not delete a server that another window still runs.
  await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch((error) => log.warn(reason(error)));
}
