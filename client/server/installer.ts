/** The user's side of the private environment: consent and progress. */

import { type ExtensionContext, ProgressLocation, window } from "vscode";
import { reason } from "../log";
import { PrivateEnvironment } from "./environment";

const OFFERED = "installOffered";

export class Installer {
  private readonly environment: PrivateEnvironment;
  private accepted = false;

  constructor(private readonly context: ExtensionContext) {
    const wheelFolder = context.asAbsolutePath("dist/extension");
    this.environment = new PrivateEnvironment(context.globalStorageUri.fsPath, wheelFolder);
  }

  /** The private server, installed or brought up to date first if the user has agreed to have one. */
  async server(): Promise<string | undefined> {
    const installed = await this.environment.server();
    if (installed) return installed;
    return this.accepted || (await this.environment.wasInstalled()) ? this.install() : undefined;
  }

  /** Asks once for good, and after that only `again`. Returns whether the user agreed. */
  async offer(again: boolean): Promise<boolean> {
    if (this.context.globalState.get(OFFERED) && !again) return false;
    await this.context.globalState.update(OFFERED, true);
    const choice = await window.showInformationMessage(
      "Interlock needs its server to check protocols. Install it into a private Python environment? " +
        "pip will download the packages that it uses, Java among them.",
      "Install",
      "Not Now",
    );
    this.accepted = choice === "Install";
    return this.accepted;
  }

  private async install(): Promise<string | undefined> {
    this.accepted = false;
    return window.withProgress(
      {
        location: ProgressLocation.Notification,
        title: "Installing the Interlock server",
        cancellable: true,
      },
      async (progress, token) => {
        const abort = new AbortController();
        token.onCancellationRequested(() => abort.abort());
        try {
          return await this.environment.install((message) => progress.report({ message }), abort.signal);
        } catch (error) {
          if (token.isCancellationRequested) return undefined;
          throw new Error(`The Interlock server was not installed: ${reason(error)}`);
        }
      },
    );
  }
}
