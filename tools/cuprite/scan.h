/* What the parts of `cuprite scan` share. */
#pragma once

#include "base/diagnostic.h"
#include "base/map.h"
#include "base/os.h"
#include "dispatch/program.h"
#include "image/image.h"

/* On Windows, cudart 13 needs this part of NVIDIA's driver. Our driver looks for it in its own folder. */
#define SCAN_WINDOWS_RUNTIME "nvcudart_hybrid64.dll"

/* A reason for which kernels are refused. */
typedef struct Refusal {
    const char *reason;
    const char *first_kernel;
    uint64_t kernel_count;
} Refusal;

typedef VECTOR(const char *) NameList;

/* What was found in one file. */
typedef struct Findings {
    uint64_t modules_with_ptx;
    uint64_t modules_without_ptx;
    uint64_t invalid_modules;
    const char *first_invalidity;
    uint64_t kernels; /* that have PTX */
    uint64_t placeholder_kernels;
    uint64_t refused_kernels;
    VECTOR(Refusal) refusals;
    uint64_t checked_kernels;
    ProgramLinker *linker; /* holds the parts of relocatable code */
    size_t linked_bytes;
    uint64_t cuda_imports;
    bool needs_windows_runtime;       /* which is SCAN_WINDOWS_RUNTIME */
    NameList absent_functions;        /* that we do not export, so the file will not load */
    NameList unimplemented_functions; /* that we export only to refuse */
    NameList foreign_libraries;       /* NVIDIA's, that we do not replace */
} Findings;

/* Adds a fat binary, a cubin or PTX. A part of relocatable code cannot be compiled alone, so it waits for
 * scan_link_parts. Fails if the image is damaged, or if there is no compiler for the target. */
CUresult scan_module(const void *bytes, size_t size, ImageCode code, const char *target, Findings *findings,
                     Diagnostic *diagnostic);
CUresult scan_link_parts(const char *target, Findings *findings, Diagnostic *diagnostic);
void scan_forget_parts(Findings *findings);
/* Whether those parts are too large to link here. */
bool scan_has_unchecked_code(const Findings *findings);

/* Reads what Cuprite's own libraries export. */
CUresult scan_names_open(Diagnostic *diagnostic);
/* Whether a library of this name is replaced by one of Cuprite's. */
bool scan_is_replaced(const char *file_name);
/* Adds a name of a host file to the Findings at `data`. */
void scan_name(const ImageName *name, void *data);
/* Whether the file is a Windows one that holds a cudart which needs SCAN_WINDOWS_RUNTIME. */
bool scan_holds_runtime_loader(OsMapping file);

/* Whether the path is a link to a file that a walk of the folder `root` would not meet by itself. */
bool scan_links_out(const char *root, const char *path);
bool scan_is_named_as_image(const char *path);
int scan_map_file(const char *path, OsMapping *mapping);
