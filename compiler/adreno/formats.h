/* Where each format keeps each part of an instruction. The encoder and the decoder both walk these tables. */
#pragma once

#include "adreno/isa.h"

typedef enum {
    FIELD_END,
    FIELD_FLAG,          /* `target` is the flag's bit number */
    FIELD_NUMBER,        /* `target` is the offset of a byte in AdrenoInstruction */
    FIELD_COUNT,         /* last_component, stored as a count */
    FIELD_OFFSET,        /* bits of `offset` that are not its sign */
    FIELD_SIGNED_OFFSET, /* its highest bits */
    /* For the rest, `target` is a source, or FIELD_DESTINATION. */
    FIELD_REGISTER,
    FIELD_PREDICATE,
    FIELD_IMMEDIATE,
    FIELD_REGISTER_OR_IMMEDIATE, /* bit `shift` of the word is set for an immediate */
    FIELD_REGISTER_OR_RELATIVE,  /* likewise */
    FIELD_FIBER,                 /* an immediate, or a0.x if the top bit is set */
    FIELD_MOVE_SOURCE,           /* bits 54:53 give its form */
    FIELD_ALU_SOURCE,
    FIELD_MAD_SOURCE,
    FIELD_SHIFT_SOURCE,
    FIELD_NEGATE,
    FIELD_ABSOLUTE,
    FIELD_STEPS,
} AdrenoFieldKind;

enum { FIELD_DESTINATION = A6_MAX_SOURCES };

typedef struct {
    uint8_t kind, target;
    uint8_t low, width;
    uint8_t shift; /* which bits of a number or offset these are */
    /* NULL, or whether the field is there, judged by the fields before it. */
    bool (*is_present)(const AdrenoInstruction *instruction);
} AdrenoField;

typedef struct {
    uint8_t category;
    uint64_t mask; /* of the bits that identify an opcode, besides the category */
    uint64_t bits; /* set in every word of the format */
    const AdrenoField *fields;
} AdrenoFormatInfo;

extern const AdrenoFormatInfo adreno_formats[FORMAT_COUNT];
