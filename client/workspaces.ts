/** Which open files are ours, as far as that can be told before a server runs. */

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Disposable, type TextDocument, type Uri, window, workspace } from "vscode";

export const TOPOLOGY = "ir.json";
export const PROTOCOL = "Protocol.tla";
export const CFG = "Protocol.cfg";
const FILES = [TOPOLOGY, PROTOCOL, CFG];
export const FILE_PATTERN = `**/{${FILES.join(",")}}`;

/** The folder of a file that has one of our three names. */
export function folderOf(uri: Uri): string | undefined {
  return uri.scheme === "file" && FILES.includes(basename(uri.fsPath)) ? dirname(uri.fsPath) : undefined;
}

/** The active file. While a view has the focus, the file of ours that is in sight. */
export function currentFile(): Uri | undefined {
  const inSight = window.visibleTextEditors.find(({ document }) => folderOf(document.uri));
  return (window.activeTextEditor ?? inSight)?.document.uri;
}

export async function isOurs(uri: Uri): Promise<boolean> {
  const folder = folderOf(uri);
  if (folder === undefined) return false;
  const topology = await readFile(join(folder, TOPOLOGY), "utf8").catch(() => undefined);
  if (topology === undefined) return false;
  // Without its zero bytes, UTF-16 reads as ASCII.
  return existsSync(join(folder, PROTOCOL)) || looksLikeTopology(topology.replaceAll("\0", ""));
}

function looksLikeTopology(text: string): boolean {
  const keys = new Set(text.match(/"(agents|resources|channels)"(?=\s*:)/g));
  return keys.size > 1 || /"agents"\s*:\s*\[\s*\{\s*"id"/.test(text);
}

/** Calls back whenever `isOurs` may have a new answer for an open file. */
export function watchWorkspaces(changed: () => void): Disposable {
  const watcher = workspace.createFileSystemWatcher(FILE_PATTERN);
  const touched = ({ uri }: TextDocument) => folderOf(uri) && changed();
  return Disposable.from(
    watcher,
    watcher.onDidCreate(changed),
    watcher.onDidChange(changed),
    watcher.onDidDelete(changed),
    workspace.onDidOpenTextDocument(touched),
    // Nothing watches a file outside the open folders.
    workspace.onDidSaveTextDocument(touched),
  );
}
