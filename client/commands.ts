import { commands, Disposable, window, workspace } from "vscode";
import { log } from "./log";
import { checkRequest } from "./messages";
import type { Connection } from "./server/connection";
import { isOurs } from "./workspaces";

export function registerCommands(connection: Connection): Disposable {
  return Disposable.from(
    commands.registerCommand("interlock.check", () => check(connection)),
    commands.registerCommand("interlock.restartServer", () => connection.restart({ byUser: true })),
    commands.registerCommand("interlock.showLog", () => log.show()),
  );
}

async function check(connection: Connection): Promise<void> {
  const uri = window.activeTextEditor?.document.uri;
  if (!uri || !(await isOurs(uri))) {
    void window.showInformationMessage(
      "Open an Interlock ir.json, or the Protocol.tla beside it, to check it.",
    );
  } else if (!workspace.isTrusted) {
    void window.showInformationMessage("Interlock checks protocols only in a trusted workspace.");
  } else {
    if (!(await connection.ready())) await connection.restart({ byUser: true });
    const client = await connection.ready();
    await client?.sendRequest(checkRequest, { uri: client.code2ProtocolConverter.asUri(uri) });
  }
}
