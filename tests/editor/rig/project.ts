import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(__dirname, "../../..");
export const VSIX = join(ROOT, "dist", "interlock.vsix");
export const VENV_BIN = join(ROOT, ".venv", "bin");
export const SERVER = join(VENV_BIN, "interlock");

/** Text by relative path. */
export type Files = Record<string, string>;

export function example(name: string) {
  const read = (file: string) => readFileSync(join(ROOT, "examples", name, file), "utf8");
  return {
    "ir.json": read("ir.json"),
    "Protocol.tla": read("Protocol.tla"),
    "Protocol.cfg": read("Protocol.cfg"),
  };
}

export function inFolder(folder: string, files: Files): Files {
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
}
