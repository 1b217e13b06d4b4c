"""The analysis, held against the real tools. Only the harmless commands in this file are run."""

import subprocess

import pytest

from pinlore_guard.shell.analysis import analyse
from tests.support import need, need_tool

TEXT = "alpha = 1\nbeta = (2 + 3)\n\n  gamma/delta [4]\nalpha.alpha $5\n"
PROGRAMS = [
    """
s = open("a.txt").read()
start = s.index("beta") + len("beta")
open("out", "w").write(s[:start].rstrip() + "|".join(s[start:-3].split()) + s.splitlines()[-1])
""",
    r"""
import re
from pathlib import Path
s = re.sub(r"^(\w+) = ", r"\1: ", Path("a.txt").read_text(), flags=re.M)
Path("out").write_text(re.sub(r"(al|pha)+", "A", s, count=2))
""",
    """
s = "outer"
def swap(path, old, new="?"):
    s = open(path).read()
    if old in s:
        s = s.replace(old, new)
    else:
        s += old
    open("out", "w").write(s)
if __name__ == "__main__":
    swap("a.txt", "alpha")
    swap("out", "omega", new="!")
    open("out", "a").write(s)
""",
    """
from pathlib import Path
for file in sorted(Path(".").rglob("*.py")):
    Path("out").write_text(file.read_text().upper())
""",
]


