"""Every kind of table, saved in every form, reads as the same numbers."""

import math

import pytest

from roadster.errors import InputError
from roadster.scenario import tables
from roadster.scenario.tables.text import decode, read_text


def curve(data):
    found = tables.parse_curve(data, "table.csv")
    return [*found.times, *found.values]


def polar(data):
    found = tables.parse_polar(data, "table.csv")
    return [*found.angles, *found.lift, *found.drag]


def history(data):
    rows = tables.parse_thrust_history(data, "table.csv")
    assert [(row.mount, row.frame) for row in rows] == [("left", "body"), ("right", "world")]
    return [number for row in rows for number in (row.start, row.end, *row.force)]


def trajectory(data):
    found = tables.parse_trajectory(data, "table.csv")
    return [*found.t, *found.position.ravel(), *found.theta]


# Reader, names, units, rows, and the SI numbers they stand for.
KINDS = {
    "curve": (curve, "Time Thrust", "ms kN", ["0 0", "12.5 1.25", "500 0"], [0, 0.0125, 0.5, 0, 1250, 0]),
    "polar": (polar, "alpha CL CD", "deg - -", ["-90 -0.5 1.25", "0 0 0.01"], [-math.pi / 2, 0, -0.5, 0, 1.25, 0.01]),
    "history": (
        history,
        "Start End Mount Frame Fx Fy Fz",
        "s s - - kN kN kN",
        ["0 1.5 left body 0 0 -9", "0.25 2 right world 1.5 0 2"],
        [0, 1.5, 0, 0, -9000, 0.25, 2, 1500, 0, 2000],
    ),
    "trajectory": (
        trajectory,
        "t x z theta",
        "s mm m deg",
        ["0 0 0.5 0", "0.5 250 1 180"],
        [0, 0.5, 0, 0, 0.5, 0.25, 0, 1, 0, math.pi],
    ),
}
SEPARATORS = [(",", "."), (", ", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (" ", "."), ("   ", ",")]
HEADINGS = ["{} [{}]", "{} ({})", "{}({})", "{}_{}", "{}/{}", "{} in {}", "{} \uff08{}\uff09"]
EDITS = {
    "titles": lambda lines: ["Thrust and time, run 3", "Mass,5", "2024-05-01", "", *lines],
    "comments": lambda lines: ["# by me", *lines[:2], "% 1 2 3", "// later", *lines[2:], "; the end"],
    "remarks": lambda lines: [*lines[:-1], lines[-1] + "  # done"],
    "empty rows": lambda lines: ["", lines[0], ",,,", *lines[1:], " ", ";;", "\t"],
    "commented header": lambda lines: ["# " + lines[0], *lines[1:]],
    "upper case": lambda lines: [lines[0].upper(), *lines[1:]],
    "lower case": lambda lines: [lines[0].lower(), *lines[1:]],
    "rule": lambda lines: [lines[0], "------ ------", *lines[1:]],
    "repeated header": lambda lines: [*lines[:2], lines[0], *lines[2:]],
    "typographic minus": lambda lines: [lines[0], *(line.replace("-", "\u2212") for line in lines[1:])],
}


def written(kind, separator=",", mark=".", heading="{} [{}]"):
    _, names, units, rows, _ = KINDS[kind]
    pairs = zip(names.split(), units.split(), strict=True)
    header = separator.join(name if unit == "-" else heading.format(name, unit) for name, unit in pairs)
    return [header, *(row.replace(".", mark).replace(" ", separator) for row in rows)]


def check(kind, lines, encoding="utf-8", end="\n"):
    reader, *_, expected = KINDS[kind]
    assert reader(end.join(lines).encode(encoding)) == pytest.approx(expected, rel=1e-15), lines


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("separator", "mark"), SEPARATORS)
class TestSeparators:
    def test_units_in_headings(self, kind, separator, mark):
        for heading in HEADINGS:
            check(kind, written(kind, separator, mark, heading))

    def test_lines_around_the_rows(self, kind, separator, mark):
        for edit in EDITS.values():
            check(kind, edit(written(kind, separator, mark)))

    def test_row_of_units(self, kind, separator, mark):
        names, units = (text.replace(" ", separator) for text in KINDS[kind][1:3])
        header, *rows = written(kind, separator, mark)
        check(kind, [names, units, *rows])
        check(kind, [header, units, *rows])
        check(kind, ["# " + names, "# " + units, *rows])

    def test_trailing_separator(self, kind, separator, mark):
        check(kind, [line + separator for line in written(kind, separator, mark)])


