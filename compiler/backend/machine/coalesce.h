/* Finds the values that would need no copies between them if they lay together in the registers. */
#pragma once

#include "backend/machine/internal.h"

/* Some units of a group, from the position `start` up to but not including `end`. */
typedef struct {
    uint32_t start, end;
    int16_t offset;
    uint8_t size;
    bool stays_busy; /* an asynchronous instruction may use it for a while after `end` */
} MachineSegment;

/* Values at fixed distances from one base register. No two of them need the same unit at the same time. */
typedef struct {
    ARRAY(MachineSegment) segments;
    uint32_t start;
    uint32_t member_count;
    uint32_t placed_count; /* the values that have had their register */
    int16_t low, high;     /* the extent of all offsets */
    int16_t base;          /* if `has_base` */
    uint16_t limit;        /* the base is at most this */
    uint8_t file, alignment;
    bool has_copies; /* else its values are only neighbours */
    bool has_base;
    bool has_begun; /* one of its values has its register */
} MachineGroup;

typedef struct {
    MachineValue parent; /* itself, for the value that names the group */
    int32_t offset;      /* from the parent */
    MachineGroup *group; /* of the value that names it; NULL for a single register on its own */
} MachineMember;

/* For each value, in the scratch arena, with `parent` naming its group. Needs liveness. */
MachineMember *machine_coalesce(MachineProgram *program);
/* The same for the phis of one file alone. Each group's values have one class, and could be one variable. */
MachineMember *machine_coalesce_phis(MachineProgram *program, unsigned file);
