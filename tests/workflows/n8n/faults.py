"""Workflows with one fault each. `record.py` runs them, and their patches, in n8n."""

from typing import NamedTuple

from tests.workflows.n8n.canvas import (
    agent,
    chain,
    code,
    data,
    expression,
    fields,
    flow,
    get,
    if_,
    model,
    node,
    post,
    switch,
    tool,
)

e = expression


class Fault(NamedTuple):
    text: str
    node: str
    cause: str
    result: list | None = None
    """What `End` puts out once a rule has patched the workflow. None if no rule should."""


REPLIES = [
    {"request": "GET /busy", "times": 1, "status": 503, "reply": {"message": "Service unavailable"}},
    {"request": "GET /busy", "reply": {"rate": 2}},
    {"request": "GET /limited", "times": 1, "status": 429, "reply": {"message": "Too many requests"}},
    {"request": "GET /limited", "reply": {"rate": 2}},
    {"request": "GET /slow", "delay": 0.6, "reply": {"rate": 2}},
    {"request": "GET /locked", "status": 401, "reply": {"message": "The key has expired"}},
    {"request": "GET /log", "reply": {"job": 4, "error": "disk full"}},
    {"request": "GET /search", "reply": {"hits": []}},
    {"request": "GET /shops", "when": ["Salt%20%26|Salt & "], "reply": {"hits": [{"id": 7}]}},
    {"request": "GET /shops", "reply": {"hits": []}},
    {"request": "GET /stock/A1", "status": 404, "reply": {"message": "No such product here"}},
    {"request": "GET /stock/B7", "reply": {"left": 4}},
    {"request": "POST /notes", "needs": {"text": "string"}},
    {"request": "POST /pay", "needs": {"amount": "number"}},
    {"when": ["user: Extract", "fence"], "reply": '{"size": 2}'},
    {"when": ["user: Extract"], "reply": '```json\n{"size": 2}\n```'},
    {"when": ["user: Measure", "JSON"], "reply": '{"size": 2}'},
    {"when": ["user: Measure"], "reply": "It is of size two."},
    {"when": ["user: Sort", "exactly one"], "reply": "urgent"},
    {"when": ["user: Sort"], "reply": "That one is Urgent."},
    {"when": ["user: Judge", "exactly one"], "reply": "yes"},
    {"when": ["user: Judge"], "reply": "Oui"},
    {"when": ["user: Answer from"], "reply": "Probably a year."},
    {"when": ["user: Count the kettles", "tool: "], "reply": "I found none."},
    {"when": ["user: Count the kettles"], "reply": {"name": "Stock", "arguments": {"sku": "A1"}}},
    {"when": ["user: Describe"], "reply": "A kettle that boils a litre in three minutes."},
    {"when": ["user: Stock of", "tool: "], "reply": "Four are left."},
    {"when": ["user: Stock of", "offered: Stock"], "reply": {"name": "Stock", "arguments": {"sku": "B7"}}},
    {"when": ["user: Stock of"], "reply": "I cannot look that up."},
]

END = node("End", "noOp", 1)
ORDERS = data("Orders", {"id": 1, "total": 30, "status": "paid"}, {"id": 2, "total": 80, "status": "open"})
IDS, TOTALS = [{"id": 1}, {"id": 2}], [{"total": 30}, {"total": 80}]
TAG = fields("Tag", id=("number", e("$json.id")))
LOOP = node("Loop", "splitInBatches", 3, options={})
RATE = fields("End", rate=("number", e("$json.rate")))
SIZE = fields("End", size=("number", e("JSON.parse($json.text).size")))
JOIN = node("Join", "merge", 3.1, mode="combine", fieldsToMatchString="id", options={})
NAMES = data("Names", {"id": 1, "name": "kettle"})
STOCK = tool("Stock", "/stock/{{ $fromAI('sku') }}", "Says how many of a product are left.")


def total(text):
    return fields("End", total=("number", e(text)))


