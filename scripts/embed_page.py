"""Joins the HTML report's parts into the bytes of a C array.

embed_page.py OUTPUT PAGE JSDIFF-FOLDER JSDIFF-LICENCE
"""

import re
import sys
from pathlib import Path

INCLUDE = re.compile(r"/\* include ([\w.]+) \*/")
IMPORT = re.compile(r"""^import [^;]* from ["'](.*)["'];\n""", re.MULTILINE)


def join_modules(path: Path, jsdiff: Path, joined: dict[Path, str]) -> None:
    """Each module follows those that it imports. They become one, so their top-level names must differ."""
    if path in joined:
        return
    text = path.read_text(encoding="utf-8")
    for name in IMPORT.findall(text):
        imported = path.parent / name if name.startswith(".") else jsdiff / name.removeprefix("diff/")
        join_modules(imported, jsdiff, joined)
    joined[path] = IMPORT.sub("", text)


def licence_comment(path: Path) -> str:
    """From jsdiff's own file, or from Debian's, which also covers files that the page does not hold."""
    text = path.read_text(encoding="utf-8")
    debian = re.search(r"^Files: \*\n(Copyright:.*?\n)License: (\S+)\n.*?^License: \2\n(.*?\n)\n", text,
                       re.MULTILINE | re.DOTALL)
    if debian:
        text = debian[1] + "\n" + re.sub(r"(?m)^ \.?", "", debian[3])
    return f"/* This script holds a part of jsdiff, under this licence:\n\n{text}*/\n"


def main() -> None:
    output, page, jsdiff, licence = map(Path, sys.argv[1:])

    def read_part(mark: re.Match[str]) -> str:
        path = page.with_name(mark[1])
        if path.suffix != ".js":
            return path.read_text(encoding="utf-8")
        modules: dict[Path, str] = {}
        join_modules(path, jsdiff, modules)
        return licence_comment(licence) + "\n".join(modules.values())

    whole = INCLUDE.sub(read_part, page.read_text(encoding="utf-8")).encode()
    output.write_text("".join(",".join(map(str, line)) + ",\n" for line in whole.splitlines(keepends=True)))


if __name__ == "__main__":
    main()
