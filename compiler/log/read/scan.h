/* Splits a line of JSON into tokens, with no allocation for each value. The log of a large game holds tens of
 * millions of numbers, on which json-c would spend several times as long as a whole report takes. */
#pragma once

#include "log/read/memory.h"

#include <stdint.h>

typedef enum {
    TOKEN_OBJECT,
    TOKEN_ARRAY,
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_NULL,
} TokenType;

/* A container is followed by the tokens within it. */
typedef struct {
    TokenType type;
    uint32_t count;      /* of a container's members */
    uint32_t extent;     /* how many tokens it takes, with those within it */
    uint32_t start, end; /* in the line */
    const char *key;     /* of an object's member */
    const char *text;    /* of a string */
    double number;
} Token;

/* Empty when zeroed. Its memory is used again for each line. */
typedef struct {
    Token *tokens;
    size_t count, capacity;
    char *line, *at; /* a copy, in which strings are decoded */
    bool cut_off;    /* the error is that the line ends too early */
} Scan;

/* Returns the value that is the whole of `text`. On an error returns NULL, and scan->at says where. */
const Token *scan_line(Scan *scan, const char *text, size_t length);
void scan_release(Scan *scan);

/* NULL if `object` is NULL or no object, or if the member is absent or null. */
const Token *token_member(const Token *object, const char *key);
/* NULL, 0 and false unless the member has the right type. */
const char *token_text(const Token *object, const char *key);
uint64_t token_number(const Token *object, const char *key);
bool token_flag(const Token *object, const char *key);

#define token_foreach(member, container)                                                                     \
    for (const Token *member = (container) + 1; member < (container) + (container)->extent;                  \
         member += member->extent)
