import { commands, Disposable, type SecretStorage, type TextDocument, Uri, window, workspace } from "vscode";
import type { Audits } from "./audits";
import { log, showFailure } from "./log";
import { checkRequest } from "./messages";
import { newWorkspace } from "./newWorkspace";
import { writePrompts } from "./prompts";
import { clearApiKey, setApiKey } from "./repair/access";
import { designWithClaude } from "./repair/design";
import { repairWithClaude } from "./repair/repair";
import type { Review } from "./repair/review";
import { applyFix } from "./repair/snapshot";
import { isRecording } from "./runs";
import type { Connection } from "./server/connection";
import { activeFile, type Recordings } from "./views/recording";
import type { StressPanel } from "./views/stress";
import type { TopologyPanel } from "./views/topology";
import type { TracePanel } from "./views/trace";
import type { Diagnoses } from "./workflows/diagnoses";
import type { WorkflowDocuments } from "./workflows/documents";
import { currentFile, folderOf, isOurs } from "./workspaces";

type Action = (file: Uri, index?: number) => unknown;

interface Parts {
  traces: TracePanel;
  recordings: Recordings;
  audits: Audits;
  workflows: WorkflowDocuments;
  diagnoses: Diagnoses;
  topologies: TopologyPanel;
  stress: StressPanel;
  review: Review;
}

export function registerCommands(connection: Connection, parts: Parts, secrets: SecretStorage): Disposable {
  const { traces, recordings, audits, workflows, diagnoses, topologies, stress, review } = parts;
  /** A code lens names its file. Any other caller means the one that the user is working on. */
  const onFile = (action: Action) => async (uri?: unknown, index?: unknown) => {
    const file = typeof uri === "string" ? Uri.parse(uri) : (currentFile() ?? lastOpened());
    if (!file || !(await isOurs(file))) {
      void window.showInformationMessage("Open an Interlock ir.json, or the Protocol.tla beside it, first.");
    } else if (await connection.demand()) {
      await action(file, typeof index === "number" ? index : 0);
    }
  };
  /** While a view has the focus, the user means the workflow that is in sight. */
  const workflowOf = (uri: unknown) => {
    const editors = window.activeTextEditor ? [window.activeTextEditor] : window.visibleTextEditors;
    const files = typeof uri === "string" ? [Uri.parse(uri)] : editors.map(({ document }) => document.uri);
    return files.map((file) => workflows.workflowOf(file)).find(Boolean);
  };
  const onWorkflow = (action: (workflow: TextDocument, index: number) => Promise<void>) =>
    ifTrusted(async (uri?: unknown, index?: unknown) => {
      const workflow = workflowOf(uri);
      if (!workflow) {
        void window.showInformationMessage("Open the export of an n8n, Dify or Coze workflow first.");
      } else if ((await connection.demand()) && (await workflows.client())) {
        await action(workflow, typeof index === "number" ? index : 0).catch(showFailure);
      }
    });
  const showRun = onWorkflow((workflow, index) => diagnoses.showTrace(workflow, index));
  const fixNode = onWorkflow(({ uri }, index) => repairWithClaude(connection, review, uri, index));
  const fixProtocol = onFile(ifTrusted((file) => repairWithClaude(connection, review, file)));
  const showSchedule = onFile(ifTrusted((file, index) => traces.showTrace(file, index)));
  const showRecording = ifTrusted(async (file: Uri) => (await connection.demand()) && recordings.show(file));
  const handlers = {
    check: onFile(ifTrusted((file) => connection.request(checkRequest, { uri: file.toString() }))),
    async showTrace(uri?: unknown, index?: unknown) {
      if (workflowOf(uri)) return showRun(uri, index);
      const file = typeof uri === "string" ? Uri.parse(uri) : activeFile();
      return file && (await isRecording(file)) ? showRecording(file) : showSchedule(uri, index);
    },
    audit: ifTrusted(async (uri?: unknown, named?: unknown) => {
      const file = typeof uri === "string" ? Uri.parse(uri) : activeFile();
      if (file?.scheme !== "file" || folderOf(file)) {
        void window.showInformationMessage("Open a recording, or a file of OpenTelemetry spans, first.");
      } else if (await connection.demand()) {
        const violation = typeof named === "string" ? named : await audits.run(file).catch(showFailure);
        if (violation) recordings.show(file, violation);
      }
    }),
    diagnose: onWorkflow((workflow) => diagnoses.diagnose(workflow)),
    diagnoseWithClaude: onWorkflow((workflow) => diagnoses.diagnoseWithClaude(workflow)),
    clearDiagnosis: onWorkflow((workflow) => diagnoses.clear(workflow)),
    walk: onFile(ifTrusted((file) => traces.showWalk(file))),
    showTopology: onFile((file) => topologies.show(file)),
    stress: onFile(ifTrusted((file) => stress.ask(file))),
    writePrompts: onFile(ifTrusted((file) => writePrompts(connection, file))),
    newWorkspace: () => newWorkspace(connection),
    repairWithClaude: (uri?: unknown, index?: unknown) =>
      (workflowOf(uri) ? fixNode : fixProtocol)(uri, index),
    design: ifTrusted(() => designWithClaude(connection)),
    setApiKey: () => setApiKey(secrets),
    clearApiKey: () => clearApiKey(secrets),
    applyFix,
    restartServer: () => connection.restart({ byUser: true }),
    showLog: () => log.show(),
  };
  return Disposable.from(
    ...Object.entries(handlers).map(([id, handler]) => commands.registerCommand(`interlock.${id}`, handler)),
  );
}

function ifTrusted<Args extends unknown[]>(action: (...args: Args) => unknown): (...args: Args) => unknown {
  return (...args) =>
    workspace.isTrusted
      ? action(...args)
      : void window.showInformationMessage(
          "Interlock checks, diagnoses and repairs only in a trusted workspace.",
        );
}

/** For when the walkthrough hides the file. */
function lastOpened(): Uri | undefined {
  return workspace.textDocuments.findLast(({ uri }) => folderOf(uri))?.uri;
}
