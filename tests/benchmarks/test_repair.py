from pathlib import Path

import pytest

from benchmarks.mutants import behaves_alike, mutants
from benchmarks.repair import main
from interlock.protocol import analyse, read_workspace, starter, write_source
from interlock.repair.gate import Gate

pytestmark = pytest.mark.slow


def test_each_kind_of_mutant_changes_behaviour():
    sound = analyse(starter()).protocol
    broken = [(kind, analyse(mutant).protocol) for kind, mutant in mutants(starter())]
    assert {kind for kind, _ in broken} >= {"send deleted", "release repeated", "steps swapped"}
    assert behaves_alike(sound, analyse(starter()).protocol)
    assert not any(behaves_alike(sound, protocol) for _, protocol in broken if protocol)


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("stale-generation", "validate deleted"),
        ("causal-cascade", "await_final deleted"),
        ("effect-reordering", "await_effects deleted"),
        ("phantom-tool", "check_tool deleted"),
        ("duplicate-effect", "look deleted"),
    ],
)
def test_a_mutant_without_its_prevention_has_the_hazard(code, kind):
    sound = read_workspace(Path(__file__).parents[2] / "examples" / "hazards" / code / "fixed")
    mutant = next(each for its, each in mutants(sound) if its == kind)
    assert [fault.code for fault in Gate(mutant).faults] == [code]


def test_the_table_counts_the_mutants(tmp_path, capsys):
    made = starter()
    for source in (made.topology, made.spec, made.config):
        write_source(tmp_path, source)
    main([tmp_path], each=3)
    assert capsys.readouterr().out.splitlines()[-1].startswith("| all | 3 | 100% |")
