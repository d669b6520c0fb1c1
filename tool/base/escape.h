/* Keeps a game's names, and all else that a log may hold, mere text wherever they are written. */
#pragma once

#include "util/arena.h"

#include <stdio.h>

/* For a terminal: valid UTF-8, with control characters and those that reorder text spelt as escapes. */
char *escape_line(Arena *arena, const char *text);
/* The same for a listing, whose newlines and tabs stay. */
char *escape_lines(Arena *arena, const char *text);
void escape_print_lines(FILE *stream, const char *text);
/* The same JSON, with those characters as escapes. */
char *escape_json(Arena *arena, const char *json);
/* One word of a shell command, quoted if it needs to be. */
const char *escape_word(Arena *arena, const char *text);
/* One field, without its comma, that no spreadsheet takes for a formula. */
void escape_print_csv(FILE *stream, const char *text);
/* Inline code, even in a table's cell, where no link, mention or markup comes of it. */
const char *escape_markdown(Arena *arena, const char *text);
/* JSON that cannot end the <script> element around it. */
void escape_print_script(FILE *stream, const char *json);
