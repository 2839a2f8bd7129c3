/* NVIDIA's run-time compilers stay the application's own. Some of their functions are taken over by the DLL of the same
 * name in TOOLCHAIN_FOLDER, so that they give PTX. */
#pragma once

/* Wraps those that are in the process and are not wrapped yet. */
void wrap_compilers(void);
