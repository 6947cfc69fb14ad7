/** What the server needs to reach Claude. It travels in the environment, since LSP messages can be traced. */

import { type SecretStorage, window, workspace } from "vscode";
import { log, reason } from "../log";
import { SECTION } from "../settings";

const API_KEY = "anthropicApiKey";

/** What is not set here is left to the Anthropic SDK's own look-up. */
export async function modelEnvironment(secrets: SecretStorage): Promise<Record<string, string>> {
  if (!workspace.isTrusted) return {};
  const settings = workspace.getConfiguration(SECTION);
  const values = {
    ANTHROPIC_API_KEY: await storedKey(secrets),
    ANTHROPIC_BASE_URL: settings.get("baseUrl"),
    INTERLOCK_MODEL: settings.get("model"),
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      typeof value === "string" && value.trim() ? [[name, value.trim()]] : [],
    ),
  );
}

export async function setApiKey(secrets: SecretStorage): Promise<void> {
  const answer = await window.showInputBox({
    title: "Anthropic API key",
    prompt: "It is kept in VS Code's secret storage.",
    password: true,
    ignoreFocusOut: true,
    // Node would refuse to start the server with some of these, and quote the key in its error.
    validateInput: (text) => (/^[!-~]*$/.test(text.trim()) ? undefined : "No key has such a character."),
  });
  if (!answer?.trim()) return;
  await secrets.store(API_KEY, answer.trim());
  void window.showInformationMessage("The API key is stored.");
}

export async function clearApiKey(secrets: SecretStorage): Promise<void> {
  await secrets.delete(API_KEY);
  void window.showInformationMessage("Interlock keeps no API key now.");
}

/** A locked keyring must not keep the server from checking. */
async function storedKey(secrets: SecretStorage): Promise<string | undefined> {
  try {
    return await secrets.get(API_KEY);
  } catch (error) {
    log.warn(`The secret storage cannot be read: ${reason(error)}`);
    return undefined;
  }
}
