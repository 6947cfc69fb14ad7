/** A recording in the trace view, which follows the file as it grows; or the steps up to a violation. */

import { unwatchFile, watchFile } from "node:fs";
import { basename } from "node:path";
import { CodeLens, Disposable, languages, Range, TabInputText, Uri, window, workspace } from "vscode";
import { assignLanguage } from "../languages";
import { type Recorded, recordingRequest, violationRequest } from "../messages";
import { isRecording } from "../runs";
import type { Connection } from "../server/connection";
import { folderOf, PROTOCOL, TOPOLOGY } from "../workspaces";
import type { RunPanel } from "./run";

/** Of the read-only text that a recording holds. */
const SCHEME = "interlock-recorded";
const INTERVAL = 500;
const RECORDED_TEXT =
  "The workspace has changed or moved, so steps point into a read-only copy of what was run.";

/** By its tab, since an extension is given no editor for a very large file. */
export function activeFile(): Uri | undefined {
  const input = window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof TabInputText ? input.uri : undefined;
}

export class Recordings implements Disposable {
  private readonly texts = new Map<string, string>();
  private readonly services: Disposable;

  constructor(
    private readonly connection: Connection,
    private readonly panel: RunPanel,
  ) {
    this.services = Disposable.from(
      languages.registerCodeLensProvider({ scheme: "file", pattern: "**/*.jsonl" }, { provideCodeLenses }),
      workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
      }),
      workspace.onDidOpenTextDocument((each) => each.uri.scheme === SCHEME && assignLanguage(each)),
    );
  }

  /** `violation` is as its audit names it. */
  show(recording: Uri, violation?: string): void {
    /** The workspace, once it is known to be there. */
    let folder: string | undefined;
    this.panel.show({
      file: recording,
      name: basename(recording.fsPath),
      opensAtFault: violation !== undefined,
      watch: (changed) => {
        // The editor's own watcher sees nothing outside the open folders.
        if (!violation) watchFile(recording.fsPath, { interval: INTERVAL }, changed);
        return Disposable.from(
          this.connection.onStatus((each) => each === folder && changed()),
          { dispose: () => unwatchFile(recording.fsPath, changed) },
        );
      },
      read: async (isShown) => {
        const { trace, remarks, revision, files, workspace } = await this.ask(recording, violation, isShown);
        const own = workspace ? Uri.joinPath(Uri.parse(workspace), TOPOLOGY) : undefined;
        folder ??= own && folderOf(own);
        const isCopy = !own && files.some(({ name }) => name === PROTOCOL);
        const source = own ?? this.keep(recording, revision, files);
        return { trace, source, remarks: isCopy ? [...remarks, RECORDED_TEXT] : remarks };
      },
    });
  }

  dispose(): void {
    this.services.dispose();
  }

  private ask(recording: Uri, violation: string | undefined, follow: boolean): Promise<Recorded> {
    const uri = recording.toString();
    return violation
      ? this.connection.request(violationRequest, { uri, violation })
      : this.connection.request(recordingRequest, { uri, follow });
  }

  /** Makes the recorded text something that an editor can open. */
  private keep(recording: Uri, revision: string, files: { name: string; text: string }[]): Uri {
    const folder = Uri.from({ scheme: SCHEME, path: `/${basename(recording.fsPath)}`, query: revision });
    for (const { name, text } of files) {
      this.texts.set(Uri.joinPath(folder, name).toString(), text);
    }
    return Uri.joinPath(folder, TOPOLOGY);
  }
}

async function provideCodeLenses({ uri }: { uri: Uri }): Promise<CodeLens[]> {
  const command = { title: "Show Trace", command: "interlock.showTrace", arguments: [uri.toString()] };
  return (await isRecording(uri)) ? [new CodeLens(new Range(0, 0, 0, 0), command)] : [];
}
