/** Repair with Claude: ask, show the diff, and apply it if the user agrees. */

import type { Uri } from "vscode";
import { headline } from "../log";
import type { Connection } from "../server/connection";
import { folderOf } from "../workspaces";
import { ask, showSetback, withCost } from "./asking";
import { repairRequest } from "./messages";
import type { Review } from "./review";
import { applyFix, takeSnapshot } from "./snapshot";

export async function repairWithClaude(
  connection: Connection,
  review: Review,
  file: Uri,
  finding = 0,
): Promise<void> {
  const snapshot = await takeSnapshot(file);
  const title = folderOf(file) ? "Repair with Claude" : "Fix with Claude";
  const answer = await ask(connection, title, repairRequest, { uri: file.toString(), finding });
  if (!answer) return;
  const edit = await (await connection.ready())?.protocol2CodeConverter.asWorkspaceEdit(answer.edit);
  if (!edit) return showSetback(answer);
  const tabs = edit.size > 1 ? ` It changes ${edit.size} files, each shown in its own tab.` : "";
  const summary = headline(`${answer.title?.replace(/\.$/, "")}. ${withCost(answer)}${tabs}`);
  if (await review.approves(edit, summary)) await applyFix(edit, snapshot);
}
