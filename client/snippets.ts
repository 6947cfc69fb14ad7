/**
 * Offers our snippets in our files where their language belongs to someone else. Through the manifest
 * they would turn up in every JSON and TLA+ file.
 */

import {
  CompletionItem,
  CompletionItemKind,
  Disposable,
  languages,
  SnippetString,
  type TextDocument,
} from "vscode";
import protocolSnippets from "../snippets/protocol.json";
import topologySnippets from "../snippets/topology.json";
import { PROTOCOL_LANGUAGE } from "./languages";
import { isOurs, PROTOCOL, TOPOLOGY } from "./workspaces";

type Snippets = Record<string, { prefix: string; description: string; body: string[] }>;

export function registerSnippets(): Disposable {
  return Disposable.from(
    offer(TOPOLOGY, topologySnippets, async (document) => isBlank(document) || isOurs(document.uri)),
    offer(
      PROTOCOL,
      protocolSnippets,
      async (document) => document.languageId !== PROTOCOL_LANGUAGE && isOurs(document.uri),
    ),
  );
}

/** Empty, but for the word that is being completed. */
function isBlank(document: TextDocument): boolean {
  return /^\w*$/.test(document.getText().trim());
}

function offer(file: string, snippets: Snippets, applies: (document: TextDocument) => Promise<boolean>) {
  return languages.registerCompletionItemProvider(
    { scheme: "file", pattern: `**/${file}` },
    { provideCompletionItems: async (document) => ((await applies(document)) ? completions(snippets) : []) },
  );
}

function completions(snippets: Snippets): CompletionItem[] {
  return Object.entries(snippets).map(([name, { prefix, description, body }]) => {
    const item = new CompletionItem({ label: prefix, description: name }, CompletionItemKind.Snippet);
    item.insertText = new SnippetString(body.join("\n"));
    item.documentation = description;
    return item;
  });
}
