/** The trace view's panel for a run that has happened, and so has no "what if". */

import { isDeepStrictEqual } from "node:util";
import type { Disposable, Uri, WebviewPanel } from "vscode";
import type { Focus, FromWebview, Place, ToWebview, Trace } from "../../server/interlock/report/view/types";
import { reason } from "../log";
import { createPanel } from "./panel";
import { Pointer, reveal } from "./source";
import { PAGE } from "./trace";

export interface Picture {
  trace: Trace;
  /** One of the files whose lines the steps name. */
  source: Uri;
  remarks: string[];
}

export interface Subject {
  file: Uri;
  name: string;
  /** Otherwise it opens at its end, and the editor follows as it grows. */
  opensAtFault: boolean;
  watch(changed: () => void): Disposable;
  read(isShown: boolean): Promise<Picture>;
}

interface Shown {
  panel: WebviewPanel;
  subject: Subject;
  isDrawn?: boolean;
  trace?: Trace;
  /** None while the steps' lines may be out of date. */
  source?: Uri | undefined;
  focus?: Focus;
  loading?: boolean;
  outdated?: boolean;
}

export class RunPanel implements Disposable {
  private readonly pointer = new Pointer();
  private shown: Shown | undefined;

  constructor(private readonly extension: Uri) {}

  show(subject: Subject): void {
    this.shown?.panel.dispose();
    const panel = createPanel(this.extension, PAGE);
    const shown: Shown = { panel, subject };
    const watcher = subject.watch(() => void this.load(shown));
    panel.title = `Trace: ${subject.name}`;
    panel.webview.onDidReceiveMessage((message) => this.receive(shown, message));
    panel.onDidChangeViewState(() => this.point({ move: false }));
    panel.onDidDispose(() => {
      watcher.dispose();
      this.shown = undefined;
      this.pointer.clear();
    });
    this.shown = shown;
  }

  close(file: Uri): void {
    if (this.shown?.subject.file.toString() === file.toString()) this.shown.panel.dispose();
  }

  dispose(): void {
    this.shown?.panel.dispose();
    this.pointer.dispose();
  }

  private async receive(shown: Shown, message: FromWebview): Promise<void> {
    switch (message.type) {
      case "ready":
        shown.isDrawn = false;
        return this.load(shown);
      case "reveal":
        return shown.source && reveal(shown.source, message.place, shown.panel.viewColumn);
      case "follow":
        shown.focus = message.focus;
        this.point({ move: !(message.redrawn && shown.subject.opensAtFault) });
    }
  }

  /** One request at a time, and one more for whatever changed meanwhile. */
  private async load(shown: Shown): Promise<void> {
    shown.outdated = true;
    if (shown.loading) return;
    shown.loading = true;
    while (shown.outdated && shown === this.shown) {
      shown.outdated = false;
      for (const message of await this.read(shown)) {
        if (shown === this.shown) void shown.panel.webview.postMessage(message);
      }
    }
    shown.loading = false;
  }

  private async read(shown: Shown): Promise<ToWebview[]> {
    const { subject, isDrawn = false } = shown;
    try {
      const { trace, source, remarks } = await subject.read(isDrawn);
      Object.assign(shown, { trace, source, isDrawn: true });
      return [
        { type: subject.opensAtFault && !isDrawn ? "audited" : "recorded", trace },
        { type: "notice", notice: remarks.length ? { text: remarks.join(" ") } : null },
      ];
    } catch (error) {
      shown.source = undefined;
      this.point({ move: false });
      return [{ type: "notice", notice: { text: reason(error) } }];
    }
  }

  private point({ move }: { move: boolean }): void {
    const { trace, source, focus, panel } = this.shown ?? {};
    if (trace && source && focus && panel?.visible) {
      this.pointer.point(source, focus, { move, fault: faultAt(trace, focus) });
    } else {
      this.pointer.clear();
    }
  }
}

/** A workflow's step is at its node's name, which may be far from the setting that is wrong. */
function faultAt({ of_workflow, steps, fatal, caption }: Trace, { current }: Focus): Place | null {
  return of_workflow && fatal && isDeepStrictEqual(steps[fatal - 1]?.at, current) ? caption.at : null;
}
