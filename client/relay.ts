/**
 * Asks the server about files that are known by their content. The language client goes by names alone,
 * and would offer its outline, folding and completion for every JSON file.
 */

import {
  type CodeActionProvider,
  type CodeLensProvider,
  Disposable,
  type DocumentSelector,
  EventEmitter,
  type HoverProvider,
  languages,
  type Uri,
  window,
} from "vscode";
import {
  CodeActionRequest,
  CodeLensRequest,
  HoverRequest,
  type LanguageClient,
} from "vscode-languageclient/node";
import { guarded } from "./repair/snapshot";

interface Claim {
  has(file: Uri): boolean;
  /** Once the server knows of every claimed file. */
  client(): Promise<LanguageClient | undefined>;
}

export class Relay implements Disposable, CodeLensProvider, CodeActionProvider, HoverProvider {
  private readonly changes = new EventEmitter<void>();
  private readonly services: Disposable;
  readonly onDidChangeCodeLenses = this.changes.event;

  constructor(private readonly claim: Claim) {
    const files: DocumentSelector = { scheme: "file" };
    this.services = Disposable.from(
      this.changes,
      languages.registerCodeLensProvider(files, this),
      languages.registerCodeActionsProvider(files, this),
      languages.registerHoverProvider(files, this),
      languages.onDidChangeDiagnostics(({ uris }) => uris.some((uri) => claim.has(uri)) && this.refresh()),
      // An editor drops a pending refresh when it loses the focus, as it does to a view that opens.
      window.onDidChangeActiveTextEditor(() => this.refreshVisible()),
    );
  }

  refresh(): void {
    this.changes.fire();
  }

  provideCodeLenses: CodeLensProvider["provideCodeLenses"] = async ({ uri }, token) => {
    const client = await this.clientFor(uri);
    if (!client) return [];
    const lenses = await client.sendRequest(CodeLensRequest.type, about(uri), token).catch(() => null);
    return client.protocol2CodeConverter.asCodeLenses(lenses, token);
  };

  provideCodeActions: CodeActionProvider["provideCodeActions"] = async ({ uri }, selection, _, token) => {
    if (!this.claim.has(uri)) return [];
    return guarded(uri, async () => {
      const client = await this.claim.client();
      if (!client) return [];
      const range = client.code2ProtocolConverter.asRange(selection);
      const params = { ...about(uri), range, context: { diagnostics: [] } };
      const actions = await client.sendRequest(CodeActionRequest.type, params, token).catch(() => null);
      return client.protocol2CodeConverter.asCodeActionResult(actions ?? [], token);
    });
  };

  provideHover: HoverProvider["provideHover"] = async ({ uri }, at, token) => {
    const client = await this.clientFor(uri);
    if (!client) return undefined;
    const params = { ...about(uri), position: client.code2ProtocolConverter.asPosition(at) };
    const hover = await client.sendRequest(HoverRequest.type, params, token).catch(() => null);
    return client.protocol2CodeConverter.asHover(hover);
  };

  dispose(): void {
    this.services.dispose();
  }

  private refreshVisible(): void {
    if (window.visibleTextEditors.some(({ document }) => this.claim.has(document.uri))) this.refresh();
  }

  private async clientFor(file: Uri): Promise<LanguageClient | undefined> {
    return this.claim.has(file) ? this.claim.client() : undefined;
  }
}

function about(file: Uri) {
  return { textDocument: { uri: file.toString() } };
}
