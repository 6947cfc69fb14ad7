/** What every request to Claude has in common: progress, a cancel button, and how a failure reads. */

import { commands, ProgressLocation, window } from "vscode";
import type { RequestParam, RequestType } from "vscode-languageclient/node";
import { headline, log, showFailure } from "../log";
import type { Connection } from "../server/connection";
import type { Reply } from "./messages";

const SET_KEY = "Set API Key";

/** Undefined if the user cancelled, or has been told why there is no answer. */
export async function ask<Params extends object, Answer extends Reply>(
  connection: Connection,
  title: string,
  type: RequestType<Params, Answer, void>,
  params: RequestParam<Params>,
): Promise<Answer | undefined> {
  const options = { location: ProgressLocation.Notification, title, cancellable: true };
  return window.withProgress(options, async (progress, token) => {
    try {
      const answer = await connection.request(type, params, { progress, token });
      log.info(`${title}: ${withCost(answer)}`);
      return token.isCancellationRequested ? undefined : answer;
    } catch (error) {
      if (!token.isCancellationRequested) showFailure(error);
      return undefined;
    }
  });
}

export function withCost({ message, rounds, tokens }: Reply): string {
  if (rounds === 0) return message;
  const [input, output] = [tokens.input, tokens.output].map((count) => count.toLocaleString("en"));
  return `${message} (${rounds} ${rounds === 1 ? "round" : "rounds"}; ${input} tokens in, ${output} out)`;
}

export async function showSetback(reply: Reply): Promise<void> {
  const hasNoKey = reply.failure === "no-key";
  // The server's own advice is to set an environment variable.
  const text = hasNoKey ? "There is no API key for Claude." : headline(withCost(reply));
  const buttons = hasNoKey || reply.failure === "bad-key" ? [SET_KEY] : [];
  if (await window.showErrorMessage(text, ...buttons)) await commands.executeCommand("interlock.setApiKey");
}
