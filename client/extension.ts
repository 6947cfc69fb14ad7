/** Wires the parts together. No server runs until a file of ours is open. */

import { type ExtensionContext, workspace } from "vscode";
import { registerCommands } from "./commands";
import { assignLanguage } from "./languages";
import { log } from "./log";
import { Connection } from "./server/connection";
import { Installer } from "./server/installer";
import { SECTION } from "./settings";
import { registerSnippets } from "./snippets";
import { StatusItem } from "./status";
import { Workspaces } from "./workspaces";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: ExtensionContext): void {
  const workspaces = new Workspaces();
  const connection = new Connection(new Installer(context), workspaces.watcher);
  stopServer = () => connection.stop();

  context.subscriptions.push(
    log,
    workspaces,
    new StatusItem(connection),
    registerCommands(connection),
    registerSnippets(),
    workspaces.onDidFind(async (document) => {
      await assignLanguage(document);
      await connection.ready();
    }),
    workspace.onDidGrantWorkspaceTrust(() => connection.reconfigure()),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(SECTION)) await connection.reconfigure();
    }),
  );
  workspaces.scan();
}

export async function deactivate(): Promise<void> {
  await stopServer?.();
}
