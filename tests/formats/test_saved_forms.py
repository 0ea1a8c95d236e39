"""Each kind of YAML file, saved and typed in other ways. docs/reference/files.md has the table."""

import re
from functools import cache

import pytest

from rotortwin.errors import InputError
from tests.formats.stored import STORED, YAML_FILES, copy_with, meaning, text_of

# Not `OK`, `a` and `A`, which are a board's own words.
KEY = re.compile(r"\b(?!state:)[a-z][a-z_]+(?=:\s)")
KEYWORD = re.compile(
    r"(?<=: )(amb|dc|induction|delta|fan|none|vertical|standstill|place|kind|big|dtr|uint16"
    r"|by channel|offset counts|on change|healthy|overload|brush_wear|\w+_\w+/\w)(?=[,}\n]|\.\.)"
)
NUMBER_AND_UNIT = re.compile(r"(?<=\d) (?=[A-Za-zµ%])")

FORMS = {
    "byte-order mark and CRLF": lambda text: ("\ufeff" + text).replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "a comment in Windows-1252": lambda text: "# Prüfstand\n".encode("cp1252") + text.encode(),
    "document marks and trailing spaces": lambda text: f"---\n{text}...\n".replace("\n", "  \n"),
    "keys in capitals": lambda text: KEY.sub(lambda key: key[0].upper(), text),
    "keywords in capitals": lambda text: KEYWORD.sub(lambda word: word[0].upper(), text),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "no space before a unit": lambda text: NUMBER_AND_UNIT.sub("", text),
    # In a list between brackets, `62,5 %` could be two values.
    "decimal commas": lambda text: re.sub(r"(?<=\d)\.(?=\d[\d.]*( [^\]\n]*)?\n)", ",", text),
    "other spellings of units": lambda text: (
        text.replace(" rpm", " 1/min").replace("µ", "u").replace("ohm", "Ω").replace("^2", "²")
    ),
    "units in capitals": lambda text: re.sub(r" (kW|k?Hz|rpm|m?s)\b(?<!m s)", _upper, text),
    "no format": lambda text: text.replace("format: 1\n", ""),
}


def _upper(match):
    return match[0].upper()


@cache
def clean(name):
    return meaning(STORED / name)


@pytest.mark.parametrize(
    "name, form",
    [(n, f) for n in YAML_FILES for f in FORMS if FORMS[f](text_of(n)) != text_of(n)],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, name, form):
    assert meaning(copy_with(tmp_path, name, FORMS[form](text_of(name)))) == clean(name)


def refusal(folder, name, text):
    with pytest.raises(InputError) as raised:
        meaning(copy_with(folder, name, text))
    return str(raised.value)


def each_changed(name, pattern, change):
    """Yield the file with one match changed, for every match, and that match's line."""
    text = text_of(name)
    matches = list(re.finditer(pattern, text))
    assert matches
    for match in matches:
        changed = text[: match.start()] + change(match[0]) + text[match.end() :]
        yield changed, text.count("\n", 0, match.start()) + 1, match[0]


@pytest.mark.parametrize("name", YAML_FILES)
def test_any_misspelt_key_is_refused(tmp_path, name):
    # A board's channels have the names that its user gives them.
    for text, _, key in each_changed(name, rf"(?!i[ab]:){KEY.pattern}", lambda key: key + "x"):
        said = refusal(tmp_path, name, text)
        # Only under `labels` are 'a' and 'A' two keys.
        assert re.search(rf"'{key}x'|'{key}' is missing|'a' is repeated", said)


@pytest.mark.parametrize("name", YAML_FILES)
def test_any_repeated_key_is_refused_in_either_case(tmp_path, name):
    for text, line, pair in each_changed(name, r"(?m)^ *[a-z_]{2,}: .*\n", lambda p: p + p.upper()):
        key = pair.partition(":")[0].strip()
        said = refusal(tmp_path, name, text.replace(r"\R\N", ""))
        assert f"{name}:{line + 1}: '{key}' is repeated from line {line}" in said


@pytest.mark.parametrize("name", YAML_FILES)
def test_any_number_that_has_lost_its_unit_is_refused(tmp_path, name):
    unit = r"(?<=\d)(?<!\b0) [A-Za-zµ%][^,\]}\n]*|(?<=\.0) [A-Za-zµ%][^,\]}\n]*"
    for text, line, _ in each_changed(name, unit, lambda _: ""):
        assert re.search(rf"{name}:{line}: .*(no|its) unit", refusal(tmp_path, name, text))


