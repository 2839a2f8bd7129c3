/* A command's report, on standard output. One description gives both the indented text and the JSON.
 *
 * A report is an object. Whatever is begun is ended. A key is NULL for an item of a list. */
#pragma once

#include "base/common.h"

void report_open(bool as_json);
void report_close(void);
/* From now on, texts are without the home folder and the user's name. */
void report_hide_user(void);

/* The text leaves an empty list out. */
void report_begin_list(const char *key);
void report_begin_object(const char *key);
/* An object in a list. The text has only its values, on one line, in columns of these widths, which end with 0. */
void report_begin_row(const int *widths);
void report_end(void);

void report_text(const char *key, const char *format, ...) PRINTF_LIKE(2);
void report_number(const char *key, uint64_t number);
void report_flag(const char *key, bool flag);
