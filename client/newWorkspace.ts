/** Makes a workspace with the server's own `interlock new`. */

import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { Uri, window, workspace } from "vscode";
import { showFailure } from "./log";
import type { Connection } from "./server/connection";
import { probe } from "./server/programs";
import { PROTOCOL } from "./workspaces";

export async function askForFolder(): Promise<string | undefined> {
  const root = workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
  const answer = await window.showInputBox({
    title: "New Interlock workspace",
    prompt: `A folder for its three files: a name in ${basename(root)}, or a full path.`,
    value: "protocol",
    ignoreFocusOut: true,
  });
  const name = answer?.trim().replace(/^~(?=[\\/])/, () => homedir());
  return name && resolve(root, name);
}

export async function newWorkspace(connection: Connection): Promise<void> {
  const folder = await askForFolder();
  const program = folder && (await connection.demand());
  if (!program) return;
  try {
    await probe(program, ["new", folder]);
    await window.showTextDocument(Uri.file(join(folder, PROTOCOL)), { preview: false });
  } catch (error) {
    showFailure(error);
  }
}
