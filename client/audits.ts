/** Tells the server which recordings and spans are open. It reads them itself, since they may be huge. */

import { basename } from "node:path";
import { Disposable, TabInputText, type Uri, window, workspace } from "vscode";
import { headline } from "./log";
import { auditRequest, runsNotification } from "./messages";
import { Relay } from "./relay";
import { holdsRuns } from "./runs";
import type { Connection } from "./server/connection";

export class Audits implements Disposable {
  private readonly open = new Set<string>();
  private readonly relay = new Relay({
    has: (file) => this.has(file),
    client: () => this.connection.ready(),
  });
  private readonly services: Disposable;

  constructor(private readonly connection: Connection) {
    this.services = Disposable.from(
      this.relay,
      window.tabGroups.onDidChangeTabs(() => this.followTabs()),
      workspace.onDidGrantWorkspaceTrust(() => this.followTabs()),
      connection.onRunning(() => this.open.size && this.announce()),
    );
    void this.followTabs();
  }

  /** Audits a file now, whatever it looks like, and gives its first violation. With none, it says so. */
  async run(file: Uri): Promise<string | null> {
    const uri = file.toString();
    this.open.add(uri);
    await this.announce();
    const { summary, violation } = await this.connection.request(auditRequest, { uri });
    if (!violation) void window.showInformationMessage(headline(`${basename(file.fsPath)}: ${summary}`));
    return violation;
  }

  dispose(): void {
    this.services.dispose();
  }

  private readonly has = (file: Uri) => this.open.has(file.toString());

  /** By tabs, since an extension is given no document for a very large file. */
  private async followTabs(): Promise<void> {
    if (!workspace.isTrusted) return;
    const unknown = filesInTabs().filter((file) => !this.has(file));
    const found = await Promise.all(unknown.map(async (file) => ((await holdsRuns(file)) ? [file] : [])));
    const [before, inTabs] = [[...this.open].join(), filesInTabs().map(String)];
    for (const file of found.flat()) this.open.add(file.toString());
    for (const uri of this.open) if (!inTabs.includes(uri)) this.open.delete(uri);
    if ([...this.open].join() !== before) await this.announce();
  }

  private async announce(): Promise<void> {
    const client = await this.connection.ready();
    await client?.sendNotification(runsNotification, { uris: [...this.open] });
    this.relay.refresh();
  }
}

function filesInTabs(): Uri[] {
  const inputs = window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
  return inputs.flatMap((input) => (input instanceof TabInputText ? [input.uri] : []));
}
