/** Wires the parts together. No server runs until a file of ours is open. */

import { type ExtensionContext, workspace } from "vscode";
import { Audits } from "./audits";
import { registerCommands } from "./commands";
import { assignLanguage } from "./languages";
import { log } from "./log";
import { registerMcpServer } from "./repair/mcp";
import { Review } from "./repair/review";
import { Connection } from "./server/connection";
import { Installer } from "./server/installer";
import { SECTION } from "./settings";
import { registerSnippets } from "./snippets";
import { StatusItem } from "./status";
import { Recordings } from "./views/recording";
import { RunPanel } from "./views/run";
import { StressPanel } from "./views/stress";
import { TopologyPanel } from "./views/topology";
import { TracePanel } from "./views/trace";
import { Diagnoses } from "./workflows/diagnoses";
import { WorkflowDocuments } from "./workflows/documents";
import { isOurs, watchWorkspaces } from "./workspaces";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: ExtensionContext): void {
  const connection = new Connection(new Installer(context), context.secrets);
  const review = new Review();
  const traces = new TracePanel(connection, context.extensionUri);
  const runs = new RunPanel(context.extensionUri);
  const recordings = new Recordings(connection, runs);
  const workflows = new WorkflowDocuments(connection);
  const diagnoses = new Diagnoses(connection, workflows, runs);
  const audits = new Audits(connection);
  const topologies = new TopologyPanel(connection, context.extensionUri);
  const stress = new StressPanel(connection, context.extensionUri);
  const parts = { traces, recordings, audits, workflows, diagnoses, topologies, stress, review };
  stopServer = () => connection.stop();

  context.subscriptions.push(
    log,
    new StatusItem(connection),
    runs,
    ...Object.values(parts),
    registerCommands(connection, parts, context.secrets),
    registerMcpServer(connection),
    registerSnippets(),
    watchWorkspaces(() => void claimOpenFiles(connection)),
    context.secrets.onDidChange(() => connection.reconfigure()),
    workspace.onDidGrantWorkspaceTrust(() => connection.reconfigure()),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(SECTION)) await connection.reconfigure();
    }),
  );
  void claimOpenFiles(connection);
}

async function claimOpenFiles(connection: Connection): Promise<void> {
  for (const document of workspace.textDocuments) {
    if (!(await isOurs(document.uri)) || document.isClosed) continue;
    await assignLanguage(document);
    void connection.ready();
  }
}

export async function deactivate(): Promise<void> {
  await stopServer?.();
}
