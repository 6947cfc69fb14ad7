/** The verdict for the active file's folder, in the status bar. */

import { Disposable, StatusBarAlignment, ThemeColor, type Uri, window, workspace } from "vscode";
import { type EngineResult, type Status, traceRequest } from "./messages";
import type { Connection } from "./server/connection";
import { currentFile, isOurs, watchWorkspaces } from "./workspaces";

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

/** The verdict, and beside it the way to the trace when there is one. */
export class StatusItem implements Disposable {
  private readonly item = window.createStatusBarItem("verdict", StatusBarAlignment.Left, 1);
  private readonly traceItem = window.createStatusBarItem("trace", StatusBarAlignment.Left, 0.9);
  private readonly subscriptions: Disposable;
  private trouble: string | undefined;
  private renders = 0;

  constructor(private readonly connection: Connection) {
    this.item.name = "Interlock";
    this.traceItem.name = "Interlock Trace";
    this.traceItem.text = "$(debug-alt) Show trace";
    this.traceItem.tooltip = "Step through the schedule that goes wrong.";
    this.traceItem.command = "interlock.showTrace";
    this.subscriptions = Disposable.from(
      this.item,
      this.traceItem,
      window.onDidChangeActiveTextEditor(() => this.render()),
      window.onDidChangeVisibleTextEditors(() => this.render()),
      watchWorkspaces(() => void this.render()),
      connection.onStatus(() => this.render()),
      connection.onReset((trouble) => {
        this.trouble = trouble;
        void this.render();
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async render(): Promise<void> {
    const [turn, file] = [++this.renders, currentFile()];
    const ours = file !== undefined && (await isOurs(file));
    if (turn !== this.renders) return;
    const status = ours ? this.connection.statusOf(file) : undefined;
    this.show(ours && this.trouble ? troubleView(this.trouble) : status && statusView(status));

    const traced = ours && status?.state === "violated" && (await this.hasTrace(file));
    if (turn === this.renders) this.traceItem[traced ? "show" : "hide"]();
  }

  private show(view: View | undefined) {
    if (!view) return this.item.hide();
    this.item.text = `$(${view.icon}) Interlock: ${view.label}`;
    this.item.tooltip = [...view.details, `Click to ${view.click.hint}.`].filter(Boolean).join("\n");
    this.item.backgroundColor = view.background && new ThemeColor(`statusBarItem.${view.background}`);
    this.item.command = view.click.command;
    this.item.show();
  }

  /** A fault that is found by reading the text has none. */
  private async hasTrace(file: Uri): Promise<boolean> {
    const answer = await this.connection.request(traceRequest, { uri: file.toString() }).catch(() => null);
    return Boolean(answer?.trace);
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

function statusView({ state, detail, engines, running = [] }: Status): View {
  if (state === "unchecked" && !workspace.isTrusted) {
    const details = ["Protocols are checked only in a trusted workspace."];
    return { icon: "shield", click: TRUST, label: "lint only", details };
  }
  const spoken = engines.map(({ name }) => engineName(name)).join(" + ");
  const awaited = running.length ? `${running.map(engineName).join(" + ")} running` : "";
  const voices = [spoken, awaited].filter(Boolean).join(", ");
  // A newer server may know more states than we do.
  return {
    ...(LOOKS[state] ?? LOOKS.inconclusive),
    label: voices ? `${state} (${voices})` : state,
    details: [detail, ...engines.map(summary)],
  };
}

function engineName(name: string): string {
  return name === "tlc" ? "TLC" : name;
}

function summary({ name, verdict, states, seconds }: EngineResult): string {
  const size = states ? `${states.toLocaleString("en")} states, ` : "";
  return `${engineName(name)}: ${verdict} (${size}${seconds.toFixed(2)} s)`;
}
