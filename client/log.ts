import { window } from "vscode";

export const log = window.createOutputChannel("Interlock", { log: true });

export function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Tells the user what failed. The first line is shown; the log gets all of it. */
export function showFailure(error: unknown): void {
  log.error(reason(error));
  void window.showErrorMessage(headline(error), "Show Log").then((choice) => choice && log.show());
}

export function headline(error: unknown): string {
  // A notification turns [text](command:...) into a link, and messages quote paths and programs' output.
  return reason(error).replace(/\n.*/s, "").replaceAll("](", "] (");
}