def asking(prompt, *rest, options=None, **more):
    edges = [("Model", "Ask", "ai_languageModel"), *more.get("edges", ())]
    return flow(
        chain("Ask", prompt), *rest, beside=[model(**options or {}), *more.get("beside", ())], edges=edges
    )


REFERENCES = {
    "misspelt-field": Fault(flow(ORDERS, total("$json.totla")), "End", "2.7", TOTALS),
    "field-at-another-depth": Fault(
        flow(data("Hook", {"body": {"total": 30}}), total("$json.total")), "End", "2.7", TOTALS[:1]
    ),
    "renamed-node": Fault(flow(ORDERS, TAG, total("$('Order').item.json.total")), "End", "2.2", TOTALS),
    "no-equals-sign": Fault(
        flow(ORDERS, fields("End", text="Order {{ $json.id }}")),
        "End",
        "2.7",
        [{"text": "Order 1"}, {"text": "Order 2"}],
    ),
    "first-for-all": Fault(flow(ORDERS, TAG, total("$('Orders').first().json.total")), "End", "2.6", TOTALS),
    "dropped-field": Fault(flow(ORDERS, TAG, total("$json.total")), "Tag", "2.7", TOTALS),
    "replaced-by-a-reply": Fault(
        flow(ORDERS, get("Search", "/search"), total("$json.total")), "End", "2.2", TOTALS
    ),
    "unparsed-text": Fault(
        flow(data("Hook", {"body": '{"total": 30}'}), total("$json.body.total")), "End", "2.7", TOTALS[:1]
    ),
    "key-in-code": Fault(
        flow(
            ORDERS,
            code("Shape", "return { sum: $json.total };", each=True),
            code("End", "return { total: $json.total.toFixed(0) * 1 };", each=True),
        ),
        "Shape",
        "2.7",
        TOTALS,
    ),
    "path-in-code": Fault(
        flow(
            data("Cart", {"lines": [{"price": 10}, {"price": 20}]}),
            code(
                "End",
                "let total = 0;\nfor (const line of $json.lines) total += line.prise;\nreturn { total };",
            ),
        ),
        "End",
        "2.7",
        TOTALS[:1],
    ),
    "field-to-split": Fault(
        flow(data("Page", {"orders": IDS}), node("Split", "splitOut", 1, fieldToSplitOut="order"), END),
        "Split",
        "2.7",
        IDS,
    ),
    "untaken-branch": Fault(
        flow(
            data("Order", {"total": 30}),
            if_("Large", "$json.total", "gt", 50, "number"),
            fields("Discount", keep=True, off=5),
            total("$json.total - $('Discount').item.json.off"),
            edges=[("Large", "End", 1)],
        ),
        "End",
        "2.2",
        TOTALS[:1],
    ),
    "lost-pairing": Fault(
        flow(
            ORDERS,
            code("Fan", "return [{ n: 1 }, { n: 2 }, { n: 3 }];"),
            total("$('Orders').item.json.total"),
        ),
        "Fan",
        "2.2",
    ),
}

VALUES = {
    "joined-numbers": Fault(
        flow(ORDERS, fields("Price", net=e("$json.total")), total("$json.net + 5")),
        "Price",
        "2.7",
        [{"total": 35}, {"total": 85}],
    ),
    "text-for-a-service": Fault(
        flow(
            data("Order", {"total": 30}),
            fields("Price", net=e("$json.total")),
            post("Pay", "/pay", e("{ amount: $json.net }")),
            END,
        ),
        "Price",
        "2.7",
        [{"ok": True}],
    ),
    "unescaped-quote": Fault(
        flow(
            data("Note", {"text": 'a 5" nail'}), post("Send", "/notes", '={"text": "{{ $json.text }}"}'), END
        ),
        "Send",
        "2.1",
        [{"ok": True}],
    ),
    "wrong-encoding": Fault(
        flow(
            data("File", {"bytes": "Y2Fmw6k="}),
            code("Decode", "return { text: Buffer.from($json.bytes, 'base64').toString('latin1') };"),
            END,
        ),
        "Decode",
        "1.6",
        [{"text": "café"}],
    ),
    "first-of-nothing": Fault(
        flow(get("Search", "/search"), code("End", "return { id: $json.hits[0].id };")), "End", "2.1", []
    ),
}

