import pytest

from rotortwin import api
from rotortwin.errors import InputError
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.twin.conventions import KNOWN_FAULTS
from tests.hil.runs import write


def recorded(folder, word, keys=""):
    rows = "".join(f"{n / 100},{n % 7},{word if n < 400 else 'broken_bar'}\n" for n in range(800))
    write(folder, f"t (s),ia,label\n{rows}", "run.csv")
    return api.load_scenario(write(folder, f"recording: {{file: run.csv, {keys}}}"))


@pytest.mark.parametrize("word", ["fault_free", "unknown", "nan", "idle", "normal", "0", "gut"])
def test_a_word_that_is_no_known_fault_must_be_declared(tmp_path, word):
    with pytest.raises(InputError, match=f"'{word}' is no known kind of fault"):
        recorded(tmp_path, word)


@pytest.mark.parametrize(
    "word, meaning, label",
    [
        ("As new", "healthy", "healthy"),
        ("0", "healthy", "healthy"),
        ("cavitation", "fault", "cavitation"),
        ("SC_A3", "winding_short/a", "winding_short/a"),
        ("idle", "unlabelled", ""),
    ],
)
def test_a_declared_word_has_its_meaning(tmp_path, word, meaning, label):
    scenario = recorded(tmp_path, word, f"labels: {{{word}: {meaning}}}")
    assert [span.label for span in truth_of_seed(scenario, 0).spans] == [label, "broken_bar"]


def test_the_known_faults_are_those_of_the_built_in_machines():
    machines = map(api.load_machine, ("drive-2.2kw", "pmsm-2.2kw", "dc-motor", "amb-compressor"))
    assert {kind.name for machine in machines for kind in machine.faults} == set(KNOWN_FAULTS)
