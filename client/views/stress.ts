/** Stress Test: asks for a budget, waits for the search, and shows its result in a panel. */

import { Disposable, ProgressLocation, type Uri, type WebviewPanel, window } from "vscode";
import type { Focus } from "../../server/interlock/report/view/types";
import { showFailure } from "../log";
import { stressRequest, traceRequest } from "../messages";
import type { Connection } from "../server/connection";
import type { FromStress, Stressed, ToStress } from "../webview/stressed";
import { folderOf } from "../workspaces";
import { createPanel, workspaceName } from "./panel";
import { Pointer, reveal } from "./source";

const PAGE = {
  id: "interlock.stress",
  folder: "dist/extension",
  styles: ["stress.css"],
  script: "stress.js",
};
const TITLE = "Stress Test";
const MOST = 10_000;

interface Shown {
  panel: WebviewPanel;
  file: Uri;
  stressed: Stressed;
  stale?: boolean;
  focus?: Focus;
}

export class StressPanel implements Disposable {
  private readonly pointer = new Pointer();
  private readonly watcher: Disposable;
  private shown: Shown | undefined;
  private budget = 2;

  constructor(
    private readonly connection: Connection,
    private readonly extension: Uri,
  ) {
    this.watcher = connection.onStatus(async (folder) => {
      if (this.shown && folder === folderOf(this.shown.file)) await this.compare(this.shown);
    });
  }

  async ask(file: Uri): Promise<void> {
    const typed = await window.showInputBox({
      title: TITLE,
      prompt: 'The budget. A fault costs 1, unless "faults" in ir.json says otherwise',
      value: String(this.budget),
      validateInput: (text) =>
        /^\s*[1-9]\d*\s*$/.test(text) && Number(text) <= MOST
          ? undefined
          : `Give a whole number from 1 to ${MOST.toLocaleString("en")}.`,
    });
    if (typed === undefined) return;
    this.budget = Number(typed);
    await this.run(file);
  }

  dispose(): void {
    this.shown?.panel.dispose();
    Disposable.from(this.pointer, this.watcher).dispose();
  }

  private async run(file: Uri): Promise<void> {
    const options = { location: ProgressLocation.Notification, title: TITLE, cancellable: true };
    const params = { uri: file.toString(), budget: this.budget };
    await window.withProgress(options, (progress, token) =>
      this.connection.request(stressRequest, params, { progress, token }).then(
        (stressed) => token.isCancellationRequested || this.show(file, stressed),
        (error) => token.isCancellationRequested || showFailure(error),
      ),
    );
  }

  private show(file: Uri, stressed: Stressed): void {
    this.shown?.panel.dispose();
    const panel = createPanel(this.extension, PAGE);
    const shown: Shown = { panel, file, stressed };
    panel.title = `Stress: ${workspaceName(file)}`;
    panel.webview.onDidReceiveMessage((message) => this.receive(shown, message));
    panel.onDidChangeViewState(() => this.point());
    panel.onDidDispose(() => {
      this.shown = undefined;
      this.point();
    });
    this.shown = shown;
  }

  private async receive(shown: Shown, message: FromStress): Promise<void> {
    switch (message.type) {
      case "ready":
        this.post(shown, { stressed: shown.stressed });
        // The files may have been edited while the search ran.
        return this.compare(shown);
      case "again":
        return this.run(shown.file);
      case "reveal":
        return reveal(shown.file, message.place, shown.panel.viewColumn);
      case "follow":
        shown.focus = message.focus;
        return this.point();
    }
  }

  private async compare(shown: Shown): Promise<void> {
    const now = await this.connection.request(traceRequest, { uri: shown.file.toString() }).catch(() => null);
    const wasStale = Boolean(shown.stale);
    shown.stale = now?.revision !== shown.stressed.revision;
    this.post(shown, { stale: shown.stale });
    if (shown.stale !== wasStale) this.point();
  }

  /** A stale run's line numbers would point at the wrong statements. */
  private point(): void {
    const { panel, file, focus, stale } = this.shown ?? {};
    if (file && focus && !stale && panel?.visible) this.pointer.point(file, focus);
    else this.pointer.clear();
  }

  private post(shown: Shown, message: ToStress): void {
    if (shown === this.shown) void shown.panel.webview.postMessage(message);
  }
}
