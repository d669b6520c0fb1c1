"""Writes rule files as a C source: embed_rules.py OUTPUT FILE..."""

import json
import sys
from pathlib import Path


def entry(path: Path) -> str:
    text = path.read_text(encoding="ascii")
    lines = "\n".join(f"     {json.dumps(line)}" for line in text.splitlines(keepends=True))
    return f'    {{"{path.name}",\n{lines},\n     {len(text)}}},\n'


def main() -> None:
    output, *files = map(Path, sys.argv[1:])
    output.write_text(
        '#include "opt/rules/rule.h"\n\n'
        f"const size_t rules_built_in_file_count = {len(files)};\n"
        f"const VkrefitRuleFile rules_built_in_files[] = {{\n{''.join(map(entry, files))}}};\n"
    )


if __name__ == "__main__":
    main()
