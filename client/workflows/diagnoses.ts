/** The commands on a workflow: to diagnose a run of it, to see that run, and to forget it. */

import { basename } from "node:path";
import { Disposable, languages, type TextDocument, Uri, window, workspace } from "vscode";
import { headline, log, reason } from "../log";
import { traceRequest } from "../messages";
import { ask, showSetback, withCost } from "../repair/asking";
import { diagnoseRequest } from "../repair/messages";
import type { Connection } from "../server/connection";
import type { Picture, RunPanel } from "../views/run";
import type { WorkflowDocuments } from "./documents";

const WITH_CLAUDE = "Diagnose with Claude";

interface Chosen {
  run: Uri;
  task: string;
  /** The workflow that the run is taken to be of, unless it had been edited by the time of asking. */
  text: string | undefined;
}

export class Diagnoses implements Disposable {
  private readonly chosen = new Map<TextDocument, Chosen>();
  private readonly services: Disposable;

  constructor(
    private readonly connection: Connection,
    private readonly documents: WorkflowDocuments,
    private readonly panel: RunPanel,
  ) {
    this.services = Disposable.from(
      connection.onRunning(() => this.restore()),
      workspace.onDidCloseTextDocument((document) => document.isClosed && this.forget(document)),
    );
  }

  async diagnose(workflow: TextDocument): Promise<void> {
    const run = await this.pickRun(workflow);
    if (run) await this.send(workflow, run, "", false);
  }

  async diagnoseWithClaude(workflow: TextDocument): Promise<void> {
    const before = this.chosen.get(workflow);
    const run = before?.run ?? (await this.pickRun(workflow));
    if (!run) return;
    const task = await window.showInputBox({
      title: WITH_CLAUDE,
      prompt:
        "What should the workflow do? Claude is sent this, the workflow and data of its run, less credentials.",
      value: before?.task ?? "",
      ignoreFocusOut: true,
    });
    if (task !== undefined) await this.send(workflow, run, task, true);
  }

  async clear(workflow: TextDocument): Promise<void> {
    this.forget(workflow);
    await this.connection.request(diagnoseRequest, { uri: workflow.uri.toString(), run: null });
  }

  async showTrace(workflow: TextDocument, finding: number): Promise<void> {
    const [{ uri }, chosen] = [workflow, this.chosen.get(workflow)];
    if (!chosen) return this.diagnose(workflow);
    const isIt = (file: Uri) => file.toString() === uri.toString();
    this.panel.show({
      file: uri,
      name: basename(chosen.run.fsPath),
      opensAtFault: true,
      watch: (changed) => languages.onDidChangeDiagnostics(({ uris }) => uris.some(isIt) && changed()),
      read: () => this.read(uri, finding),
    });
  }

  dispose(): void {
    this.services.dispose();
  }

  private forget(workflow: TextDocument): void {
    if (this.chosen.delete(workflow)) this.panel.close(workflow.uri);
  }

  private async pickRun(workflow: TextDocument): Promise<Uri | undefined> {
    const picked = await window.showOpenDialog({
      title: `A run of ${basename(workflow.fileName)}`,
      openLabel: "Diagnose",
      defaultUri: Uri.joinPath(this.chosen.get(workflow)?.run ?? workflow.uri, ".."),
    });
    return picked?.[0];
  }

  private async send(workflow: TextDocument, run: Uri, task: string, claude: boolean): Promise<void> {
    const text = workflow.getText();
    const params = { uri: workflow.uri.toString(), run: run.toString(), task, claude };
    const title = claude ? WITH_CLAUDE : `Diagnosing ${basename(run.fsPath)}`;
    await this.documents.client();
    const answer = await ask(this.connection, title, diagnoseRequest, params);
    if (!answer) return;
    if (answer.failure) return showSetback(answer);
    this.chosen.set(workflow, { run, task, text: answer.edited ? undefined : text });
    // A preview tab would close, and take the diagnosis with it, at the next click on a file.
    const viewColumn = window.visibleTextEditors.find(({ document }) => document === workflow)?.viewColumn;
    await window.showTextDocument(workflow, { preview: false, ...(viewColumn && { viewColumn }) });
    await this.showTrace(workflow, 0);
    if (claude) void window.showInformationMessage(headline(withCost(answer)));
  }

  private async read(workflow: Uri, finding: number): Promise<Picture> {
    await this.documents.client();
    const { trace } = await this.connection.request(traceRequest, { uri: workflow.toString(), finding });
    if (!trace) throw new Error("This run is no longer being diagnosed.");
    return { trace, source: workflow, remarks: [] };
  }

  /** A new server, as after a key is set, could not tell which edits came after the run. */
  private async restore(): Promise<void> {
    for (const [workflow, { run, task, text }] of this.chosen) {
      await this.documents.client();
      const params = { uri: workflow.uri.toString(), run: run.toString(), task };
      try {
        if (text === workflow.getText()) await this.connection.request(diagnoseRequest, params);
        else this.forget(workflow);
      } catch (error) {
        log.warn(reason(error));
        this.forget(workflow);
      }
    }
  }
}
