"""Parsing the TOML that people write, with a remedy for each usual slip."""

import re
import tomllib
from pathlib import Path
from typing import Any

from roadster.errors import InputError
from roadster.scenario.problems import shown

# tomllib's time and memory grow with the square of a dotted key's length. No key of a scenario has this many parts.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){40}""")


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        if _ENDLESS_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = (text.split("\n")[int(found[1]) - 1] if found else text.rstrip().rpartition("\n")[2]).strip()
        reason = str(error)[:200]
        raise InputError(
            f"{path}: is not valid TOML: {reason}, in {shown(line)}. {_toml_remedy(line, reason)}"
        ) from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{path}: has a key, list or number far too deep or long for a scenario. Shorten it."
        ) from None


def _toml_remedy(line: str, reason: str) -> str:
    if re.search("[\u201c\u201d\u2018\u2019\u201e]", line):
        return 'Replace the curly quotes with straight ones (").'
    if re.search("[\u00a0\u202f\u2212\u2013\u200b]", line):
        return "Retype the line: it holds a typeset space or dash."
    if line.startswith("```"):
        return "Remove the lines of backticks, which are Markdown."
    if "\\" in line:
        return "Write paths with / in place of \\."
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        return "Write true and false in lower case."
    if "twice" in reason or "overwrite" in reason or "Duplicate" in reason or "mutate" in reason:
        return "Give each key and each table once."
    if re.search(r"=\s*-?\d+,\d+\s*(#|$)", line):
        return "Write decimals with a point."
    if re.search(r"[=\[,\s-]\.\d|\d\.(?![\w])", line):
        return "Put a digit on both sides of a decimal point, as in 0.5."
    return 'Check its brackets and commas, and put text, units and formulas in quotes, as in mass = "2000 kg".'
