"""Usage: structure_sizes.py vulkan_core.h OUTPUT

Lists each extensible struct of the header with its VkStructureType, so that pNext chains can be copied.
"""
import re
import sys
from pathlib import Path


def rows(header: str) -> list[str]:
    header = re.sub(r"#ifdef VK_ENABLE_BETA_EXTENSIONS.*?#endif", "", header, flags=re.DOTALL)
    # A struct and its type have the same name but for case and underscores.
    types = {name.replace("_", ""): name for name in re.findall(r"VK_STRUCTURE_TYPE_(\w+) = \d", header)}
    structs = re.findall(r"typedef struct Vk(\w+) \{\s*VkStructureType\s+sType;", header)
    return [f"{{VK_STRUCTURE_TYPE_{types[name.upper()]}, sizeof(Vk{name})}},\n"
            for name in structs if name.upper() in types]


if __name__ == "__main__":
    Path(sys.argv[2]).write_text("".join(rows(Path(sys.argv[1]).read_text(encoding="utf-8"))))
