/** What the extension and the server say to each other beyond standard LSP. */

import { NotificationType, RequestType } from "vscode-languageclient/node";
import type { Trace, Walk } from "../server/interlock/report/view/types";
import type { Graph } from "./webview/graph";
import type { Stressed } from "./webview/stressed";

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
  running?: string[];
}

export interface Recorded {
  trace: Trace;
  remarks: string[];
  revision: string;
  files: { name: string; text: string }[];
  workspace: string | null;
}

export const statusNotification = new NotificationType<Status>("interlock/status");
export const checkRequest = new RequestType<{ uri: string }, null, void>("interlock/check");
export const traceRequest = new RequestType<
  { uri: string; finding?: number },
  { revision: string; trace: Trace | null; choices: string[] },
  void
>("interlock/trace");
export const walkRequest = new RequestType<
  { uri: string; revision?: string | undefined; choices: string[] },
  Walk & { revision: string },
  void
>("interlock/walk");
export const recordingRequest = new RequestType<{ uri: string; follow: boolean }, Recorded, void>(
  "interlock/recording",
);
export const runsNotification = new NotificationType<{ uris: string[] }>("interlock/runs");
export const auditRequest = new RequestType<
  { uri: string },
  { summary: string; violation: string | null },
  void
>("interlock/audit");
export const violationRequest = new RequestType<{ uri: string; violation: string }, Recorded, void>(
  auditRequest.method,
);
export const stressRequest = new RequestType<{ uri: string; budget: number }, Stressed, void>(
  "interlock/stress",
);
export const topologyRequest = new RequestType<{ uri: string }, Graph, void>("interlock/topology");
