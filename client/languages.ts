/**
 * Our languages are tied to no file name in the manifest, since that would take every Protocol.tla
 * from the TLA+ extension. A file gets one only once it is known to be ours.
 */

import { basename } from "node:path";
import { languages, type TextDocument } from "vscode";
import { CFG, PROTOCOL } from "./workspaces";

export const PROTOCOL_LANGUAGE = "interlock-protocol";

/** `unclaimed` is what VS Code calls the file when no extension knows TLA+. */
const LANGUAGES = [
  { file: PROTOCOL, unclaimed: "plaintext", ours: PROTOCOL_LANGUAGE },
  { file: CFG, unclaimed: "properties", ours: "interlock-cfg" },
];

export async function assignLanguage(document: TextDocument): Promise<void> {
  const language = LANGUAGES.find(({ file }) => file === basename(document.fileName));
  if (language?.unclaimed === document.languageId) {
    await languages.setTextDocumentLanguage(document, language.ours);
  }
}
