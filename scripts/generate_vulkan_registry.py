"""Usage: generate_vulkan_registry.py vk.xml vulkan_core.h spirv.h OUTPUT

Writes the tables that drivers/worker/registry.h declares: which version, extension, feature or property of a
device provides each thing that a pipeline may use.
"""
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from generate_vulkan_structures import ROOTS, Tables, is_for_vulkan

ENUMS = {"descriptor_types": "VkDescriptorType", "dynamic_states": "VkDynamicState", "formats": "VkFormat",
         "results": "VkResult"}

# No device may enable these beside their successors.
SUPERSEDED = ["VK_EXT_buffer_device_address", "VK_NV_shading_rate_image"]


class Registry:
    def __init__(self, root: Element, header: str, spirv_header: str) -> None:
        self.root, self.header, self.spirv_header = root, header, spirv_header
        self.tables = Tables(root, header)
        for name in ROOTS:
            self.tables.describe(name)
        self.extensions = {node.get("name", ""): node for node in root.iterfind("extensions/extension")
                           if f"#define {node.get('name')} 1" in header}
        self.providers: dict[str, list[str]] = defaultdict(list)
        self.aliases = {node.get("name", ""): node.get("alias", "") for node in root.iterfind(".//*[@alias]")}
        for node in [*filter(is_for_vulkan, root.iterfind("feature")), *self.extensions.values()]:
            provider = re.sub(r"_(BASE|COMPUTE|GRAPHICS)_VERSION", "_VERSION", node.get("name", ""))
            for item in [*node.iterfind("require/type"), *node.iterfind("require/enum")]:
                providers = self.providers[self.resolve(item.get("name", ""))]
                providers += [] if provider in providers else [provider]

    def resolve(self, name: str) -> str:
        return self.resolve(self.aliases[name]) if name in self.aliases else name

    def is_feature_struct(self, name: str) -> bool:
        return "VkPhysicalDeviceFeatures2" in self.tables.structs[name].get("structextends", "")

    def state_structs(self) -> list[str]:
        return [name for name in self.tables.described
                if self.tables.structure_type(name) and not self.is_feature_struct(name)]

    def enum_values(self, enum: str) -> list[str]:
        body = self.header.split(f"typedef enum {enum} {{")[1].split("}")[0]
        return re.findall(r"(VK_\w+) = -?\d\w*,", body)

    def capabilities(self) -> dict[str, list[Element]]:
        """By number, since one may have a name for each extension that provides it."""
        numbers = dict(re.findall(r"SpvCapability(\w+) = (\d+),", self.spirv_header))
        capabilities = defaultdict(list)
        for node in self.root.iterfind("spirvcapabilities/spirvcapability"):
            if node.get("name") in numbers:
                capabilities[numbers[node.get("name")]].append(node)
        return capabilities

    def dependencies(self, name: str) -> set[str]:
        named = set(re.findall(r"VK_\w+", self.extensions[name].get("depends", ""))) & set(self.extensions)
        return {name}.union(*map(self.dependencies, named))

    def is_usable(self, name: str) -> bool:
        """By a device that has no window and decodes no video."""
        return name not in SUPERSEDED and (name not in self.extensions or not any(
            re.search("surface|display|video", other) for other in self.dependencies(name)))

    def pipeline_extensions(self) -> list[str]:
        names = {name for node in [*self.root.iterfind("spirvextensions/*/enable"),
                                   *self.root.iterfind("spirvcapabilities/*/enable")]
                 for name in node.get("extension", node.get("requires", "")).split(",")}
        for item in [*self.state_structs(), *self.enum_values("VkDynamicState"),
                     *self.enum_values("VkPipelineCreateFlagBits")]:
            names.update(self.providers[item])
        usable = map(self.dependencies, filter(self.is_usable, names & set(self.extensions)))
        return sorted(name for name in set().union(*usable) if self.extensions[name].get("type") == "device")

    def feature_structs(self) -> list[str]:
        def rank(name: str) -> int:
            suffix = re.sub(".*Features", "", name)
            return 0 if re.search(r"Vulkan1\d", name) else {"": 1, "KHR": 2, "EXT": 3}.get(suffix, 4)
        return sorted((name for name in self.tables.described if self.is_feature_struct(name)
                       and any(map(self.is_usable, self.providers[name]))), key=rank)

    def source(self) -> str:
        def struct_rows(names: list[str]) -> list[str]:
            return [row(self.tables.structure_type(name) or "", name, self.providers[name]) for name in names]

        properties = {provider_of(node): node
                      for node in self.root.iterfind("spirvcapabilities/*/enable[@property]")}
        tables = {
            "capabilities": [row(number, nodes[0].get("name", ""), map(provider_of, chain(*nodes)))
                             for number, nodes in self.capabilities().items()],
            "structures": struct_rows(self.state_structs()),
            "feature_structures": struct_rows(self.feature_structs()),
            "pipeline_extensions": [row("0", name, []) for name in self.pipeline_extensions()],
            "properties": [f'{{{self.tables.structure_type(node.get("property", ""))}, "{name}", "", '
                           f'offsetof({node.get("property")}, {node.get("member")}), {node.get("value")}}}'
                           for name, node in properties.items()],
            **{table: [row(name, name, self.providers[name]) for name in self.enum_values(enum)]
               for table, enum in ENUMS.items()},
        }
        text = '#include "drivers/worker/registry.h"\n'
        for table, rows in tables.items():
            body = "".join(f"    {line},\n" for line in rows)
            text += f"\nstatic const RegistryItem {table}[] = {{\n{body}}};\n"
            text += f"const RegistryTable registry_{table} = {{{table}, {len(rows)}}};\n"
        return text


def provider_of(enable: Element) -> str:
    if enable.get("property"):
        return enable.get("member" if enable.get("value") == "VK_TRUE" else "value", "")
    return enable.get("feature", enable.get("extension", enable.get("version", "")))


def row(value: str, name: str, providers: Iterable[str]) -> str:
    return f'{{(uint32_t){value}, "{name}", "{" ".join(dict.fromkeys(providers))}", 0, 0}}'


if __name__ == "__main__":
    headers = [Path(path).read_text(encoding="utf-8") for path in sys.argv[2:4]]
    registry = Registry(ElementTree.parse(sys.argv[1]).getroot(), *headers)
    Path(sys.argv[4]).write_text(registry.source(), encoding="utf-8")
