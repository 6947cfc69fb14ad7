/** The trace view's panel. It carries messages between the view and the server, and notices edits. */

import { Disposable, type Uri, type WebviewPanel } from "vscode";
import type { Focus, FromWebview, Notice, ToWebview } from "../../server/interlock/report/view/types";
import { reason } from "../log";
import { type Status, traceRequest, walkRequest } from "../messages";
import type { Connection } from "../server/connection";
import { folderOf } from "../workspaces";
import { createPanel, workspaceName } from "./panel";
import { Pointer, reveal } from "./source";

export const PAGE = {
  id: "interlock.trace",
  folder: "server/interlock/report/view",
  styles: ["theme.css", "view.css", "diagram.css"],
  script: "webview.js",
};

const WALK_OFFER = "Walk through a run";

/** What was asked for. An answer is dropped if the subject has been replaced meanwhile. */
interface Subject {
  file: Uri;
  /** Which of the workspace's traces, or none for a walk from the start. */
  index?: number;
  /** Of the text whose run is shown, once one is. */
  revision?: string;
  stale?: boolean;
  focus?: Focus;
}

export class TracePanel implements Disposable {
  private readonly pointer = new Pointer();
  private readonly watcher: Disposable;
  private panel: WebviewPanel | undefined;
  private subject: Subject | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly extension: Uri,
  ) {
    this.watcher = connection.onStatus(async (folder) => {
      const subject = this.subject;
      if (!subject || folder !== folderOf(subject.file)) return;
      await (subject.revision ? this.compare(subject) : this.load(subject));
    });
  }

  showTrace(file: Uri, index = 0): Promise<void> {
    return this.show({ file, index });
  }

  showWalk(file: Uri): Promise<void> {
    return this.show({ file });
  }

  dispose(): void {
    this.panel?.dispose();
    Disposable.from(this.pointer, this.watcher).dispose();
  }

  private async show(subject: Subject): Promise<void> {
    const isNew = !this.panel;
    this.subject = subject;
    this.panel ??= this.create();
    this.panel.title = `Trace: ${workspaceName(subject.file)}`;
    this.point();
    // A new page says when it is ready.
    if (isNew) return;
    this.panel.reveal();
    this.post(subject, { type: "open", run: null });
    await this.load(subject);
  }

  private create(): WebviewPanel {
    const panel = createPanel(this.extension, PAGE);
    panel.webview.onDidReceiveMessage((message) => this.subject && this.receive(this.subject, message));
    let visible = true;
    panel.onDidChangeViewState(() => {
      if (visible !== panel.visible) this.point();
      visible = panel.visible;
    });
    panel.onDidDispose(() => {
      this.panel = this.subject = undefined;
      this.pointer.clear();
    });
    return panel;
  }

  private async receive(subject: Subject, message: FromWebview): Promise<void> {
    switch (message.type) {
      case "ready":
        return this.load(subject);
      case "accept":
        return message.offer === WALK_OFFER ? this.showWalk(subject.file) : this.showTrace(subject.file);
      case "walk":
        return this.walk(subject, message.choices);
      case "reveal":
        return reveal(subject.file, message.place, this.panel?.viewColumn);
      case "follow":
        subject.focus = message.focus;
        return this.point();
    }
  }

  private async load(subject: Subject): Promise<void> {
    const { file, index } = subject;
    const uri = file.toString();
    const awaited = !subject.revision;
    try {
      const answer = await (index === undefined
        ? this.connection.request(walkRequest, { uri, choices: [] })
        : this.connection.request(traceRequest, { uri, finding: index }));
      // Another status may have brought the run first, and the user may be stepping through it.
      if (awaited && subject.revision) return;
      if (!answer.trace) return this.notify(subject, withoutTrace(this.connection.statusOf(file)));
      Object.assign(subject, { revision: answer.revision, stale: false });
      this.post(subject, { type: "open", run: { ...answer, trace: answer.trace } });
    } catch (error) {
      this.notify(subject, { text: reason(error) });
    }
  }

  private async walk(subject: Subject, choices: string[]): Promise<void> {
    const params = { uri: subject.file.toString(), revision: subject.revision, choices };
    try {
      this.post(subject, { type: "walked", walk: await this.connection.request(walkRequest, params) });
    } catch (error) {
      this.post(subject, { type: "refused", reason: reason(error) });
    }
  }

  /** Says whether the run is still one of the present text. */
  private async compare(subject: Subject): Promise<void> {
    const now = await this.connection
      .request(traceRequest, { uri: subject.file.toString() })
      .catch(() => null);
    const stale = now?.revision !== subject.revision;
    if (!stale && !subject.stale) return;
    subject.stale = stale;
    this.point();
    const { text, offer } = now?.trace
      ? { text: "Something still goes wrong.", offer: "Show the new trace" }
      : withoutTrace(this.connection.statusOf(subject.file));
    this.notify(subject, stale ? { text: `The files have changed since this run. ${text}`, offer } : null);
  }

  /** A stale run's line numbers would point at the wrong statements. */
  private point(): void {
    const { file, focus, stale } = this.subject ?? {};
    if (file && focus && !stale && this.panel?.visible) this.pointer.point(file, focus);
    else this.pointer.clear();
  }

  private notify(subject: Subject, notice: Notice | null): void {
    this.post(subject, { type: "notice", notice });
  }

  private post(subject: Subject, message: ToWebview): void {
    if (subject === this.subject) void this.panel?.webview.postMessage(message);
  }
}

function withoutTrace(status: Status | undefined): Notice {
  switch (status?.state) {
    case "checking":
      return { text: "The protocol is being checked…" };
    case "verified":
      return { text: "The protocol is verified: no schedule goes wrong.", offer: WALK_OFFER };
    case "invalid":
    case "violated":
      return { text: "There is an error to mend first: see Problems." };
    default:
      return { text: "No schedule is known to go wrong.", offer: WALK_OFFER };
  }
}
