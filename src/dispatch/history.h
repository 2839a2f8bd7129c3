/* What this user has run: the code that each application has loaded, and the slices that it was compiled from. Unlike
 * the code itself, these stay good after an upgrade. They live in the cache, so they too may be absent. */
#pragma once

#include "dispatch/code.h"

typedef struct HistoryEntry {
    CodeOrder order;
    Hash application;
    Hash build; /* the compiler's identity when the application first loaded it */
} HistoryEntry;

/* The oldest entry comes first. The caller frees them. */
typedef struct History {
    HistoryEntry *entries;
    size_t count;
} History;

History history_read(void);
/* What stands for the running program in an entry. */
Hash history_application(void);
/* Notes that the running program needs this code. */
void history_note(const CodeOrder *order);

void history_keep_source(Hash kernel, const CodeSource *source);
/* The source is in the arena. */
bool history_find_source(Hash kernel, Arena *arena, CodeSource *source);
