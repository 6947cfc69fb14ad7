from benchmarks.mutants import behaves_alike, mutants
from benchmarks.repair import main
from interlock.protocol import analyse, starter, write_source


def test_each_kind_of_mutant_changes_behaviour():
    sound = analyse(starter()).protocol
    broken = [(kind, analyse(mutant).protocol) for kind, mutant in mutants(starter())]
    assert {kind for kind, _ in broken} >= {"send deleted", "release repeated", "steps swapped"}
    assert behaves_alike(sound, analyse(starter()).protocol)
    assert not any(behaves_alike(sound, protocol) for _, protocol in broken if protocol)


def test_the_table_counts_the_mutants(tmp_path, capsys):
    made = starter()
    for source in (made.topology, made.spec, made.config):
        write_source(tmp_path, source)
    main([tmp_path], each=3)
    assert capsys.readouterr().out.splitlines()[-1].startswith("| all | 3 | 100% |")
