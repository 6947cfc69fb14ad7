"""No text and no offset makes a request fail, or answer with a range that an editor would refuse."""

from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest

from interlock import language
from interlock.protocol import analyse
from tests.language.fixtures import EXAMPLES, applied, changed, sources, team

PIECES = [
    *'"(){}[],;:.\\\n\r\t\0😀', "(*", "*)", "\\*", "<<", ">>", "==", "====", "//", "/*", "|->", "\\A ",
    " LET ", " IN ", " process ", " macro ", " define ", " fair ", " variables ", " goto ", "send(",
    " with ", '"agents":', '"id":', '" ":', '"labels":', " CONSTANTS ", "\\u12", "\ud800",
]  # fmt: skip


def damaged(files, random):
    victim = random.choice(sources(files))
    text, spot = victim.text, 0
    for _ in range(random.randint(1, 5)):
        spot = random.randint(0, len(text))
        cut = random.choice([0, 0, 0, 1, 1, 5, 40, len(text)])
        text = text[:spot] + random.choice(["", *PIECES]) + text[spot + cut :]
    victim = replace(victim, text=text)
    return changed(files, lambda source: victim if source.name == victim.name else source), victim, spot


def ask_everything(files, source, offsets):
    for finding in analyse(files).findings:
        assert all(applied(files, fix.edits) != files for fix in finding.fixes if files.spec)
    folds = language.folds(files, source.name)
    assert all(1 <= fold.first < fold.last for fold in folds)
    for entry in language.document_symbols(files, source.name):
        assert all(entry.whole.contains(child.whole) for child in entry.children)
        for each in (entry, *entry.children):
            assert each.name.strip()
            assert each.whole.contains(each.span)
    for offset in offsets:
        request = files, source.name, offset
        for completion in language.complete(*request):
            assert completion.span.start <= offset <= completion.span.end <= len(source.text)
            assert completion.span.line == completion.span.after.line
        for question in (language.hover, language.signature, language.definitions, language.references):
            question(*request)
    with suppress(language.RenameError):
        applied(files, language.rename(files, source.name, offsets[0], "fresh"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_damaged_text(seed):
    random = Random(seed)
    for _ in range(30):
        files, source, spot = damaged(random.choice([team(), *EXAMPLES.values()]), random)
        size = len(source.text)
        anywhere = [random.randint(0, size) for _ in range(10)]
        ask_everything(files, source, [*anywhere, 0, size, *range(spot, min(spot + 6, size))])


@pytest.mark.parametrize("piece", ["(", "{", "[", '{"a":', "\\A x \\in S : ", "a: "])
def test_deep_nesting(piece):
    files = team(f"a: {piece * 1500}")
    files = replace(files, topology=replace(files.topology, text=files.topology.text[:-1] + piece * 1500))
    for source in sources(files):
        ask_everything(files, source, [len(source.text) // 2, len(source.text)])


def test_a_keyword_whose_name_begins_a_definition():
    files = team(definitions="macro Safe == TRUE")
    ask_everything(files, files.spec, [0])


def test_missing_files():
    files = replace(team(), spec=None, config=None)
    ask_everything(files, files.topology, range(len(files.topology.text)))
