/** Design from a description: two questions, Claude's work, and the result in an editor. */

import { Uri, window } from "vscode";
import { askForFolder } from "../newWorkspace";
import type { Connection } from "../server/connection";
import { ask, showSetback } from "./asking";
import { designRequest } from "./messages";

const TITLE = "Design with Claude";

/** Offered again after a failure, so that nobody has to write it twice. */
let unfinished = "";

export async function designWithClaude(connection: Connection): Promise<void> {
  const editor = window.activeTextEditor;
  const description = await window.showInputBox({
    title: TITLE,
    prompt: "Who are the agents, what do they tell each other, and what do they share?",
    value: editor?.document.getText(editor.selection).replace(/\s+/g, " ").trim() || unfinished,
    ignoreFocusOut: true,
  });
  if (!description?.trim()) return;
  unfinished = description;
  const folder = await askForFolder();
  if (!folder || !(await connection.demand())) return;
  const params = { description, folder: Uri.file(folder).toString() };
  const answer = await ask(connection, TITLE, designRequest, params);
  if (!answer) return;
  if (answer.uri) await window.showTextDocument(Uri.parse(answer.uri), { preview: false });
  const draft = answer.uri ? " Its unfinished draft is open." : "";
  if (!answer.finished) return showSetback({ ...answer, message: answer.message + draft });
  unfinished = "";
  // The log has the cost, which would push this out of sight.
  void window.showInformationMessage("The design is verified. Read it to see if it is what you meant.");
}