GRAPHS = {
    "swapped-loop-outputs": Fault(
        flow(ORDERS, LOOP, TAG, beside=[END], edges=[("Tag", "Loop"), ("Loop", "End", 1)]), "Loop", "2.3", IDS
    ),
    "open-loop": Fault(flow(ORDERS, LOOP, END, beside=[TAG], edges=[("Loop", "Tag", 1)]), "Loop", "2.3", IDS),
    "half-a-merge": Fault(
        flow(ORDERS, JOIN, END, beside=[NAMES], edges=[("Start", "Names")]),
        "Join",
        "2.2",
        [{"id": 1, "total": 30, "status": "paid", "name": "kettle"}],
    ),
    "orphan": Fault(flow(ORDERS, beside=[total("$json.total")]), "End", "2.2", TOTALS),
    "disabled-node": Fault(
        flow(
            ORDERS, fields("Price", net=("number", e("$json.total"))) | {"disabled": True}, total("$json.net")
        ),
        "Price",
        "2.2",
        TOTALS,
    ),
    "misspelt-condition": Fault(
        flow(ORDERS, if_("Paid", "$json.status", "equals", "Paid"), total("$json.total")),
        "Paid",
        "2.4",
        TOTALS[:1],
    ),
    "gap-in-a-switch": Fault(
        flow(
            ORDERS,
            switch("Route", "$json.status", "paid", "void"),
            END,
            beside=[TAG],
            edges=[("Route", "Tag", 1)],
        ),
        "Route",
        "2.4",
    ),
    "call-for-each-item": Fault(
        flow(
            fields("Setup", text="Done"),
            ORDERS,
            post("Send", "/notes", e("{ text: $('Setup').first().json.text }")),
            END,
        ),
        "Send",
        "2.5",
    ),
}

CALLS = {
    "outage": Fault(flow(get("Rates", "/busy"), RATE), "Rates", "3.2", [{"rate": 2}]),
    "swallowed-rate-limit": Fault(
        flow(get("Rates", "/limited") | {"onError": "continueRegularOutput"}, RATE),
        "Rates",
        "3.1",
        [{"rate": 2}],
    ),
    "ignored-status": Fault(
        flow(get("Rates", "/busy", response={"response": {"neverError": True}}), RATE),
        "Rates",
        "3.2",
        [{"rate": 2}],
    ),
    "short-timeout": Fault(flow(get("Rates", "/slow", timeout=300), RATE), "Rates", "3.1", [{"rate": 2}]),
    "ampersand-in-a-url": Fault(
        flow(
            data("Shop", {"name": "Salt & Pepper"}),
            get("Find", "/shops?name={{ $json.name }}"),
            code("End", "return [{ json: { id: $json.hits[0].id } }];"),
        ),
        "Find",
        "1.6",
        [{"id": 7}],
    ),
    "expired-key": Fault(flow(get("Rates", "/locked"), RATE), "Rates", "1.7"),
}

