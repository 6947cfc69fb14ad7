import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { workspace } from "vscode";
import { log } from "./log";
import type { InitializationOptions } from "./messages";

export const SECTION = "interlock";

export function serverPath(): string | undefined {
  return pathSetting("serverPath");
}

export function initializationOptions(): InitializationOptions {
  return {
    java: pathSetting("java"),
    jar: pathSetting("jar"),
    timeout: workspace.getConfiguration(SECTION).get("timeout"),
    lintOnly: !workspace.isTrusted,
  };
}

function pathSetting(name: string): string | undefined {
  const value = workspace.getConfiguration(SECTION).get(name);
  if (typeof value !== "string" || value.trim() === "") return undefined;
  // Windows' "Copy as path" adds quotes.
  const path = value.trim().replace(/^"(.*)"$/, "$1");
  if (/^~[\\/]/.test(path)) return join(homedir(), path.slice(2));
  if (isAbsolute(path)) return path;

  // Even the user's own relative path would name a program that the workspace supplies.
  const root = workspace.isTrusted ? workspace.workspaceFolders?.[0] : undefined;
  if (root) return join(root.uri.fsPath, path);
  log.warn(`${SECTION}.${name} is ignored: a relative path needs an open, trusted folder.`);
  return undefined;
}
