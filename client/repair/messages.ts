/** The requests that may call Claude. None of them carries the key. */

import { RequestType, type WorkspaceEdit } from "vscode-languageclient/node";

export interface Reply {
  message: string;
  failure: string | null;
  rounds: number;
  tokens: { input: number; output: number };
}

export const repairRequest = new RequestType<
  { uri: string; finding: number },
  Reply & { title: string | null; edit: WorkspaceEdit | null },
  void
>("interlock/repair");
export const diagnoseRequest = new RequestType<
  { uri: string; run: string | null; task?: string; claude?: boolean },
  Reply & { edited?: boolean },
  void
>("interlock/diagnose");
export const designRequest = new RequestType<
  { description: string; folder: string },
  Reply & { finished: boolean; uri: string | null },
  void
>("interlock/design");
