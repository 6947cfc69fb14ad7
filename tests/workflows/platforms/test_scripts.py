from textwrap import indent

import pytest

from interlock.workflows.model import EVERY, ValueType
from interlock.workflows.platforms.scripts import key_edits, parameter_flaws
from tests.workflows.platforms import coze_canvases as coze
from tests.workflows.platforms.dify_apps import app, dsl, imported, node, selectors


def scripted(kind, **data):
    return app(node("a", "tool"), node("b", kind, variables=selectors(order="a.order"), **data))


def python(body):
    return scripted("code", code_language="python3", code=f"def main(order):\n{indent(body, '    ')}\n")


def javascript(body):
    return scripted("code", code_language="javascript", code=f"function main({{order}}) {{\n  {body}\n}}")


def references(value):
    return imported(value).nodes["b"].references


def needed(value):
    """The paths into the variable that must be there."""
    return [each.path[1:] for each in references(value)[1:] if not each.guarded]


@pytest.mark.parametrize(
    ("body", "paths"),
    [
        ("return order['lines'][0]['sku']", [("lines", 0, "sku")]),
        ("who = order['who']\nreturn who['mail']", [("who",), ("who", "mail")]),
        ("return [x['sku'] for x in order['lines']]", [("lines",), ("lines", EVERY, "sku")]),
        ("return order.get('note')", []),
        ("if 'note' in order:\n    return order['note']", []),
        ("if not order:\n    return {}\nreturn order['id']", []),
        ("try:\n    return order['id']\nexcept KeyError:\n    pass", []),
        ("order = {'id': 1}\nreturn order['id']", []),
        ("order['id'] = 1\nreturn order['id']", []),
        ("return lambda order: order['id']", []),
        ("return order[0]", []),
        ("return order['id'", []),
    ],
)
def test_the_keys_that_python_needs(body, paths):
    assert needed(python(body)) == paths


@pytest.mark.parametrize(
    ("body", "paths"),
    [
        ("return {a: order.lines[0].sku.trim()};", [("lines", 0, "sku")]),
        ("return {a: order.note ?? ''};", []),
        ("return {a: order.id", []),
    ],
)
def test_the_keys_that_javascript_needs(body, paths):
    assert needed(javascript(body)) == paths


@pytest.mark.parametrize(
    ("body", "expects"),
    [
        ("return order / 2", ValueType.NUMBER),
        ("return order.lower()", ValueType.STRING),
        ("return order['id']", ValueType.OBJECT),
        ("return order * 2", None),
    ],
)
def test_use_shows_the_type(body, expects):
    assert references(python(body))[0].expects is expects


@pytest.mark.parametrize(
    "value",
    [python("return json.loads(order.strip())['id']"), javascript("return JSON.parse(order).id.trim();")],
)
def test_parsing_is_seen_with_the_path_that_follows(value):
    assert [each.parsed for each in references(value)] == [(), ("id",)]


@pytest.mark.parametrize(
    ("template", "guarded"),
    [
        ("{{ order }}", False),
        ("{{ order | default('') }}", True),
        ("{% if order %}{{ order }}{% endif %}", True),
        ("{{ reorder }}", True),
    ],
)
def test_a_template_depends_on_what_it_prints_untested(template, guarded):
    assert [each.guarded for each in references(scripted("template-transform", template=template))] == [
        guarded
    ]


@pytest.mark.parametrize(
    "text",
    [
        "async def main(args):\n    params = args.params\n    return params['order']['id']",
        "async function main({ params }: Args): Promise<Output> {\n  return params.order.id.trim();\n}",
    ],
)
def test_coze_passes_the_variables_in_params(text):
    script = coze.code("b", text, {}, order="a.order")
    script["data"]["inputs"]["language"] = 3 if " def " in text else 5
    reference = coze.imported(coze.canvas(coze.node("a", 4), script)).nodes["b"].references[-1]
    assert (reference.path, reference.path_spans[-1].text) == (("order", "id"), "id")


@pytest.mark.parametrize(
    ("value", "key", "written"),
    [
        (python("return ['é😀', order['mial']]"), "mail", "mail"),
        (javascript("return ['é😀', order.mial.trim()];"), "mail", "mail"),
        (python("return order['mial']"), "a'] + ['b", "mial"),
        (javascript("return order.mial.trim();"), "e-mail", "mial"),
    ],
)
def test_a_key_is_changed_only_to_one_that_fits_there(value, key, written):
    workflow = imported(value)
    edits = key_edits(workflow.nodes["b"].references[-1], ("order", key))
    assert workflow.document.edited(edits).text == dsl(value).replace("mial", written)


@pytest.mark.parametrize(
    ("text", "flaws"),
    [
        ("def main(a, b=1): pass", []),
        ("def main(**all): pass", []),
        ("def main(): pass", ["has the variable a, which main does not take"]),
        ("def main(a, b): pass", ["has no variable for the parameter b of main"]),
        ("def other(a): pass", ["has code that does not parse, or has no function main"]),
    ],
)
def test_main_must_take_the_variables(text, flaws):
    assert list(parameter_flaws(text, ["a"])) == flaws


def test_code_is_never_run(tmp_path):
    trace = tmp_path / "ran"
    text = f"open({str(trace)!r}, 'w')\ndef main(order):\n    return order['id']"
    assert needed(scripted("code", code=text)) == [("id",)]
    assert not trace.exists()


@pytest.mark.parametrize(
    "body", ["return " + "(" * 3000, "return order" + " + 1" * 2000], ids=["open", "long"]
)
def test_code_that_is_too_deep_to_follow_needs_nothing(body):
    assert needed(python(body)) == []
