/* What the parts of the writer share. Types and constants are declared when first needed. */
#pragma once

#include "spirv/grammar.h"
#include "spirv/selection.h"

/* The ids of a value outside functions. */
typedef struct {
    const IrValue *value;
    uint32_t by_sign[2];
    /* An open constant cannot be declared again with the other sign, so each function casts it. */
    const IrFunction *cast_in;
} GlobalIds;

typedef struct {
    const char *name;
    uint32_t id;
} Import;

typedef struct {
    uint32_t id;
    const IrFunction *example;
} FunctionType;

typedef struct {
    uint32_t target;
    const IrDecoration *decoration;
} PendingDecoration;

typedef struct {
    IrShader *shader;
    Arena *arena;
    uint32_t id_bound;
    /* Sections, in the module's order. */
    Words entry_points, modes, sources, names, decorations, globals, functions, reflection;
    uint32_t function_instructions;
    uint32_t origin; /* of the next instruction in `functions` */
    Words origins;   /* for each of its words that starts one */
    bool has_float_controls_2;

    Words type_ids, function_ids, file_ids; /* by index; 0 until assigned */
    ARRAY(GlobalIds) global_ids;
    ARRAY(Import) imports;
    ARRAY(FunctionType) function_types;
    ARRAY(const IrType *) announced_pointers;
    unsigned type_depth;
    ARRAY(PendingDecoration) id_decorations;
} Writer;

static inline uint32_t new_id(Writer *writer)
{
    return writer->id_bound++;
}

/* write_words.c */
/* Appends an instruction of `length` words and returns those after the first. */
uint32_t *writer_instruction(Writer *writer, Words *section, SpvOp opcode, size_t length);
void writer_emit(Writer *writer, Words *section, SpvOp opcode, const uint32_t *words, size_t count);
#define EMIT(writer, section, opcode, ...)                                                                   \
    writer_emit(writer, &(writer)->section, opcode, (uint32_t[]){__VA_ARGS__},                               \
                ARRAY_SIZE(((uint32_t[]){__VA_ARGS__})))
/* An instruction of `count` words and then a string. Returns those words. */
uint32_t *writer_with_string(Writer *writer, Words *section, SpvOp opcode, size_t count, const char *string,
                             size_t length);
void writer_annotate(Writer *writer, uint32_t id, const IrAnnotations *annotations);
void writer_decorate_flags(Writer *writer, uint32_t id, unsigned flags);
uint32_t writer_import(Writer *writer, const char *set);
uint32_t writer_file(Writer *writer, uint32_t file);

/* write_global.c */
uint32_t writer_type(Writer *writer, const IrType *type);
/* The type of `value` with a sign, if it takes one. */
uint32_t writer_type_of(Writer *writer, const IrValue *value, Sign sign);
uint32_t writer_function_type(Writer *writer, const IrFunction *function);
GlobalIds *writer_global_ids(Writer *writer, const IrValue *value);
/* The id of a value outside functions. */
uint32_t writer_global(Writer *writer, const IrValue *value, Sign sign);
void writer_declare_constant(Writer *writer, const IrValue *constant, Sign sign, uint32_t id);
void write_global_opaque(Writer *writer, Words *section, const IrValue *value);
void write_global_variable(Writer *writer, const IrValue *variable);

/* write_function.c */
void write_function(Writer *writer, IrFunction *function);
