import { execFileSync, spawnSync } from "node:child_process";
import protocolSnippets from "../../snippets/protocol.json";
import topologySnippets from "../../snippets/topology.json";
import { expect, SERVER, test } from "./rig";

const SNIPPETS = [...Object.values(protocolSnippets), ...Object.values(topologySnippets)];

/** What a snippet inserts when the user types `names` into its first placeholders and accepts the rest. */
function expand(prefix: string, ...names: string[]): string {
  const body = SNIPPETS.find((snippet) => snippet.prefix === prefix)?.body;
  if (!body) throw new Error(`No snippet has the prefix ${prefix}.`);
  const values = ["", ...names];
  return body
    .join("\n")
    .replace(/\$\{(\d+)(?::([^}]*))?\}|\$0/g, (_, stop = 0, preset) => (values[stop] ??= preset))
    .replaceAll("\\\\", "\\");
}

function topology(agents: string[], resources: string[], channels: string[][], more = ""): string {
  return `{
    "agents": [${agents.map((id) => expand("agent", id))}],
    "resources": [${resources}],
    "channels": [${channels.map((names) => expand("channel", ...names))}]${more}
  }`;
}

/** Each body is one agent's, in the topology's order. */
const SYSTEMS = {
  "request and reply, with critical sections": {
    ir: expand("topology"),
    bodies: [
      `${expand("critical")}\n${expand("request")}`,
      `${expand("critical", "tidy")}\n${expand("reply")}`,
    ],
  },
  "fan-out and join": {
    ir: topology(
      ["lead", "first", "second"],
      [],
      ["first", "second"].flatMap((worker) => [
        [`to_${worker}`, "lead", worker, "request"],
        [`from_${worker}`, worker, "lead", "reply"],
      ]),
    ),
    bodies: [
      expand("fanout"),
      expand("reply", "first", "to_first", "search", "from_first"),
      expand("reply", "second", "to_second", "search", "from_second"),
    ],
  },
  "review loop": {
    ir: topology(
      ["worker", "reviewer"],
      [expand("lock"), expand("counter")],
      [[], ["reviews", "reviewer", "worker", 'accept", "revise']],
    ),
    bodies: [
      `${expand("submit")}\n${expand("critical", "list", "index")}`,
      `${expand("review")}\n take: acquire_counter(slots);\n give: release_counter(slots);`,
    ],
  },
  "team with stores and tools": {
    ir: topology(
      ["planner", "buyer"],
      [],
      [],
      `, "stores": [${expand("store")}, ${expand("retractable")}],
      "tools": [${[expand("tool"), ...["book", "upload", "announce", "search"].map((id) => expand("tool", id, "repeatable", "false"))]}]`,
    ),
    bodies: [
      [expand("update"), expand("propose"), expand("sequence"), "last: change_tool(search);"].join("\n"),
      [
        expand("retry"),
        expand("usetool"),
        expand("update", "spend"),
        "look: read(plan, msg); drop: forget();",
        expand("final"),
      ].join("\n"),
    ],
  },
  "team with contracts and policies": {
    ir: topology(
      ["worker"],
      [],
      [
        ["requests", "client", "worker", "request"],
        ["replies", "worker", "client", "reply"],
      ],
      `, "contracts": [${["contract", "preceded", "followed", "atmost", "never"].map((each) => expand(each))}],
      "policies": [${["mask", "block", "escalate"].map((each) => expand(each))}]`,
    ).replace('"agents": [', '"agents": [{ "id": "client", "tools": ["pay", "verify"] }, '),
    bodies: [expand("request"), expand("reply")],
  },
  "team that gives up": {
    ir: expand("topology"),
    bodies: [
      `ask: send(requests, "request");\n${expand("timeout")}\n${expand("trylock")}`,
      `${expand("critical")}\n${expand("reply")}`,
    ],
  },
};

for (const [name, { ir, bodies }] of Object.entries(SYSTEMS)) {
  test(`snippets alone make a verified ${name}`, ({ machine }) => {
    machine.write({ "ir.json": ir });
    execFileSync(SERVER, ["scaffold", machine.project]);
    const remaining = [...bodies];
    const protocol = machine
      .read("Protocol.tla")
      .replaceAll(
        'variables msg = ""',
        `variables msg = ""${name.startsWith("team") ? ', seen = 0, result = "", ok = FALSE' : ""}`,
      )
      .replace(/\\\* TODO.*?skip;/gs, () => `skip;\n${remaining.shift()}`);
    expect(remaining).toEqual([]);
    machine.write({ "Protocol.tla": protocol });
    // This adds the macros that give up, once they are called.
    execFileSync(SERVER, ["scaffold", machine.project]);

    const { stdout } = spawnSync(SERVER, ["check", "--json", machine.project], { encoding: "utf8" });
    expect(JSON.parse(stdout).results).toMatchObject([{ verdict: "verified", findings: [] }]);
  });
}
