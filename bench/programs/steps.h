/* Counts the instructions of a call by stepping through it with the processor's trap flag. */
#pragma once

typedef struct Steps {
    unsigned total;    /* in every library but HIP, rocBLAS and what those two call */
    unsigned in_named; /* those of the total that are in the library which was asked about */
    unsigned hip_calls;
} Steps;

/* `library` is a part of a file's name. The program's own instructions are not counted. */
Steps steps_count(void (*call)(void), const char *library);
