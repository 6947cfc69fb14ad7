/** Keeps the server's text of each open workflow, and of its assertions, the same as the editor's. */

import { Disposable, type TextDocument, Uri, workspace } from "vscode";
import {
  DidChangeTextDocumentNotification,
  DidCloseTextDocumentNotification,
  DidOpenTextDocumentNotification,
  type LanguageClient,
} from "vscode-languageclient/node";
import { log, reason } from "../log";
import { Relay } from "../relay";
import type { Connection } from "../server/connection";
import { assertionsOf, looksLikeWorkflow } from "./recognise";

export class WorkflowDocuments implements Disposable {
  /** A workflow stays one until it is closed, whatever is typed into it. */
  private readonly workflows = new Set<TextDocument>();
  /** The version that this server has of each file. */
  private readonly sent = new Map<string, number>();
  private readonly services: Disposable;

  constructor(private readonly connection: Connection) {
    this.services = Disposable.from(
      new Relay(this),
      workspace.onDidOpenTextDocument((document) => this.notice(document)),
      workspace.onDidChangeTextDocument(({ document }) => this.notice(document)),
      workspace.onDidCloseTextDocument(({ uri }) => this.sent.has(uri.toString()) && this.client()),
      connection.onReset(() => this.sent.clear()),
      connection.onRunning(() => this.client()),
    );
    for (const document of workspace.textDocuments) this.notice(document);
  }

  /** The workflow that this file is, or whose assertions it holds. */
  workflowOf(file: Uri): TextDocument | undefined {
    const isFile = (uri: Uri) => uri.toString() === file.toString();
    return [...this.workflows].find(({ uri }) => isFile(uri) || isFile(assertionsOf(uri)));
  }

  has(file: Uri): boolean {
    return this.workflowOf(file) !== undefined;
  }

  /** The running client, once it has been sent the present text. */
  async client(): Promise<LanguageClient | undefined> {
    const client = await this.connection.ready();
    if (client) await Promise.all(this.catchUp(client)).catch((error) => log.warn(reason(error)));
    return client;
  }

  dispose(): void {
    this.services.dispose();
  }

  private notice(document: TextDocument): void {
    if (!this.workflows.has(document) && looksLikeWorkflow(document)) this.workflows.add(document);
    if (this.has(document.uri)) void this.client();
  }

  private *catchUp(client: LanguageClient): Iterable<Promise<void>> {
    for (const document of this.workflows) if (document.isClosed) this.workflows.delete(document);
    for (const uri of this.sent.keys()) {
      if (this.has(Uri.parse(uri)) && workspace.textDocuments.some((each) => `${each.uri}` === uri)) continue;
      this.sent.delete(uri);
      yield client.sendNotification(DidCloseTextDocumentNotification.type, { textDocument: { uri } });
    }
    const { asOpenTextDocumentParams, asChangeTextDocumentParams } = client.code2ProtocolConverter;
    for (const document of workspace.textDocuments.filter(({ uri }) => this.has(uri))) {
      const version = this.sent.get(document.uri.toString());
      if (version === document.version) continue;
      this.sent.set(document.uri.toString(), document.version);
      yield version === undefined
        ? client.sendNotification(DidOpenTextDocumentNotification.type, asOpenTextDocumentParams(document))
        : client.sendNotification(
            DidChangeTextDocumentNotification.type,
            asChangeTextDocumentParams(document),
          );
    }
  }
}
