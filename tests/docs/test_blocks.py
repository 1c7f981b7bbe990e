"""Every `python` and `sh` block of the manual runs, in page order, in an empty folder.

A page's Python blocks share their names. A `toml` block whose first line is `# NAME.toml` is saved under that name. A
shell line that ends with `# exits N` must end with that status, and every other with 0.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
from docs_pages import PAGES, blocks

# On Windows, `bash` may be the door to another system, which has no roadster.
BASH = shutil.which("bash") if sys.platform != "win32" else None


def shell_script(text):
    expecting = r'status=0; \1 || status=$?; [ $status = \2 ] || { echo "status $status, not \2" >&2; exit 1; }'
    return "set -eo pipefail\n" + re.sub(r"^(.*\S) +# exits (\d+)\b.*$", expecting, text, flags=re.MULTILINE)


def run_shell(text):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    command = [BASH, "-c", shell_script(text)]
    return subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True, check=False)


def runnable(page):
    return any(block.language in ("python", "sh") for block in blocks(page))


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_a_page_runs(page, tmp_path, monkeypatch):
    if not BASH and any(block.language == "sh" for block in blocks(page)):
        pytest.skip("its shell blocks need bash")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, line, text in blocks(page):
        if language == "toml" and (named := re.match(r"# ([\w-]+\.toml)\n", text)):
            (tmp_path / named[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile("\n" * (line - 1) + text, str(page), "exec"), names)
        elif language == "sh":
            done = run_shell(text)
            assert done.returncode == 0, f"{page.name}, line {line}:\n{done.stdout}{done.stderr}"


@pytest.mark.skipif(not BASH, reason="needs bash")
@pytest.mark.parametrize(
    ("text", "holds"),
    [("false\ntrue", False), ("false  # exits 1\ntrue", True), ("true  # exits 1", False), ("false # exits 2", False)],
)
def test_a_wrong_status_is_noticed(text, holds):
    assert (run_shell(text).returncode == 0) == holds
