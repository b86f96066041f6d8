#!/usr/bin/env python3
"""Holds the source to cmake/layers.txt, and keeps the instruction sets inside target/arch."""
import graphlib
import pathlib
import re
import sys
from collections.abc import Iterator

ROOT = pathlib.Path(__file__).resolve().parents[1]
TABLE = "cmake/layers.txt"
SOURCE_FOLDERS = ["target", "drivers", "gpu", "host"]
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
COMMENT = re.compile(r"//.*")
NAMES_AN_INSTRUCTION_SET = re.compile(
    r"__(x86_64|i386|aarch64|arm|riscv|k1om)(__)?\b"  # The compiler's macros.
    r"|\b(EM_(?!NONE)|R_X86_64_|R_AARCH64_|AUDIT_ARCH_|ZYDIS_)\w+"  # ELF's, seccomp's and Zydis's constants.
    r"|\b\w*(X86|Aarch64)\w*|\bis_(x86|arm|aarch64)\b"
    r'|"(x86_64|aarch64|arm64|riscv64|k1om)"')

Layers = dict[str, set[str]]


def read_layers() -> Layers:
    text = re.sub(r"#.*", "", (ROOT / TABLE).read_text())
    rows = re.sub(r"\n +", " ", text).splitlines()
    pairs = (row.split(":") for row in rows if row.strip())
    return {folder: set(uses.split()) for folder, uses in pairs}


def folder_of(path: str, layers: Layers) -> str | None:
    return next((folder for folder in layers if path.startswith(f"{folder}/")), None)


def source_files() -> Iterator[tuple[str, str]]:
    for folder in SOURCE_FOLDERS:
        for path in sorted((ROOT / folder).rglob("*")):
            if path.suffix in (".cpp", ".h"):
                yield str(path.relative_to(ROOT)), path.read_text()


def faults_of_includes(layers: Layers) -> Iterator[str]:
    unused = {(folder, used) for folder, uses in layers.items() for used in uses}
    for path, text in source_files():
        folder = folder_of(path, layers)
        if folder is None:
            yield f"{path}: its folder has no row in {TABLE}"
            continue
        for header in INCLUDE.findall(text):
            used = folder_of(header, layers)
            unused.discard((folder, used))
            if used != folder and used not in layers[folder]:
                yield f"{path}: includes {header}, which {TABLE} does not allow to {folder}"
    for folder, used in sorted(unused):
        yield f"{TABLE}: {folder} includes nothing of {used}; remove it from the row"


def faults_of_order(layers: Layers) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(layers).prepare()
    except graphlib.CycleError as error:
        yield f"{TABLE}: these folders use each other: {' '.join(error.args[1])}"


def faults_of_instruction_sets() -> Iterator[str]:
    for path, text in source_files():
        if path.startswith("target/arch/"):
            continue
        for number, line in enumerate(text.splitlines(), start=1):
            if found := NAMES_AN_INSTRUCTION_SET.search(COMMENT.sub("", line)):
                yield f"{path}:{number}: {found[0]} belongs in the table of target/arch"


def main() -> int:
    layers = read_layers()
    faults = [*faults_of_order(layers), *faults_of_includes(layers), *faults_of_instruction_sets()]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
