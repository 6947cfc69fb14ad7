/** Which files may be workflows, as far as that can be told before a server runs. The server has the last word. */

import { Range, type TextDocument, type Uri } from "vscode";
import { folderOf } from "../workspaces";

const SUFFIX = /\.(json|ya?ml)$/i;
const START = 500_000;

/** For n8n, Coze and Dify: the signs that a definition shows, also when it is cut short. */
const SIGNS = [
  [/"nodes"\s*:\s*\[/, /"type"\s*:\s*"(@[\w.-]+\/)?n8n-nodes-[\w-]+\./],
  [/"nodes"\s*:\s*\[/, /"nodeMeta"\s*:/],
  [/^app:/m, /^kind: *["']?app\b|^workflow:/m, /^ +mode: *["']?(workflow|advanced-chat)/m],
];
/** An n8n execution holds the workflow that it ran. */
const RUN = /"runData"\s*:/;

export function looksLikeWorkflow(document: TextDocument): boolean {
  const { uri } = document;
  if (uri.scheme !== "file" || !SUFFIX.test(uri.path) || folderOf(uri)) return false;
  const start = document.getText(new Range(document.positionAt(0), document.positionAt(START)));
  return SIGNS.some((signs) => signs.every((sign) => sign.test(start))) && !RUN.test(start);
}

/** `flow.assertions.json` is beside `flow.json`. */
export function assertionsOf(workflow: Uri): Uri {
  return workflow.with({ path: workflow.path.replace(SUFFIX, ".assertions.json") });
}