MODELS = {
    "fenced-reply": Fault(asking("Extract the size as JSON.", SIZE), "Ask", "1.2", [{"size": 2}]),
    "prose-for-json": Fault(asking("Measure the kettle.", SIZE), "Ask", "1.5", [{"size": 2}]),
    "off-list-reply": Fault(
        asking(
            "Sort this ticket: the shop is on fire.",
            switch("Route", "$json.text", "urgent", "routine"),
            END,
            beside=[node("File", "noOp", 1)],
            edges=[("Route", "File", 1)],
        ),
        "Ask",
        "1.5",
        [{"text": "urgent"}],
    ),
    "neither-yes-nor-no": Fault(
        asking(
            "Judge this: le toit fuit. Is it urgent? Answer yes or no.",
            if_("Urgent", "$json.text", "contains", "yes"),
            END,
            beside=[node("File", "noOp", 1)],
            edges=[("Urgent", "File", 1)],
        ),
        "Ask",
        "1.3",
        [{"text": "yes"}],
    ),
    "answer-from-nothing": Fault(
        flow(
            get("Search", "/search"),
            fields("Context", text=e("$json.hits.join(' ')")),
            chain("Ask", "=Answer from {{ $json.text }}: how long is the warranty?"),
            END,
            beside=[model()],
            edges=[("Model", "Ask", "ai_languageModel")],
        ),
        "Search",
        "1.7",
    ),
    "guessed-argument": Fault(
        flow(
            agent("Clerk", "Count the kettles.", "Be brief."),
            END,
            beside=[model(), STOCK, tool("Catalogue", "/search", "Lists the products.")],
            edges=[
                ("Model", "Clerk", "ai_languageModel"),
                *((each, "Clerk", "ai_tool") for each in ("Stock", "Catalogue")),
            ],
        ),
        "Clerk",
        "1.1",
    ),
    "cut-off-reply": Fault(
        asking("Describe the kettle.", END, options={"maxTokens": 3}),
        "Model",
        "1.2",
        [{"text": "A kettle that boils a litre in three minutes."}],
    ),
    "loose-tool": Fault(
        flow(
            agent("Clerk", "Stock of B7?", "Use Stock."),
            END,
            beside=[model(), STOCK],
            edges=[("Model", "Clerk", "ai_languageModel")],
        ),
        "Clerk",
        "2.2",
        [{"output": "Four are left."}],
    ),
}

FAULTS = REFERENCES | VALUES | GRAPHS | CALLS | MODELS

HEALTHY = {
    "retry-that-worked": flow(get("Rates", "/busy") | {"retryOnFail": True, "waitBetweenTries": 1}, RATE),
    "handled-empty-result": flow(
        get("Search", "/search"),
        if_("Found", "$json.hits.length", "gt", 0, "number"),
        fields("First", id=e("$json.hits[0].id")),
        beside=[END],
        edges=[("Found", "End", 1)],
    ),
    "handled-error": flow(
        get("Rates", "/locked") | {"onError": "continueErrorOutput"},
        RATE,
        beside=[fields("Default", rate=1)],
        edges=[("Rates", "Default", 1)],
    ),
    "parsed-list": flow(
        data("Feed", {"text": "[1, 2]"}), code("End", "return JSON.parse($json.text).map(n => ({ n }));")
    ),
    "values-that-are-alike": flow(
        data("Event", {"type": "customer.updated"}),
        if_("New", "$json.type", "equals", "customer.created"),
        TAG,
        beside=[END],
        edges=[("New", "End", 1)],
    ),
    "another-kind-of-event": flow(
        data("Event", {"message": {"text": "hello"}}),
        if_("Yes", "$json.callback.data", "equals", "yes"),
        TAG,
        beside=[END],
        edges=[("Yes", "End", 1)],
    ),
    "status-that-is-reported": flow(
        get("Ping", "/busy", response={"response": {"neverError": True, "fullResponse": True}}),
        post("End", "/notes", '={"text": "status {{ $json.statusCode }}"}'),
    ),
    "row-with-an-error-column": flow(get("Log", "/log") | {"onError": "continueRegularOutput"}, END),
    "numbered-requests": flow(
        data("Twins", {"id": 1}, {"id": 1}),
        post("End", "/notes", '={"text": "{{ $json.id }} of {{ $itemIndex }}"}'),
    ),
    "optional-field": flow(ORDERS, total("$json.discount ?? 0")),
    "filter-that-keeps-some": flow(ORDERS, if_("Paid", "$json.status", "equals", "paid"), END),
}
