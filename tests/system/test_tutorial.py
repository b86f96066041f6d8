"""Runs the commands that the tutorial and the README show, and compares what they print with the page."""
import re
import shutil

import pytest

from harness import BUILD, ROOT, run

BLOCK = re.compile(r"^```(console|diff)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def shape_of(line):
    """A line without what differs from run to run: measured numbers, and the widths of columns. A source line's number stays."""
    line = re.sub(r"\d+\.\d+|\d+(?=s\b)|(?:(?<=: )|(?<= of ))\d+$", "N", line.rstrip())
    return " ".join(re.sub(r"--+", "--", line).split())


def assert_shown(command, shown, printed):
    """The lines of the page must come in the same order. Others may stand between them, as a note on a busy machine does."""
    remaining = iter(shape_of(line) for line in printed.splitlines())
    for line in shown.splitlines():
        assert line == "..." or shape_of(line) in remaining, f"'{command}' no longer prints:\n{line}\n\nbut:\n{printed}"


def apply_diff(diff, source):
    def side(sign):
        return "".join(line[1:] for line in diff.splitlines(keepends=True) if line.startswith(sign))

    text = source.read_text()
    assert text.count(side("-")) == 1
    source.write_text(text.replace(side("-"), side("+")))


def follow(page, xprof):
    """Returns how many commands it ran. The card is the tests' own, so the commands that boot and stop it are passed over."""
    environment = {**xprof.env, "XPROF": str(ROOT), "PATH": f"{BUILD}/bin:{xprof.env['PATH']}"}
    count = 0
    for kind, block in BLOCK.findall((ROOT / page).read_text()):
        if kind == "diff":
            apply_diff(block, xprof.dir / "mesh.c")
            continue
        _, *parts = re.split(r"^\$ (.*)\n", block, flags=re.MULTILINE)
        for command, shown in zip(parts[0::2], parts[1::2]):
            if "toolchain/card" in command:
                continue
            printed = run("sh", "-c", f"{command} 2>&1 </dev/null", cwd=xprof.dir, env=environment, timeout=xprof.hang_seconds)
            assert_shown(command, shown, printed)
            count += 1
    return count


def test_the_tutorial_prints_what_it_shows_and_its_fix_helps(xprof, card):
    (xprof.dir / "card").symlink_to(card.dir)
    assert follow("docs/tutorial.md", xprof) == 14

    # The linear search takes 10,000 steps on average and the binary one 15, so a factor of 5 leaves room for any machine.
    for slow, fixed in [("r000hs", "r002hs"), ("r001hs", "r003hs")]:
        before, after = (xprof.stacks("-r", result).under("find_node") for result in (slow, fixed))
        assert before > 5 * after


def test_the_readme_shows_a_real_summary(xprof):
    shutil.copy(ROOT / "docs/examples/mesh.c", xprof.dir)
    run("gcc", "-O2", "-g", "mesh.c", "-o", "mesh", cwd=xprof.dir)
    assert follow("README.md", xprof) == 1


@pytest.mark.parametrize("printed", ["b 1.5s\na 2.0s", "a 2.0s", "a 2.0s\nc 1.5s"], ids=["order", "missing", "renamed"])
def test_a_page_that_is_out_of_date_is_noticed(printed):
    with pytest.raises(AssertionError):
        assert_shown("example", "a  0.9s\n...\nb  0s", printed)
