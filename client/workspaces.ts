/** Which open files are ours, as far as that can be told before a server runs. */

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Disposable, EventEmitter, type TextDocument, type Uri, workspace } from "vscode";

export const TOPOLOGY = "ir.json";
export const PROTOCOL = "Protocol.tla";
export const CFG = "Protocol.cfg";
const FILES = [TOPOLOGY, PROTOCOL, CFG];
export const FILE_PATTERN = `**/{${FILES.join(",")}}`;

/** The folder of a file that has one of our three names. */
export function folderOf(uri: Uri): string | undefined {
  return uri.scheme === "file" && FILES.includes(basename(uri.fsPath)) ? dirname(uri.fsPath) : undefined;
}

export async function isOurs(uri: Uri): Promise<boolean> {
  const folder = folderOf(uri);
  if (folder === undefined) return false;
  const topology = await readFile(join(folder, TOPOLOGY), "utf8").catch(() => undefined);
  if (topology === undefined) return false;
  // Without its zero bytes, UTF-16 reads as ASCII.
  return existsSync(join(folder, PROTOCOL)) || /"agents"\s*:/.test(topology.replaceAll("\0", ""));
}

export class Workspaces implements Disposable {
  readonly watcher = workspace.createFileSystemWatcher(FILE_PATTERN);
  private readonly found = new EventEmitter<TextDocument>();
  /** Fires for an open file of ours, maybe more than once. */
  readonly onDidFind = this.found.event;

  private readonly subscriptions = Disposable.from(
    this.watcher,
    this.found,
    workspace.onDidOpenTextDocument((document) => this.consider(document)),
    // A new or changed ir.json can make a workspace of files that are already open.
    workspace.onDidSaveTextDocument(() => this.scan()),
    this.watcher.onDidCreate(() => this.scan()),
    this.watcher.onDidChange(() => this.scan()),
  );

  scan(): void {
    for (const document of workspace.textDocuments) void this.consider(document);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async consider(document: TextDocument): Promise<void> {
    if ((await isOurs(document.uri)) && !document.isClosed) this.found.fire(document);
  }
}