@pytest.fixture
def folder(tmp_path):
    for name in ("a.txt", "b c.txt", "src/d.py", "src/e.pyc", ".hidden"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(TEXT)
    return tmp_path.resolve()


@pytest.mark.parametrize(
    "command",
    [
        r"""printf '<%s>' a\ b "c d" 'e"f' "" $'g\th\x41' x"y"'z' \$ "\$\a" > out""",
        r"""v='p  q' e=; printf '<%s>' $v "$v" ${v}r $e "$e" ${u:-w} "${e:-w x}" > out""",
        r"""f=src/d.tar.gz; echo ${f%.*} ${f%%.*} ${f#*/} ${f##*.} $(basename $f .gz) `dirname $f` > out""",
        r"""printf '<%s>' *.txt src/*.p? '*'.txt [a]* none* {a,b{c,d}}x n{08..10} {} "{a,b}" > out""",
        r"""a=(x "y z"); a+=(w); for i in "${a[@]}"; do echo "<$i>"; done > out""",
        r"""f() { printf '<%s>' "$1" "$@"; }; f a 'b c' > out; f >> out""",
        r"""A=x B=y; echo "$A"/$B/c $A/$B-z.py > out""",
        r"""cd src; (cd ..); pushd .. > /dev/null; popd > /dev/null; basename "$PWD" > ../out""",
        r"""echo one > out two; echo -n three >> out; echo -e 'a\tb' | tee -a out > /dev/null""",
        r"""printf '%s=%s\n' a 1 b 2 c > out; printf '100%%\n' >> out # >> a.txt""",
        "v=1; cat > out <<END\n\n  $v \\$v $(echo 2) `echo 3` \"q\" 'r' \\n\nEND",
        "cat <<-'END' > out && echo after >> out\n\t$v\n\t  two\n\tEND",
        "cat <<A > first; cat <<B >> out\none\nA\ntwo\nB",
        "echo \"$(cat <<'END'\nit's ) here\nEND\n)\" > out",
        "ec\\\nho a\\\nb \\\n  c > out",
        "{ head -2 a.txt; tail -n +4 a.txt; tail -1 a.txt; } | cat > out",
        "grep -v '^$' a.txt | grep -E 'alpha|beta' | sort -r > out",
        'ls src | while read -r name; do echo "<$name>"; done > out',
        r"find . \( -name '*.pyc' -o -name 'a.*' \) -type f | sort | xargs > out",
        "find . -path ./src -prune -o -type f ! -name out -print | sort > out",
        "cp -r src lib && mv lib/d.py . && cat d.py lib/e.pyc > out",
        "sh -c 'echo \"$0 $1\"' zero one > out",
        r"sed 's/alpha/[&]/2; s/ = /=/g' a.txt > out",
        r"sed -e 's/(2 + 3)/5/' -e 's/\[4\]/x/' -e 's/\$5$/\&/' -e 's/gamma\/d/g\/D/' a.txt > out",
        r"sed 's/\(\w\+\) = \(.*\)/\2 = \1/; s/^ *//; s,a/d,|,' a.txt > out",
        r"sed -E 's/^(alpha|beta) = \(?([0-9]+)/\1:\n\2/; s/[[:space:]]{2}/_/; s/\<delta\>/D/I' a.txt > out",
        r"sed -n '2,4p;$p;/alpha/s/a/A/gp' a.txt > out",
        r"sed '/beta/,/gamma/d; 1!s/a/b/' a.txt > out",
        r"sed '0,/alpha/s/alpha/A/; /beta/,+1s/$/;/; 4q' a.txt > out",
        "sed -e '1i first' -e '/beta/a\\    added\\nmore' -e '3,4c\\\nchanged' a.txt > out",
        r"sed 's/[]\[]/_/g; s/a*l/-/; s/*/x/; s/1\|2/n/' a.txt > out",
        r"sed '/beta/,/gamma/{s/a/A/; /^$/d}; 5!{y/al/LA/}' a.txt > out",
        r"sed '/alpha/{n;s/beta/B/;}; /gamma/ { N; s/\n/ /; }' a.txt > out",
        r"sed '/beta/{n;d}; $N' a.txt > out; sed -n '1{/x/{p};n;p}' a.txt >> out",
        "sed '2d; 2,4s/a/X/' a.txt > out; sed '/^$/N; 2,3s/a/Y/' a.txt >> out",
        r"sed -z 's/1\nbeta/one/; s/^a/A/g' a.txt > out",
        r"sed -E 's/(al|pha)+/<&>/g' a.txt > out",
        r"cp a.txt out; perl -pi -e 's{gamma/delta}{g}; s/\Q(2 + 3)\E/5/' out",
        *(f"python3 - <<'END'{program}END" for program in PROGRAMS),
        "cp a.txt out && sed -i.bak 2d out && cat out.bak >> out",
        r"cp a.txt out; perl -pi -e 's/(\w+) = (\d)/$2 = ${1}x/' out",
        r"cp a.txt out; perl -0pi -e 's/1\nbeta/one\tBETA/; s/^a/A/gm' out",
        "cp a.txt out; patch -s out <<'END'\n--- a\n+++ b\n@@ -2 +2 @@\n-beta = (2 + 3)\n+b\nEND",
        """python3 -c "s = open('a.txt').read(); open('out', 'w').write(s.replace('a', f'{1}', 2) + 'z')" """,
    ],
)
def test_the_predicted_file_is_the_real_one(folder, command):
    need("GNU" in subprocess.run(["sed", "--version"], capture_output=True, text=True).stdout, "GNU sed")
    for tool in ("perl", "patch", "python3"):
        if tool in command:
            need_tool(tool)
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LC_ALL": "C"}
    predicted = analyse(command, str(folder), env).files.text(str(folder / "out"))
    assert not (folder / "out").exists()
    subprocess.run([need_tool("bash"), "-c", command], cwd=folder, env=env, check=True)
    assert predicted == (folder / "out").read_text()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat a.txt 'b c.txt'", [("a.txt", None, None), ("b c.txt", None, None)]),
        ("cd src && head -3 d.py", [("src/d.py", 1, 3)]),
        ("tail -n 2 a.txt; tail -n +3 a.txt", [("a.txt", 4, None), ("a.txt", 3, None)]),
        ("sed -n '2,4p' a.txt; sed -n 5p a.txt", [("a.txt", 2, 4), ("a.txt", 5, 5)]),
        ("nl -ba a.txt | sed -n '2,3p'", [("a.txt", 2, 3)]),
        ("cat a.txt | grep alpha | head -1", [("a.txt", None, None)]),
        ("git blame -L 2,3 a.txt", [("a.txt", 2, 3)]),
        ("rg -g '*.py' -n a.txt src/d.py", [("src/d.py", None, None)]),
        ('ls a.txt; wc -l a.txt; cp a.txt /tmp; cat "$FILE"', []),
    ],
)
def test_the_lines_that_a_command_shows(folder, command, expected):
    reads = analyse(command, str(folder), {}).reads
    assert [(read.path, read.first, read.last) for read in reads] == [
        (str(folder / name), first, last) for name, first, last in expected
    ]
