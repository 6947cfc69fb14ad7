/** Offers `interlock mcp` to the editor's coding agents. */

import * as vscode from "vscode";
import { version } from "../../package.json";
import type { Connection } from "../server/connection";
import { NEUTRAL_FOLDER } from "../server/programs";

interface Definition {
  command: string;
  cwd?: vscode.Uri;
}

/** It came with VS Code 1.101, which is later than the oldest that we run on. */
interface McpApi {
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: object,
    version: string,
  ) => Definition;
  lm?: {
    registerMcpServerDefinitionProvider?(
      id: string,
      provider: {
        onDidChangeMcpServerDefinitions: vscode.Event<void>;
        provideMcpServerDefinitions(): Definition[];
        resolveMcpServerDefinition(server: Definition): Promise<Definition | undefined>;
      },
    ): vscode.Disposable;
  };
}

export function registerMcpServer(connection: Connection): vscode.Disposable {
  const { McpStdioServerDefinition: Stdio, lm } = vscode as McpApi;
  // An older editor may have it as a proposal, which throws when it is called.
  const isStable = vscode.version.localeCompare("1.101", "en", { numeric: true }) >= 0;
  if (!isStable || !Stdio || !lm?.registerMcpServerDefinitionProvider) return vscode.Disposable.from();
  return lm.registerMcpServerDefinitionProvider("interlock", {
    onDidChangeMcpServerDefinitions: vscode.workspace.onDidGrantWorkspaceTrust,
    provideMcpServerDefinitions: () =>
      vscode.workspace.isTrusted ? [new Stdio("Interlock", "interlock", ["mcp"], {}, version)] : [],
    // Finding the program may mean offering to install it, which only this later step may do.
    async resolveMcpServerDefinition(server) {
      const command = await connection.demand();
      return command ? Object.assign(server, { command, cwd: vscode.Uri.file(NEUTRAL_FOLDER) }) : undefined;
    },
  });
}
