/** The requests that call Claude. None of them carries the key. */

import { RequestType, type WorkspaceEdit } from "vscode-languageclient/node";

export interface Reply {
  message: string;
  failure: string | null;
  rounds: number;
  tokens: { input: number; output: number };
}

export const repairRequest = new RequestType<
  { uri: string },
  Reply & { title: string | null; edit: WorkspaceEdit | null },
  void
>("interlock/repair");
export const designRequest = new RequestType<
  { description: string; folder: string },
  Reply & { finished: boolean; uri: string | null },
  void
>("interlock/design");
