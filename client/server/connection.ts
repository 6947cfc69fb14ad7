/** The life of the language server: started on demand, and restarted one at a time. */

import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { type CancellationToken, EventEmitter, type Progress, type SecretStorage, Uri } from "vscode";
import {
  type InitializeParams,
  LanguageClient,
  type RequestParam,
  type RequestType,
  RevealOutputChannelOn,
  State,
  WorkDoneProgress,
} from "vscode-languageclient/node";
import { headline, log, reason, showFailure } from "../log";
import { type Status, statusNotification } from "../messages";
import { modelEnvironment } from "../repair/access";
import { guardQuickFixes } from "../repair/snapshot";
import { initializationOptions } from "../settings";
import { FILE_PATTERN, folderOf } from "../workspaces";
import type { Installer } from "./installer";
import { locateServer } from "./locate";
import { NEUTRAL_FOLDER } from "./programs";

/** How the user follows a long request, and cancels it. */
interface Watcher {
  progress: Progress<{ message?: string }>;
  token: CancellationToken;
}

class Client extends LanguageClient {
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { interlockViews: true, interlockClaude: true };
  }

  /** Keeps the library's own failures, such as "Pending response rejected", to the log. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  async sendWatched<Answer>(method: string, params: unknown, { progress, token }: Watcher): Promise<Answer> {
    const workDoneToken = randomUUID();
    const listener = this.onProgress(WorkDoneProgress.type, workDoneToken, (event) => progress.report(event));
    try {
      return await this.sendRequest(method, Object.assign({ workDoneToken }, params), token);
    } finally {
      listener.dispose();
    }
  }
}

export class Connection {
  private readonly statuses = new EventEmitter<string>();
  private readonly latestStatuses = new Map<string, Status>();
  private readonly troubles = new EventEmitter<string | undefined>();
  private readonly starts = new EventEmitter<void>();
  /** Fires with the folder that has a new status. */
  readonly onStatus = this.statuses.event;
  /** Fires when a server starts or goes, which voids its statuses, with the reason if none runs. */
  readonly onReset = this.troubles.event;
  /** Fires when a new server is ready. It knows nothing that the last one was told. */
  readonly onRunning = this.starts.event;

  private client: Client | undefined;
  private program: string | undefined;
  private latestStart: Promise<void> | undefined;
  private requests = 0;

  constructor(
    private readonly installer: Installer,
    private readonly secrets: SecretStorage,
  ) {
    this.onReset(() => this.latestStatuses.clear());
  }

  statusOf(file: Uri): Status | undefined {
    return this.latestStatuses.get(folderOf(file) ?? "");
  }

  /** Fails with the server's own words if it answers with a problem. */
  async request<Params, Answer>(
    type: RequestType<Params, Answer, void>,
    params: RequestParam<Params>,
    watcher?: Watcher,
  ): Promise<Answer> {
    const client = await this.ready();
    if (!client) throw new Error("The Interlock server is not running.");
    const answer = await (watcher
      ? client.sendWatched<Answer>(type.method, params, watcher)
      : client.sendRequest(type, params));
    if (answer instanceof Object && "problem" in answer) throw new Error(String(answer.problem));
    return answer;
  }

  /** For a user's command: starts the server, or offers to install it. Returns its program if it runs. */
  async demand(): Promise<string | undefined> {
    if (!this.latestStart || !(await this.ready())) await this.restart({ byUser: true });
    return (await this.ready()) && this.program;
  }

  /** The running client, once any start has ended. The first call starts the server. */
  async ready(): Promise<Client | undefined> {
    await (this.latestStart ?? this.restart({ byUser: false }));
    return this.client?.isRunning() ? this.client : undefined;
  }

  /** Applies new settings, trust or a new key, without starting a server that nobody has needed. */
  async reconfigure(): Promise<void> {
    if (this.latestStart) await this.restart({ byUser: false });
  }

  restart({ byUser }: { byUser: boolean }): Promise<void> {
    const request = ++this.requests;
    this.latestStart = Promise.resolve(this.latestStart).then(async () => {
      if (request !== this.requests) return;
      try {
        await this.stop();
        await this.start(byUser);
      } catch (error) {
        this.troubles.fire(headline(error));
        showFailure(error);
      }
    });
    return this.latestStart;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    this.troubles.fire(undefined);
    await client?.dispose().catch((error) => log.warn(reason(error)));
  }

  private async start(byUser: boolean): Promise<void> {
    const program = (await locateServer()) ?? (await this.installer.server());
    if (program === undefined) {
      this.troubles.fire("The Interlock server is not installed.");
      // An offer may stay unanswered for ever, so nothing waits for it.
      void this.installer.offer(byUser).then((agreed) => (agreed ? this.reconfigure() : undefined));
      return;
    }
    log.info(`Starting ${program}`);
    this.program = program;
    this.client = this.createClient(program, await modelEnvironment(this.secrets));
    try {
      await this.client.start();
    } catch {
      await this.stop();
      throw new Error(`The Interlock server did not start. The log has the output of ${program}.`);
    }
  }

  private createClient(program: string, env: Record<string, string>): Client {
    const client = new Client(
      "interlock",
      "Interlock",
      { command: program, args: ["lsp"], options: { cwd: NEUTRAL_FOLDER, env } },
      {
        // The server registers for changes on disk itself.
        documentSelector: [{ scheme: "file", pattern: FILE_PATTERN }],
        initializationOptions,
        initializationFailedHandler: () => false,
        middleware: guardQuickFixes,
        outputChannel: log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
    client.onNotification(statusNotification, (status) => {
      const folder = resolve(Uri.parse(status.folder).fsPath);
      this.latestStatuses.set(folder, status);
      this.statuses.fire(folder);
    });
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client) return;
      if (newState === State.Running) this.starts.fire();
      else this.troubles.fire(newState === State.Starting ? undefined : "The Interlock server has stopped.");
    });
    return client;
  }
}
