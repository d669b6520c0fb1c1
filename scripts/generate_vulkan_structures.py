"""Usage: generate_vulkan_structures.py vk.xml vulkan_core.h OUTPUT

Writes the tables that record/structures.h declares: the size of every extensible struct, and the members of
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
         "VkRenderPassCreateInfo2", "VkRayTracingPipelineCreateInfoNV", "VkShaderCreateInfoEXT",
         "VkSamplerCreateInfo", "VkSamplerYcbcrConversionCreateInfo", "VkApplicationInfo",
         "VkPhysicalDeviceFeatures2"]

# Structs in a chain that are no state: they hold code, names, or pointers for the driver to write through.
NOT_STATE = re.compile("Feedback(Create)?Info|^VkShaderModule|ModuleIdentifierCreate|DebugUtils|BinaryInfo"
                       "|ShaderGroupsCreate|OpaqueCapture|^VkValidation|^VkExportMetal")

# The registry marks pointers that may be ignored, and a struct in a chain may be as a whole. These never are.
ALWAYS_READ = re.compile("LibraryCreate|Divisor|BindingFlags|Mutable|Multiview|^VkRenderPass|^VkSubpass"
                         "|ShadingRateAttachment|BindingMapping|^VkPipelineLayout|^VkShaderCreate")

# Arrays whose count means something without them.
MAY_BE_ABSENT = ["pImmutableSamplers", "pViewports", "pScissors", "pColorAttachmentLocations",
                 "pColorAttachmentInputIndices", "pColorWriteEnables"]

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
        if category in ("enum", "bitmask", "basetype") or re.fullmatch(r"uint\d+_t|size_t", name):
            return "NUMBER"
        return {"int32_t": "SIGNED", "float": "FLOAT", "char": "TEXT", "void": "BYTES"}.get(name) or (
            "HANDLE" if category == "handle" else "STRUCT" if name in self.structs else None)

    def row(self, owner: str, path: str, key: str, type_name: str, *more: str) -> str:
        kind = self.kind_of(type_name)
        fields = [f'.key = "{key}"', f".kind = MEMBER_{kind}", f".offset = offsetof({owner}, {path})",
                  ".item_size = 1" if kind == "BYTES" else f".item_size = sizeof({type_name})", *more]
        if kind == "HANDLE":
            fields.append(f".object_type = {self.types[type_name].get('objtypeenum')}")
        if kind == "STRUCT":
            self.describe(type_name)
            fields.append(f".structure = &structure_{type_name}")
        return "    {" + ", ".join(fields) + "},\n"

    def union_rows(self, owner: str, name: str, union: str, selector: str) -> str:
        return "".join(self.row(owner, name, name, self.resolve(choice.findtext("type", "")),
                                f".selector_offset = offsetof({owner}, {selector})", f".selection = {value}")
                       for choice in self.types[union].iterfind("member") if "*" not in declarator(choice)
                       for value in choice.get("selection", "").split(","))

    def pointer_fields(self, owner: str, member: Element) -> list[str]:
        name, length = member.findtext("name", ""), member.get("len", "null-terminated")
        may_be_ignored = member.get("noautovalidity") or self.structs[owner].get("structextends")
        fields = [".is_pointer = true"]
        if may_be_ignored and not ALWAYS_READ.search(owner) or name == "pAttachments" and "Blend" in owner:
            fields.append(".is_conditional = true")
        if name in MAY_BE_ABSENT:
            fields.append(".may_be_absent = true")
        if length != "null-terminated":
            fields += [f".count_offset = offsetof({owner}, {length})",
                       f".count_size = sizeof((({owner} *)0)->{length})"]
        return fields

    def rows(self, owner: str, member: Element, siblings: list[str]) -> str:
        """Nothing for a member that the tables cannot express."""
        name, type_name = member.findtext("name", ""), self.resolve(member.findtext("type", ""))
        key = KEYS.get(name) or re.sub(r"^p([A-Z])", lambda match: match[1].lower(), name)
        kind, shape = self.kind_of(type_name), declarator(member)
        length = member.get("len", "null-terminated")
        if member.get("selector"):
            return self.union_rows(owner, name, type_name, member.get("selector", ""))
        if owner == "VkRect2D":  # Fossilize flattens it
            return "".join(self.row(owner, f"{name}.{part.findtext('name')}", part.findtext("name", ""),
                                    part.findtext("type", ""))
                           for part in self.structs[type_name].iterfind("member"))
        if type_name == "VkComponentMapping":  # and makes an array of this
            return self.row(owner, name, key, "VkComponentSwizzle", ".fixed_count = 4")
        if name == "pSampleMask":  # the registry gives its length as a formula
            return self.row(owner, name, key, type_name, ".is_pointer = true", ".is_conditional = true",
                            ".has_bit_count = true", ".count_size = 4",
                            f".count_offset = offsetof({owner}, rasterizationSamples)")
        if kind and shape == "*" and (length in siblings if length != "null-terminated" else kind != "BYTES"):
            return self.row(owner, name, key, type_name, *self.pointer_fields(owner, member))
        if kind and re.fullmatch(r"\[\d+\]", shape):
            return self.row(owner, name, key, type_name, f".fixed_count = {shape[1:-1]}")
        return self.row(owner, name, key, type_name) if kind and not shape else ""

    def describe(self, name: str) -> None:
        if name in self.described:
            return
        self.described[name] = ""
        members = [member for member in self.structs[name].iterfind("member") if is_for_vulkan(member)]
        siblings = [member.findtext("name", "") for member in members]
        self.described[name] = "".join(self.rows(name, member, siblings) for member in members
                                       if member.findtext("name") not in ("sType", "pNext"))
        for other, node in self.structs.items():
            if name in node.get("structextends", "").split(",") and not NOT_STATE.search(other):
                self.describe(other)

    def structure_type(self, name: str) -> Optional[str]:
        first = self.structs[name].find("member")
        return first.get("values") if first is not None and first.findtext("name") == "sType" else None

    def source(self) -> str:
        for root in ROOTS:
            self.describe(root)
        extensible = [name for name in self.structs if self.structure_type(name)]
        names = list(dict.fromkeys([*self.described, *extensible]))
        text = ['#include "record/structures.h"\n\n']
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


def declarator(member: Element) -> str:
    """What a member has besides its type and name, such as "*" or "[4]"."""
    return "".join((part.tail or "").strip() for part in member)


def is_for_vulkan(node: Element) -> bool:
    return "vulkan" in node.get("api", "vulkan").split(",")


if __name__ == "__main__":
    tables = Tables(ElementTree.parse(sys.argv[1]).getroot(), Path(sys.argv[2]).read_text(encoding="utf-8"))
    Path(sys.argv[3]).write_text(tables.source(), encoding="utf-8")
