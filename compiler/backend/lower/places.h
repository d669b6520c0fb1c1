/* Which accesses may touch the same memory. */
#pragma once

#include "backend/lower/lower.h"

/* Accesses from equal bases overlap only if their offsets are equal. Values are given by their indices. */
typedef struct {
    uint32_t space, size, resource[2], variable;
} LowerBase;

typedef struct {
    uint32_t region; /* those of different regions never overlap */
    LowerBase base;
    int64_t offset;
} LowerPlace;

enum { LOWER_UNCHANGING_REGION };

/* Of one region, in program order. Times count from 1. */
typedef struct {
    LowerBase base;      /* of the last store */
    uint32_t last_time;  /* of that */
    uint32_t other_time; /* of the last store from another base, or of unknown place */
} LowerStores;

typedef struct {
    const Lowering *lowering;
    bool has_addresses; /* which may lead into any buffer */
    uint32_t region_count;
} LowerRegions;

LowerRegions lower_find_regions(const Lowering *lowering);
LowerPlace lower_place_of(const LowerRegions *regions, const LowerAccess *access);
/* The access's variable offset, without a constant that is added to it. */
IrValue *lower_variable_offset(const Lowering *lowering, const LowerAccess *access, int32_t *addend);

bool lower_is_same_base(const LowerBase *a, const LowerBase *b);
/* `base` is NULL if the place is not known. */
void lower_note_store(LowerStores *stores, const LowerBase *base, uint32_t time);
/* When memory at any offset from `base` was last stored to from elsewhere. */
uint32_t lower_last_clobber(const LowerStores *stores, const LowerBase *base);