@pytest.mark.parametrize("name", YAML_FILES)
def test_any_empty_value_is_refused_and_never_the_default(tmp_path, name):
    value = r'(?<=[a-z]: )(?<!state: )(?<!format: )[^\s{\["][^,}\n]*'
    for text, line, _ in each_changed(name, value, lambda _: ""):
        assert re.search(rf"{name}:{line}: '\w+' is empty", refusal(tmp_path, name, text))


@pytest.mark.parametrize(
    "name, old, new, cause",
    [
        ("scenario.yaml", "at: 30 s", "at: 41 s", "41 s is not before the end"),
        ("scenario.yaml", "at: 10 s", "at: 38 s", "lasts until 42 s, past the end"),
        ("scenario.yaml", "at: 10 s", "at:10 s", "Write a space after the colon"),
        ("scenario.yaml", "  within", "\twithin", "Write spaces in place of tabs"),
        ("scenario.yaml", "40 s", "1,200 s", "could mark decimals or thousands"),
        ("scenario.yaml", "3..5.5 %", "3-5 %", "more than one number"),
        ("scenario.yaml", "induction.yaml", r'"C:\motors\a.yaml"', "in single quotes"),
        ("recorded.yaml", "to: 4 ms", "to: 5 ms", "past the end of the recording"),
        ("recorded.yaml", "label: healthy", "label: helthy", "is no known kind of fault"),
        ("recorded.yaml", "label: healthy", "label: Normal", "is no known kind of fault"),
        ("induction.yaml", "400 V", "400/230/690 V", "more than two values"),
        ("induction.yaml", "1.1 kW", "1.1 kVA", "the wrong unit"),
        ("induction.yaml", "1.1 kW", "1.100 W", "could mark decimals or thousands"),
        ("induction.yaml", "1.1 kW", "1.105 W", "induction.yaml:3: "),
        ("induction.yaml", "1445 rpm", "1.445 rpm", "could mark decimals or thousands"),
        ("amb.yaml", "6000 rpm", "5.995 1/min", "thousands. Write 5995, or"),
        ("amb.yaml", "1500 Hz", "1.500 Hz", "thousands. Write 1500, or"),
        ("binary-board.yaml", "2 kHz", "2.000 Hz", "thousands. Write 2000, or"),
        ("scenario.yaml", "at: 10 s", "at: 10.000 ms", "thousands. Write 10000, or"),
        ("scenario.yaml", "severity: 2,", "severity: 2.000,", "thousands. Write 2000, or"),
        ("campaign.yaml", "172.5 %", "172,5 %", "could be one value or two"),
        ("text-board.yaml", "460800", "460.800", "a whole number"),
    ],
)
def test_what_is_wrong_or_in_doubt_is_refused_with_its_cause(tmp_path, name, old, new, cause):
    assert cause in refusal(tmp_path, name, text_of(name).replace(old, new))


def test_seconds_may_be_written_to_the_millisecond(tmp_path):
    text = text_of("scenario.yaml").replace("at: 10 s", "at: 10.000 s")
    assert meaning(copy_with(tmp_path, "scenario.yaml", text)) == clean("scenario.yaml")


def test_utf_16_means_what_utf_8_does(tmp_path):
    saved = copy_with(tmp_path, "dc.yaml", text_of("dc.yaml").encode("utf-16"))
    assert meaning(saved) == clean("dc.yaml")


def test_a_unit_in_windows_1252_is_refused(tmp_path):
    said = refusal(tmp_path, "dc.yaml", text_of("dc.yaml").encode("cp1252"))
    assert "dc.yaml:5: " in said and "Save the file as UTF-8" in said


@pytest.mark.parametrize(
    "word", ["0", "OK", "normal", "healty", "healthy_motor", "no_fault", "fault_free", "unknown"]
)
def test_a_label_column_never_turns_a_word_for_healthy_into_a_fault(tmp_path, word):
    path = copy_with(tmp_path, "recorded.yaml", "recording: {file: run.csv}")
    (tmp_path / "run.csv").write_text(text_of("run.csv").replace("healthy", word))
    with pytest.raises(InputError, match=f"'{word.lower()}' is no known kind of fault"):
        meaning(path)
