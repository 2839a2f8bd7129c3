/* A bridge is a DLL that Wine loads but that is Linux code. It passes each call on to LIBRARY, a Linux library.
 *
 * Every argument that crosses is an integer or a pointer, so one form of function fits all: the surplus arguments are
 * whatever lies on the stack, and are never used. */
#pragma once

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#define WORDS(f) f(a), f(b), f(c), f(d), f(e), f(g), f(h), f(i), f(j), f(k), f(l)
#define PARAMETER(name) uintptr_t name
#define ARGUMENT(name) name

typedef int Function(WORDS(PARAMETER));

static void *find(const char *name)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function) {
        fprintf(stderr, "bridge: %s\n", dlerror());
        abort();
    }
    return function;
}

/* `call` gets the library's function, and the arguments as an array. */
#define BRIDGE(name, call)                                            \
    int WINAPI bridge_##name(WORDS(PARAMETER))                        \
    {                                                                 \
        static Function *_Atomic function;                            \
        if (!function)                                                \
            function = find(#name);                                   \
        return call(#name, function, (uintptr_t[]){WORDS(ARGUMENT)}); \
    }

static int pass_on(const char *name, Function *function, uintptr_t *words)
{
    (void)name;
    return function(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7], words[8], words[9],
                    words[10]);
}
