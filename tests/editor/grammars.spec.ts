import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createOnigScanner, createOnigString, loadWASM } from "vscode-oniguruma";
import { INITIAL, parseRawGrammar, Registry } from "vscode-textmate";
import manifest from "../../package.json";
import { example, expect, ROOT, test } from "./rig";

const registry = new Registry({
  onigLib: loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => ({
    createOnigScanner,
    createOnigString,
  })),
  loadGrammar: async (scope) => {
    const path = manifest.contributes.grammars.find(({ scopeName }) => scopeName === scope)?.path;
    return path ? parseRawGrammar(readFileSync(join(ROOT, path), "utf8"), path) : null;
  },
});

/** Each token's innermost scope, by its text. A text that stands twice keeps its last scope. */
async function scopes(
  language: "protocol" | "cfg",
  text: string,
): Promise<Record<string, string | undefined>> {
  const grammar = await registry.loadGrammar(`source.interlock.${language}`);
  if (!grammar) throw new Error(`The manifest has no grammar for ${language}.`);
  const found: Record<string, string | undefined> = {};
  let stack = INITIAL;
  for (const line of text.split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, stack);
    stack = ruleStack;
    for (const token of tokens) {
      found[line.slice(token.startIndex, token.endIndex).trim()] = token.scopes
        .at(-1)
        ?.replace(/\.interlock.*/, "");
    }
  }
  return found;
}

test("the algorithm is code, although it stands in a comment", async () => {
  expect(await scopes("protocol", example("review")["Protocol.tla"])).toMatchObject({
    MODULE: "keyword.other",
    "--algorithm": "keyword.other",
    writer_proc: "entity.name.type.process",
    w_index: "entity.name.tag.label",
    acquire_lock: "support.function",
    either: "keyword.control",
    self: "variable.language",
    revise: "string.quoted.double",
    ":=": "keyword.operator",
    "domain:": "storage.type.annotation",
    "write the page and add it to the index": "comment.line",
    ChannelBound: "entity.name.function",
    "\\A": "keyword.operator.word",
    "3": "constant.numeric",
  });
});

test("the macros and fields of stores and tools stand out", async () => {
  expect(await scopes("protocol", example("refund/fixed")["Protocol.tla"])).toMatchObject({
    read: "support.function",
    commit: "support.function",
    call_tool: "support.function",
    ran: "variable.other.property",
    value: "variable.other.property",
    c_retry: "entity.name.tag.label",
    RefundIsApproved: "entity.name.function",
  });
});

test("prose, nested comments and strings do not end or start the algorithm", async () => {
  const text = `(* while we wait
--fair algorithm A { (* one (* two *) three *)
  start: print "*) still text"; await \\E x \\in {1} : TRUE;
} ****)
(* goto (* deep *) nowhere *)
After == 1
====
IF trailing`;
  expect(await scopes("protocol", text)).toMatchObject({
    "while we wait": "comment.block",
    three: "comment.block",
    start: "entity.name.tag.label",
    "*) still text": "string.quoted.double",
    await: "keyword.control",
    TRUE: "constant.language",
    nowhere: "comment.block",
    After: "entity.name.function",
    "IF trailing": "comment.block",
  });
});

test("the cfg has keywords, constants and comments", async () => {
  expect(await scopes("cfg", `\\* a note\n${example("review")["Protocol.cfg"]}`)).toMatchObject({
    "a note": "comment.line",
    CONSTANTS: "keyword.other",
    INVARIANT: "keyword.other",
    Writer: "variable.other.constant",
    writer: "string.quoted.double",
  });
});
