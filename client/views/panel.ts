/** A webview beside the source, which can load the extension's own files and nothing else. */

import { Uri, ViewColumn, type WebviewPanel, window } from "vscode";
import { folderOf } from "../workspaces";

export interface Page {
  id: string;
  /** Within the extension. */
  folder: string;
  styles: string[];
  script: string;
}

export function createPanel(extension: Uri, { id, folder, styles, script }: Page): WebviewPanel {
  const root = Uri.joinPath(extension, folder);
  const source = window.visibleTextEditors.find(({ document }) => folderOf(document.uri))?.viewColumn;
  const panel = window.createWebviewPanel(id, "", source ? source + 1 : ViewColumn.Beside, {
    enableScripts: true,
    localResourceRoots: [root],
    retainContextWhenHidden: true,
  });
  const { webview } = panel;
  const address = (file: string) => webview.asWebviewUri(Uri.joinPath(root, file));
  const policy = `default-src 'none'; base-uri 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}`;
  webview.html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
${styles.map((style) => `<link rel="stylesheet" href="${address(style)}">`).join("\n")}
</head>
<body><script type="module" src="${address(script)}"></script></body>
</html>`;
  return panel;
}

/** Two workspaces are often both called `spec`, so that name says too little. */
export function workspaceName(file: Uri): string {
  return (
    file.path
      .split("/")
      .slice(0, -1)
      .findLast((part) => part !== "spec") ?? ""
  );
}
