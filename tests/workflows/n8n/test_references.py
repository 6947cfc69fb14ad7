import pytest

from interlock.workflows.model import EVERY, Pick, Role, ValueType
from tests.workflows.n8n.canvas import code, expression, fields, flow, node
from tests.workflows.n8n.recorded import diagnosed


def only_node(definition):
    return diagnosed(flow(definition)).workflow.nodes[definition["name"]]


def needs(definition):
    """What it reads with no default or test."""
    return {
        (each.node, each.pick, each.path) for each in only_node(definition).references if not each.guarded
    }


@pytest.mark.parametrize(
    ("text", "source", "pick", "path"),
    [
        ("$json.a.b", None, Pick.PAIRED, ("a", "b")),
        ("$json['a b'][2]", None, Pick.PAIRED, ("a b", 2)),
        ("$input.item.json.a", None, Pick.PAIRED, ("a",)),
        ("$input.last().json.a", None, Pick.LAST, ("a",)),
        ("$('Größe').item.json.été", "Größe", Pick.PAIRED, ("été",)),
        ("$('It\\'s').first().json.a", "It's", Pick.FIRST, ("a",)),
        ('$node["Old"].json.a', "Old", Pick.PARALLEL, ("a",)),
        ("$json.a.length", None, Pick.PAIRED, ("a",)),
        ("`x ${$json.a}`", None, Pick.PAIRED, ("a",)),
        ("{ key: $json.a }", None, Pick.PAIRED, ("a",)),
    ],
)
def test_a_reference_is_read_in_each_of_its_spellings(text, source, pick, path):
    assert needs(fields("Set", x=expression(text))) == {(source, pick, path)}


@pytest.mark.parametrize(
    "text",
    [
        "$json.a ?? 0",
        "$json.a || ''",
        "$json.a?.b",
        "$json.a ? $json.a.b : 0",
        "$ifEmpty($json.a, 1)",
        "$('Other').isExecuted ? $('Other').item.json.a : 0",
        "'$json.a'",
    ],
)
def test_what_is_provided_for_is_not_needed(text):
    assert needs(fields("Set", x=expression(text))) == set()


def test_code_is_followed_through_variables_loops_and_patterns():
    text = """
        const { order } = $input.first().json;
        for (const line of order.lines) use(line.price);
        // $json.commented
        return $('Rates').all().map(rate => ({ json: { net: rate.json.value } }));
    """
    assert {(source, path) for source, _, path in needs(code("Code", text))} >= {
        (None, ("order", "lines", EVERY, "price")),
        ("Rates", ("value",)),
    }
    assert all("commented" not in each.path for each in only_node(code("Code", text)).references)
    assert [each.path for each in only_node(code("Code", text)).outputs] == [("net",)]


def test_a_field_that_the_code_sets_itself_is_not_needed():
    assert needs(code("Code", "$json.sum = 1; return { n: $json.sum };", each=True)) == set()


def test_a_method_tells_the_type_and_a_span_covers_the_text_despite_escapes():
    [reference] = only_node(fields("Set", x='="é\n" {{ $json["a"].toFixed(2) }}')).references
    assert reference.expects is ValueType.NUMBER
    assert reference.span.text == '$json[\\"a\\"]'


def test_a_node_of_an_unknown_type_is_kept_with_its_references():
    unknown = only_node(node("Odd", "n8n-nodes-odd.set", 1, deep=[{"value": expression("$json.a")}]))
    assert (unknown.role, [each.path for each in unknown.references]) == (Role.OPAQUE, [("a",)])
