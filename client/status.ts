/** The verdict for the active file's folder, in the status bar. */

import { resolve } from "node:path";
import { Disposable, StatusBarAlignment, ThemeColor, Uri, window, workspace } from "vscode";
import type { EngineResult, Status } from "./messages";
import type { Connection } from "./server/connection";
import { folderOf, isOurs, watchWorkspaces } from "./workspaces";

interface Look {
  icon: string;
  background?: "errorBackground" | "warningBackground";
  click: { command: string; hint: string };
}

type View = Look & { label: string; details: string[] };

const CHECK = { command: "interlock.check", hint: "check now" };
const PROBLEMS = { command: "workbench.action.problems.focus", hint: "see the problems" };
const LOG = { command: "interlock.showLog", hint: "see the log" };
const TRUST = { command: "workbench.trust.manage", hint: "manage trust" };
const RESTART = { command: "interlock.restartServer", hint: "install or start it" };

const LOOKS: Record<Status["state"], Look> = {
  checking: { icon: "sync~spin", click: LOG },
  unchecked: { icon: "circle-large-outline", click: CHECK },
  verified: { icon: "pass-filled", click: CHECK },
  violated: { icon: "error", background: "errorBackground", click: PROBLEMS },
  invalid: { icon: "circle-slash", background: "errorBackground", click: PROBLEMS },
  inconclusive: { icon: "question", background: "warningBackground", click: PROBLEMS },
};

export class StatusItem implements Disposable {
  private readonly item = window.createStatusBarItem("verdict", StatusBarAlignment.Left);
  private readonly statuses = new Map<string, Status>();
  private readonly subscriptions: Disposable;
  private trouble: string | undefined;

  constructor(connection: Connection) {
    this.item.name = "Interlock";
    this.subscriptions = Disposable.from(
      this.item,
      window.onDidChangeActiveTextEditor(() => this.render()),
      watchWorkspaces(() => void this.render()),
      connection.onStatus((status) => {
        this.statuses.set(resolve(Uri.parse(status.folder).fsPath), status);
        void this.render();
      }),
      connection.onReset((trouble) => {
        this.statuses.clear();
        this.trouble = trouble;
        void this.render();
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async render(): Promise<void> {
    const editor = window.activeTextEditor;
    const ours = editor !== undefined && (await isOurs(editor.document.uri));
    if (editor !== window.activeTextEditor) return;
    const view = ours ? this.view(editor.document.uri) : undefined;
    if (!view) return this.item.hide();

    this.item.text = `$(${view.icon}) Interlock: ${view.label}`;
    this.item.tooltip = [...view.details, `Click to ${view.click.hint}.`].filter(Boolean).join("\n");
    this.item.backgroundColor = view.background && new ThemeColor(`statusBarItem.${view.background}`);
    this.item.command = view.click.command;
    this.item.show();
  }

  private view(uri: Uri): View | undefined {
    if (this.trouble) return troubleView(this.trouble);
    const folder = folderOf(uri);
    const status = folder === undefined ? undefined : this.statuses.get(folder);
    return status && statusView(status);
  }
}

function troubleView(trouble: string): View {
  return {
    icon: "plug",
    background: "warningBackground",
    click: RESTART,
    label: "no server",
    details: [trouble],
  };
}

function statusView({ state, detail, engines }: Status): View {
  if (state === "unchecked" && !workspace.isTrusted) {
    const details = ["Protocols are checked only in a trusted workspace."];
    return { icon: "shield", click: TRUST, label: "lint only", details };
  }
  // A newer server may know more states than we do.
  return {
    ...(LOOKS[state] ?? LOOKS.inconclusive),
    label: state,
    details: [detail, ...engines.map(summary)],
  };
}

function summary({ name, verdict, states, seconds }: EngineResult): string {
  const size = states ? `${states.toLocaleString("en")} states, ` : "";
  return `${name}: ${verdict} (${size}${seconds.toFixed(2)} s)`;
}
