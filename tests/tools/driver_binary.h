/* What driver-binary gets from a driver, and its readers for each driver. */
#pragma once

#include "drivers/request.h"

typedef struct {
    const RecordProgram *program;
    Bytes cache; /* the data of a pipeline cache that holds only this pipeline */
} DriverBinary;

void print_radv_binary(const DriverBinary *binary);
void print_turnip_binary(const DriverBinary *binary);

uint64_t binary_statistic(const DriverBinary *binary, const char *name);
/* The little-endian number of `size` bytes in the cache; 0 past its end. */
uint64_t binary_read(const DriverBinary *binary, size_t offset, unsigned size);
void binary_print_words(const DriverBinary *binary, const char *key, size_t offset, size_t size);
