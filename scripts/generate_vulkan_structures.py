"""Usage: generate_vulkan_structures.py vk.xml vulkan_core.h OUTPUT

Writes the tables that log/structures.h declares: the size of every extensible struct, and the members of
those that pipelines are made from.
"""
import re
import sys
from pathlib import Path
from typing import Optional
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

ROOTS = ["VkGraphicsPipelineCreateInfo", "VkComputePipelineCreateInfo", "VkRayTracingPipelineCreateInfoKHR",
         "VkPipelineLayoutCreateInfo", "VkDescriptorSetLayoutCreateInfo", "VkRenderPassCreateInfo",
         "VkRenderPassCreateInfo2"]

# Fossilize names a member as Vulkan does, less the "p" of a pointer, but for these.
KEYS = {"pDynamicStates": "dynamicState", "pVertexAttributeDescriptions": "attributes",
        "pVertexBindingDescriptions": "bindings"}


class Tables:
    def __init__(self, registry: Element, header: str) -> None:
        declared = set(re.findall(r"^typedef struct (Vk\w+) \{", header, flags=re.MULTILINE))
        self.types = {node.get("name", "") or node.findtext("name", ""): node
                      for node in registry.iterfind("types/type") if is_for_vulkan(node)}
        self.structs = {name: node for name, node in self.types.items() if name in declared}
        self.described: dict[str, str] = {}

    def resolve(self, name: str) -> str:
        return self.resolve(self.types[name].get("alias", "")) if self.types[name].get("alias") else name

    def kind_of(self, name: str) -> Optional[str]:
        category = self.types[name].get("category")
        if category in ("enum", "bitmask", "basetype") or re.fullmatch(r"u?int\d+_t|size_t", name):
            return "NUMBER"
        return {"float": "FLOAT", "char": "TEXT", "void": "BYTES"}.get(name) or (
            "HANDLE" if category == "handle" else "STRUCT" if name in self.structs else None)

    def row(self, owner: str, member: Element, siblings: list[str]) -> Optional[str]:
        """None for a member that the tables cannot express."""
        name, type_name = member.findtext("name", ""), self.resolve(member.findtext("type", ""))
        declaration = "".join(part.tail or "" for part in member)
        kind, length = self.kind_of(type_name), member.get("len", "null-terminated")
        is_counted = length != "null-terminated"
        if not kind or declaration.count("*") > 1 or re.search(r"[\[:]", declaration) or (
                length not in siblings if is_counted else kind == "BYTES"):
            return None

        key = KEYS.get(name) or re.sub(r"^p([A-Z])", lambda match: match[1].lower(), name)
        fields = [f'"{key}"', f"MEMBER_{kind}", f"offsetof({owner}, {name})",
                  "1" if kind == "BYTES" else f"sizeof({type_name})"]
        fields.append(f".is_pointer = {str('*' in declaration).lower()}")
        if is_counted:
            fields.append(f".count_offset = offsetof({owner}, {length})")
            fields.append(f".count_size = sizeof((({owner} *)0)->{length})")
        if kind == "STRUCT":
            self.describe(type_name)
            fields.append(f".structure = &structure_{type_name}")
        return "    {" + ", ".join(fields) + "},\n"

    def describe(self, name: str) -> None:
        if name in self.described:
            return
        self.described[name] = ""
        members = [member for member in self.structs[name].iterfind("member") if is_for_vulkan(member)]
        siblings = [member.findtext("name", "") for member in members]
        self.described[name] = "".join(self.row(name, member, siblings) or "" for member in members
                                       if member.findtext("name") not in ("sType", "pNext"))
        for other, node in self.structs.items():
            if name in node.get("structextends", "").split(","):
                self.describe(other)

    def structure_type(self, name: str) -> Optional[str]:
        first = self.structs[name].find("member")
        return first.get("values") if first is not None and first.findtext("name") == "sType" else None

    def source(self) -> str:
        for root in ROOTS:
            self.describe(root)
        extensible = [name for name in self.structs if self.structure_type(name)]
        names = list(dict.fromkeys([*self.described, *extensible]))
        text = ['#include "log/structures.h"\n\n']
        text += [f"extern const Structure structure_{name};\n" for name in self.described]
        for name in names:
            rows = self.described.get(name)
            if rows:
                text.append(f"static const Member members_{name}[] = {{\n{rows}}};\n")
            members = f"members_{name}, sizeof members_{name} / sizeof(Member)" if rows else "NULL, 0"
            text.append(f"const Structure structure_{name} = "
                        f"{{{self.structure_type(name) or 'STRUCTURE_PLAIN'}, sizeof({name}), {members}}};\n")
        text.append("\nconst Structure *structure_find(VkStructureType type)\n{\n    switch (type) {\n")
        text += [f"    case {self.structure_type(name)}: return &structure_{name};\n" for name in extensible]
        text.append("    default: return NULL;\n    }\n}\n")
        return "".join(text)


def is_for_vulkan(node: Element) -> bool:
    return "vulkan" in node.get("api", "vulkan").split(",")


if __name__ == "__main__":
    tables = Tables(ElementTree.parse(sys.argv[1]).getroot(), Path(sys.argv[2]).read_text(encoding="utf-8"))
    Path(sys.argv[3]).write_text(tables.source(), encoding="utf-8")
