/** A recording in the trace view, which follows the file as it grows; or the steps up to a violation. */

import { unwatchFile, watchFile } from "node:fs";
import { basename } from "node:path";
import {
  CodeLens,
  Disposable,
  languages,
  Range,
  TabInputText,
  Uri,
  type WebviewPanel,
  window,
  workspace,
} from "vscode";
import type { Focus, FromWebview, ToWebview } from "../../server/interlock/report/view/types";
import { assignLanguage } from "../languages";
import { reason } from "../log";
import { type Recorded, recordingRequest, violationRequest } from "../messages";
import { isRecording } from "../runs";
import type { Connection } from "../server/connection";
import { folderOf, PROTOCOL, TOPOLOGY } from "../workspaces";
import { createPanel } from "./panel";
import { Pointer, reveal } from "./source";
import { PAGE } from "./trace";

/** Of the read-only text that a recording holds. */
const SCHEME = "interlock-recorded";
const INTERVAL = 500;
const RECORDED_TEXT =
  "The workspace has changed or moved, so steps point into a read-only copy of what was run.";

interface Shown {
  panel: WebviewPanel;
  recording: Uri;
  /** As its audit names it. */
  violation: string | undefined;
  /** One of the files whose lines the steps name: the workspace's own, or else the recorded copy. */
  source?: Uri;
  /** The workspace, once it is known to be there. */
  folder?: string | undefined;
  focus?: Focus;
  loading?: boolean;
  outdated?: boolean;
}

/** By its tab, since an extension is given no editor for a very large file. */
export function activeFile(): Uri | undefined {
  const input = window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof TabInputText ? input.uri : undefined;
}

export class RecordingPanel implements Disposable {
  private readonly pointer = new Pointer();
  private readonly texts = new Map<string, string>();
  private readonly services: Disposable;
  private shown: Shown | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly extension: Uri,
  ) {
    this.services = Disposable.from(
      languages.registerCodeLensProvider({ scheme: "file", pattern: "**/*.jsonl" }, { provideCodeLenses }),
      workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
      }),
      workspace.onDidOpenTextDocument((each) => each.uri.scheme === SCHEME && assignLanguage(each)),
      connection.onStatus((folder) => this.shown?.folder === folder && this.load(this.shown)),
    );
  }

  show(recording: Uri, violation?: string): void {
    this.shown?.panel.dispose();
    const shown: Shown = { panel: createPanel(this.extension, PAGE), recording, violation };
    const changed = () => void this.load(shown);
    // The editor's own watcher sees nothing outside the open folders.
    if (!violation) watchFile(recording.fsPath, { interval: INTERVAL }, changed);
    shown.panel.title = `Trace: ${basename(recording.fsPath)}`;
    shown.panel.webview.onDidReceiveMessage((message) => this.receive(shown, message));
    shown.panel.onDidChangeViewState(() => this.point());
    shown.panel.onDidDispose(() => {
      unwatchFile(recording.fsPath, changed);
      this.shown = undefined;
      this.point();
    });
    this.shown = shown;
  }

  dispose(): void {
    this.shown?.panel.dispose();
    Disposable.from(this.pointer, this.services).dispose();
  }

  private async receive(shown: Shown, message: FromWebview): Promise<void> {
    switch (message.type) {
      case "ready":
        return this.load(shown);
      case "reveal":
        return shown.source && reveal(shown.source, message.place, shown.panel.viewColumn);
      case "follow":
        shown.focus = message.focus;
        return this.point();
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
    try {
      const isShown = shown.source !== undefined;
      const answer = await this.ask(shown);
      const own = answer.workspace ? Uri.joinPath(Uri.parse(answer.workspace), TOPOLOGY) : undefined;
      shown.source = own ?? this.keep(shown.recording, answer.revision, answer.files);
      shown.folder ??= own && folderOf(own);
      const isCopy = !own && answer.files.some(({ name }) => name === PROTOCOL);
      const text = [...answer.remarks, ...(isCopy ? [RECORDED_TEXT] : [])].join(" ");
      return [
        { type: shown.violation && !isShown ? "audited" : "recorded", trace: answer.trace },
        { type: "notice", notice: text ? { text } : null },
      ];
    } catch (error) {
      return [{ type: "notice", notice: { text: reason(error) } }];
    }
  }

  private ask({ recording, violation, source }: Shown): Promise<Recorded> {
    const uri = recording.toString();
    return violation
      ? this.connection.request(violationRequest, { uri, violation })
      : this.connection.request(recordingRequest, { uri, follow: source !== undefined });
  }

  /** Makes the recorded text something that an editor can open. */
  private keep(recording: Uri, revision: string, files: { name: string; text: string }[]): Uri {
    const folder = Uri.from({ scheme: SCHEME, path: `/${basename(recording.fsPath)}`, query: revision });
    for (const { name, text } of files) {
      this.texts.set(Uri.joinPath(folder, name).toString(), text);
    }
    return Uri.joinPath(folder, TOPOLOGY);
  }

  private point(): void {
    const { source, focus, panel } = this.shown ?? {};
    if (source && focus && panel?.visible) this.pointer.point(source, focus);
    else this.pointer.clear();
  }
}

async function provideCodeLenses({ uri }: { uri: Uri }): Promise<CodeLens[]> {
  const command = { title: "Show Trace", command: "interlock.showTrace", arguments: [uri.toString()] };
  return (await isRecording(uri)) ? [new CodeLens(new Range(0, 0, 0, 0), command)] : [];
}
