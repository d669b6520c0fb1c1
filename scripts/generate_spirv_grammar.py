#!/usr/bin/env python3
"""Turns the SPIRV-Headers grammar into the tables that compiler/spirv/grammar.h declares.

usage: generate_spirv_grammar.py GRAMMAR_FOLDER OUTPUT.c
"""
import json
import re
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# The extended sets with meaning that Vulkan allows. All their operands are ids.
SETS = {
    "GLSL.std.450": "glsl.std.450",
    "SPV_AMD_gcn_shader": "spv-amd-gcn-shader",
    "SPV_AMD_shader_ballot": "spv-amd-shader-ballot",
    "SPV_AMD_shader_explicit_vertex_parameter": "spv-amd-shader-explicit-vertex-parameter",
    "SPV_AMD_shader_trinary_minmax": "spv-amd-shader-trinary-minmax",
}
LITERAL_SHAPES = {
    "LiteralString": "STRING",
    "LiteralContextDependentNumber": "REST",
    "LiteralSpecConstantOpInteger": "OPCODE",
}
CLASSES = {
    "Arithmetic": "COMPUTATION",
    "Bit": "COMPUTATION",
    "Composite": "COMPUTATION",
    "Conversion": "COMPUTATION",
    "Relational_and_Logical": "COMPUTATION",
    "Derivative": "DERIVATIVE",
    "Group": "SUBGROUP",
    "Non-Uniform": "SUBGROUP",
}

# Families that the grammar files under "Reserved", by the start of their names.
FAMILIES = {
    "QUERY": re.compile(r"Op(RayQuery|HitObject)(Get|Is)"),
    "COMPUTATION": re.compile(r"Op(CreateTensor|TensorLayout|TensorView|FDot)"),
}


def class_of(instruction: Json, has_result: bool) -> str:
    if not has_result:
        return "OTHER"
    for name, family in FAMILIES.items():
        if family.match(instruction["opname"]):
            return name
    return CLASSES.get(instruction["class"], "OTHER")


def shape_of(kind: Json) -> str:
    if kind["category"] == "Literal":
        return LITERAL_SHAPES.get(kind["kind"], "WORD")
    # Pairs occur only in instructions that the reader takes apart itself.
    return {"Id": "ID", "ValueEnum": "VALUE", "BitEnum": "MASK", "Composite": "REST"}[kind["category"]]


class Tables:
    def __init__(self, grammar: Json) -> None:
        self.kinds: list[Json] = grammar["operand_kinds"]
        self.kind_index = {kind["kind"]: i for i, kind in enumerate(self.kinds)}
        self.operands: list[str] = []
        self.enumerants: list[str] = []

    def add_operands(self, operands: list[Json]) -> str:
        first = len(self.operands)
        for operand in operands:
            repeats = str(operand.get("quantifier") == "*").lower()
            self.operands.append(f"{{{self.kind_index[operand['kind']]}, {repeats}}}")
        return f"{{{first}, {len(operands)}}}"

    def add_kind(self, name: str, shape: str, enumerants: list[Json]) -> str:
        by_value: dict[int, Json] = {}
        for enumerant in enumerants:
            by_value.setdefault(int(str(enumerant["value"]), 0), enumerant)
        first = len(self.enumerants)
        for value, enumerant in sorted(by_value.items()):
            parameters = self.add_operands(enumerant.get("parameters", []))
            self.enumerants.append(f'{{"{enumerant["enumerant"]}", {value}u, {parameters}}}')
        return f'{{"{name}", SPIRV_SHAPE_{shape}, {{{first}, {len(by_value)}}}}}'

    def add_instruction(self, instruction: Json) -> str:
        operands = instruction.get("operands", [])
        names = [operand["kind"] for operand in operands]
        rest = [operand for operand in operands if not operand["kind"].startswith("IdResult")]
        kinds = [self.kinds[self.kind_index[operand["kind"]]] for operand in rest]
        only_ids = all(kind["category"] == "Id" for kind in kinds)
        has_enumerants = any("enumerants" in kind for kind in kinds)
        flags = ("IdResultType" in names, "IdResult" in names, only_ids, has_enumerants)
        return (f'{{"{instruction["opname"]}", SPIRV_CLASS_{class_of(instruction, "IdResult" in names)}, '
                f'{", ".join(str(flag).lower() for flag in flags)}, {self.add_operands(rest)}}}')


def c_array(declaration: str, rows: list[str]) -> str:
    return f"const {declaration}[] = {{\n" + "".join(f"    {row},\n" for row in rows) + "};\n"


def generate(folder: Path) -> str:
    grammar = json.loads((folder / "spirv.core.grammar.json").read_bytes())
    tables = Tables(grammar)
    kinds = [tables.add_kind(k["kind"], shape_of(k), k.get("enumerants", [])) for k in tables.kinds]
    for name, stem in SETS.items():
        extended = json.loads((folder / f"extinst.{stem}.grammar.json").read_bytes())["instructions"]
        members = [{"enumerant": i["opname"], "value": i["opcode"]} for i in extended]
        kinds.append(tables.add_kind(name, "SET", members))

    instructions = ["{0}"]
    rows: dict[int, int] = {}
    for instruction in grammar["instructions"]:
        if instruction["opcode"] not in rows:
            rows[instruction["opcode"]] = len(instructions)
            instructions.append(tables.add_instruction(instruction))

    version = grammar["major_version"] << 16 | grammar["minor_version"] << 8
    return "\n".join([
        '/* Generated from the SPIRV-Headers grammar. */\n#include "spirv/grammar.h"\n',
        c_array("SpirvOperand spirv_operands", tables.operands),
        c_array("SpirvEnumerant spirv_enumerants", tables.enumerants),
        c_array("SpirvKind spirv_kinds", kinds + ["{0}"]),
        c_array("SpirvInstruction spirv_instructions", instructions),
        c_array("uint16_t spirv_instruction_rows", [f"[{opcode}] = {row}" for opcode, row in rows.items()]),
        f"const uint32_t spirv_last_opcode = {max(rows)};",
        f"const uint32_t spirv_last_version = {version:#x};\n",
    ])


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(generate(Path(sys.argv[1])))
