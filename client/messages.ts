/** What the extension and the server say to each other beyond standard LSP. */

import { NotificationType, RequestType } from "vscode-languageclient/node";

export interface InitializationOptions {
  java: string | undefined;
  jar: string | undefined;
  timeout: number | undefined;
  lintOnly: boolean;
}

export interface EngineResult {
  name: string;
  verdict: string;
  states: number | null;
  seconds: number;
}

export interface Status {
  folder: string;
  state: "checking" | "unchecked" | "verified" | "violated" | "invalid" | "inconclusive";
  detail: string;
  engines: EngineResult[];
}

export const statusNotification = new NotificationType<Status>("interlock/status");
export const checkRequest = new RequestType<{ uri: string }, null, void>("interlock/check");
