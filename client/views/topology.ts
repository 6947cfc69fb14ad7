/** The topology view's panel. */

import type { Disposable, Uri, WebviewPanel } from "vscode";
import { reason } from "../log";
import { topologyRequest } from "../messages";
import type { Connection } from "../server/connection";
import type { FromTopology, ToTopology } from "../webview/graph";
import { folderOf } from "../workspaces";
import { createPanel, workspaceName } from "./panel";
import { reveal } from "./source";

const PAGE = {
  id: "interlock.topology",
  folder: "dist/extension",
  styles: ["topology.css"],
  script: "topology.js",
};

export class TopologyPanel implements Disposable {
  private readonly watcher: Disposable;
  private shown: { panel: WebviewPanel; file: Uri } | undefined;
  private updates = 0;

  constructor(
    private readonly connection: Connection,
    private readonly extension: Uri,
  ) {
    this.watcher = connection.onStatus(async (folder) => {
      if (this.shown && folder === folderOf(this.shown.file)) await this.update();
    });
  }

  show(file: Uri) {
    if (this.shown && folderOf(this.shown.file) === folderOf(file)) return this.shown.panel.reveal();
    // A fresh page, so that one workspace's last good picture never stands in for another's.
    this.shown?.panel.dispose();
    const panel = createPanel(this.extension, PAGE);
    panel.title = `Topology: ${workspaceName(file)}`;
    panel.webview.onDidReceiveMessage((message: FromTopology) =>
      message.type === "ready" ? this.update() : reveal(file, message.place, panel.viewColumn),
    );
    panel.onDidDispose(() => {
      this.shown = undefined;
    });
    this.shown = { panel, file };
  }

  dispose(): void {
    this.shown?.panel.dispose();
    this.watcher.dispose();
  }

  private async update(): Promise<void> {
    const [turn, shown] = [++this.updates, this.shown];
    if (!shown) return;
    const message: ToTopology = await this.connection
      .request(topologyRequest, { uri: shown.file.toString() })
      .then(
        (graph) => ({ graph }),
        (error) => ({ problem: reason(error) }),
      );
    if (turn === this.updates && shown === this.shown) await shown.panel.webview.postMessage(message);
  }
}
