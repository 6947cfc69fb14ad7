import { commands, Disposable, type SecretStorage, Uri, window, workspace } from "vscode";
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
import { activeFile, type RecordingPanel } from "./views/recording";
import type { StressPanel } from "./views/stress";
import type { TopologyPanel } from "./views/topology";
import type { TracePanel } from "./views/trace";
import { currentFile, folderOf, isOurs } from "./workspaces";

type Action = (file: Uri, index?: number) => unknown;

export function registerCommands(
  connection: Connection,
  traces: TracePanel,
  recordings: RecordingPanel,
  audits: Audits,
  topologies: TopologyPanel,
  stress: StressPanel,
  review: Review,
  secrets: SecretStorage,
): Disposable {
  /** A code lens names its file. Any other caller means the one that the user is working on. */
  const onFile = (action: Action) => async (uri?: unknown, index?: unknown) => {
    const file = typeof uri === "string" ? Uri.parse(uri) : (currentFile() ?? lastOpened());
    if (!file || !(await isOurs(file))) {
      void window.showInformationMessage("Open an Interlock ir.json, or the Protocol.tla beside it, first.");
    } else if (await connection.demand()) {
      await action(file, typeof index === "number" ? index : 0);
    }
  };
  const showSchedule = onFile(ifTrusted((file, index) => traces.showTrace(file, index)));
  const showRecording = ifTrusted(async (file: Uri) => (await connection.demand()) && recordings.show(file));
  const handlers = {
    check: onFile(ifTrusted((file) => connection.request(checkRequest, { uri: file.toString() }))),
    async showTrace(uri?: unknown, index?: unknown) {
      const file = typeof uri === "string" ? Uri.parse(uri) : activeFile();
      await (file && (await isRecording(file)) ? showRecording(file) : showSchedule(uri, index));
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
    walk: onFile(ifTrusted((file) => traces.showWalk(file))),
    showTopology: onFile((file) => topologies.show(file)),
    stress: onFile(ifTrusted((file) => stress.ask(file))),
    writePrompts: onFile(ifTrusted((file) => writePrompts(connection, file))),
    newWorkspace: () => newWorkspace(connection),
    repairWithClaude: onFile(ifTrusted((file) => repairWithClaude(connection, review, file))),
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
          "Interlock checks and repairs protocols only in a trusted workspace.",
        );
}

/** For when the walkthrough hides the file. */
function lastOpened(): Uri | undefined {
  return workspace.textDocuments.findLast(({ uri }) => folderOf(uri))?.uri;
}
