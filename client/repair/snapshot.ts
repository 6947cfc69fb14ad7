/** VS Code drops the versions of an edit, so the text that it was made for is compared instead. */

import { readFile } from "node:fs/promises";
import {
  type CodeAction,
  type Command,
  type ProviderResult,
  Uri,
  type WorkspaceEdit,
  window,
  workspace,
} from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { CFG, folderOf, PROTOCOL, TOPOLOGY } from "../workspaces";

/** A workspace's three files, or any other one, as the user saw them at one moment. */
export interface Snapshot {
  file: Uri;
  texts: (string | undefined)[];
}

export async function takeSnapshot(file: Uri): Promise<Snapshot> {
  const files = folderOf(file)
    ? [TOPOLOGY, PROTOCOL, CFG].map((name) => Uri.joinPath(file, "..", name))
    : [file];
  return { file, texts: await Promise.all(files.map(textOf)) };
}

export async function applyFix(edit: WorkspaceEdit, { file, texts }: Snapshot): Promise<void> {
  const now = await takeSnapshot(file);
  if (now.texts.some((text, index) => text !== texts[index])) {
    void window.showWarningMessage("The files have changed since this fix was made, so it was not applied.");
  } else if (!(await workspace.applyEdit(edit))) {
    void window.showErrorMessage("The fix was not applied. Is one of the files read-only?");
  }
}

type Actions = (CodeAction | Command)[] | null | undefined;

/** A file can change while the light bulb's menu is open, so its edits go through `applyFix` too. */
export async function guarded(file: Uri, offer: () => ProviderResult<Actions>): Promise<Actions> {
  const snapshot = await takeSnapshot(file);
  const actions = await offer();
  for (const action of actions ?? []) {
    if (!("edit" in action) || !action.edit) continue;
    action.command = {
      title: action.title,
      command: "interlock.applyFix",
      arguments: [action.edit, snapshot],
    };
    action.edit = undefined;
  }
  return actions;
}

export const guardQuickFixes: Middleware = {
  provideCodeActions: (document, range, context, token, next) =>
    guarded(document.uri, () => next(document, range, context, token)),
};

/** Opening a file changes its byte order mark and line endings, which moves no edit. */
async function textOf(file: Uri): Promise<string | undefined> {
  const open = workspace.textDocuments.find(({ uri }) => uri.toString() === file.toString());
  const text = open?.getText() ?? (await readFile(file.fsPath, "utf8").catch(() => undefined));
  return text?.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}
