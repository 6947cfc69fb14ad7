/** Finds or installs code-server and Chromium, once before all tests. */

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

const CODE_SERVER_VERSION = "4.114.0";
const CACHE = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");

export const CODE_SERVER_PREFIX =
  process.env.CODE_SERVER_PREFIX || join(CACHE, "interlock-tests", `code-server-${CODE_SERVER_VERSION}`);
export const CODE_SERVER_ENTRY = join(CODE_SERVER_PREFIX, "share/code-server/out/node/entry.js");

export function chromium(): string | undefined {
  return which("chromium") ?? which("chromium-browser") ?? which("google-chrome");
}

export default function provision(): void {
  if (!existsSync(CODE_SERVER_ENTRY)) installCodeServer();
  if (!chromium()) installChromium();
}

function installCodeServer(): void {
  if (process.env.CODE_SERVER_PREFIX) {
    throw new Error(`CODE_SERVER_PREFIX must be a conda prefix with code-server: no ${CODE_SERVER_ENTRY}.`);
  }
  if (!which("micromamba")) {
    throw new Error(
      "The editor tests need code-server. Install micromamba, which will fetch it, " +
        "or set CODE_SERVER_PREFIX to a conda prefix that holds it.",
    );
  }
  const spec = `code-server=${CODE_SERVER_VERSION}`;
  run("micromamba", "create", "--yes", "--quiet", "-p", CODE_SERVER_PREFIX, "-c", "conda-forge", spec);
}

function installChromium(): void {
  if (process.getuid?.() !== 0 || !which("apt-get")) {
    throw new Error("The editor tests need chromium or google-chrome on the PATH. Install one of them.");
  }
  run("apt-get", "update", "-qq");
  run("apt-get", "install", "-qq", "--yes", "--no-install-recommends", "chromium", "fonts-dejavu-core");
}

function which(name: string): string | undefined {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

function run(program: string, ...args: string[]): void {
  execFileSync(program, args, {
    stdio: "inherit",
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
  });
}