@pytest.mark.parametrize("kind", KINDS)
class TestSaving:
    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
    def test_encodings_and_line_ends(self, kind, encoding):
        for end in ("\n", "\r\n", "\r", "\r\r\n"):
            check(kind, ["Essai \u00e0 20 \u00b0C", *written(kind)], encoding, end)

    def test_quoted_cells_with_decimal_commas(self, kind):
        check(kind, ['"' + line.replace("|", '","') + '"' for line in written(kind, "|", ",")])

    def test_whole_lines_in_quotes(self, kind):
        check(kind, [f'"{line}"' for line in written(kind, ";")])

    def test_columns_in_any_order_among_others(self, kind):
        lines = [",".join(reversed(line.split(","))) for line in written(kind)]
        check(kind, [f",{lines[0]},note", *(f"{index},{line},ok" for index, line in enumerate(lines[1:]))])

    def test_markdown(self, kind):
        header, *rows = (f"| {line} |" for line in written(kind, " | "))
        check(kind, ["```text", header, "|---|--:|", *rows, "```"])

    def test_tabs_that_only_align(self, kind):
        *lines, last = written(kind, "\t")
        check(kind, [*lines, last.replace("\t", "\t\t")])

    def test_a_damaged_cell_in_any_row_is_refused_by_line(self, kind):
        for row in (1, 2):
            for damage in ("", "NaN", "#DIV/0!", "about 1", "1e999", "1_0"):
                for separator in ",;\t":
                    lines = written(kind, separator)
                    lines[row] = damage + separator + lines[row].split(separator, 1)[1]
                    with pytest.raises(InputError, match=rf"table\.csv, line {row + 1}: "):
                        KINDS[kind][0]("\n".join(lines).encode())


def test_notepad_text_reads_as_plain_text(tmp_path):
    path = tmp_path / "sc\u00e9nario.toml"
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_bytes("a = '\u00b0'\r\nb = 2\r\n".encode(encoding))
        assert read_text(path, 100) == "a = '\u00b0'\nb = 2\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_short_tables_keep_their_signs(encoding):
    headers = ["t [\u00b5s],F", "alpha [\u00b0];CL;CD", "Pr\u00fcfstand\nt\ta [m/s\u00b2]"]
    if encoding != "cp1252":
        headers += ["t\tx\ty\t\u03b8_{r}", "# \u63a8\u529b\u66f2\u7dda\nt,F", "t,F\n0,\u22121"]
    for header in headers:
        for rows in ("0,0\n100,1.5\n2000,0\n", "0,0\n100,1.25\n2000,0\n", "0.5,1.25\n" * 500):
            assert decode(f"{header}\n{rows}".encode(encoding)) == f"{header}\n{rows}"


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"PK\x03\x04rest", "workbook"), (b"a\nb\x00c\n", "line 2: holds binary"), (b"\x81\x8d\x8f", "not valid")],
)
def test_what_is_not_text_is_named(data, message):
    with pytest.raises(InputError, match=message):
        decode(data)


def test_unusable_paths(tmp_path):
    (tmp_path / "big").write_text("x" * 11)
    for name, message in [("big", "limit of 10 bytes"), ("none", "no such file"), ("", "folder"), ("a\0", "cannot")]:
        with pytest.raises(InputError, match=message):
            read_text(tmp_path / name, 10)
