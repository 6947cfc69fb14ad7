/** VS Code drops the versions of an edit, so the text that it was made for is compared instead. */

import { readFile } from "node:fs/promises";
import { Uri, type WorkspaceEdit, window, workspace } from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { CFG, PROTOCOL, TOPOLOGY } from "../workspaces";

/** A workspace's three files, as the user saw them at one moment. */
export interface Snapshot {
  file: Uri;
  texts: (string | undefined)[];
}

export async function takeSnapshot(file: Uri): Promise<Snapshot> {
  const files = [TOPOLOGY, PROTOCOL, CFG].map((name) => Uri.joinPath(file, "..", name));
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

/** A file can change while the light bulb's menu is open, so its edits go through `applyFix` too. */
export const guardQuickFixes: Middleware = {
  async provideCodeActions(document, range, context, token, next) {
    const snapshot = await takeSnapshot(document.uri);
    const actions = await next(document, range, context, token);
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
  },
};

/** Opening a file changes its byte order mark and line endings, which moves no edit. */
async function textOf(file: Uri): Promise<string | undefined> {
  const open = workspace.textDocuments.find(({ uri }) => uri.toString() === file.toString());
  const text = open?.getText() ?? (await readFile(file.fsPath, "utf8").catch(() => undefined));
  return text?.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}
