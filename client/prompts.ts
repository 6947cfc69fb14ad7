/** Write Prompts: has the server check the protocol and write a file for each agent, then shows the first. */

import { ProgressLocation, Uri, window } from "vscode";
import { RequestType } from "vscode-languageclient/node";
import type { Place } from "../server/interlock/report/view/types";
import { headline, showFailure } from "./log";
import type { Connection } from "./server/connection";

interface Prompts {
  unverified: string | null;
  files: { agent: string; uri: string; was: string }[];
  warnings: { text: string; at: Place }[];
}

const promptsRequest = new RequestType<{ uri: string; force: boolean }, Prompts, void>("interlock/prompts");
const TITLE = "Write Prompts";
const FORCE = "Write Anyway";

export async function writePrompts(connection: Connection, file: Uri, force = false): Promise<void> {
  const options = { location: ProgressLocation.Notification, title: TITLE, cancellable: true };
  const answer = await window.withProgress(options, (progress, token) =>
    connection.request(promptsRequest, { uri: file.toString(), force }, { progress, token }).then(
      (prompts) => (token.isCancellationRequested ? undefined : prompts),
      (error) => void (token.isCancellationRequested || showFailure(error)),
    ),
  );
  if (!answer) return;
  if (!answer.unverified) return show(answer, force);
  const refusal = headline(`No prompts were written, because ${answer.unverified}.`);
  if (await window.showWarningMessage(refusal, FORCE)) await writePrompts(connection, file, true);
}

async function show({ files, warnings }: Prompts, forced: boolean): Promise<void> {
  const [first] = files;
  if (first) await window.showTextDocument(Uri.parse(first.uri), { preview: false });
  const kept = files.filter(({ was }) => was === "hand-written" || was === "edited-and-outdated");
  const doubts = warnings.map(({ text, at }) => `split-step at line ${at.line}: ${text}.`);
  if (kept.length > 0) {
    const names = kept.map(({ agent }) => `${agent}.md`).join(", ");
    doubts.unshift(`Not replaced, since the text is yours: ${names}. Move a file away to get a new one.`);
  }
  if (forced) doubts.push("The protocol is not verified.");
  const summary = `Prompts up to date: ${files.length - kept.length} of ${files.length}.`;
  // Only a message with a button is shown in full.
  if (doubts.length > 0) void window.showWarningMessage(headline([summary, ...doubts].join(" ")), "OK");
  else void window.showInformationMessage(summary);
}
