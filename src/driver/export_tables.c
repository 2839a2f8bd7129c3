/* The undocumented tables of functions without which cudart 11.8 to 13.5 does not start. Their identifiers, slots and
 * the constants of the handshake are facts that ZLUDA found and published in its dark_api crate (Apache-2.0 or MIT). */
#include <stdio.h>

#include "base/md2.h"
#include "base/os.h"
#include "driver/context.h"
#include "driver/process.h"

typedef const void *Slot;

/* Slot 0 of most tables is their size in bytes. */
#define SIZE_SLOT(slots) ((Slot)((slots) * sizeof(Slot)))

static CUresult unknown_slot(void)
{
    return unsupported("a private function of NVIDIA's driver, which NVIDIA's own libraries call,");
}

/* Loading code, before CUDA 12 */

static CUresult load_wrapper(CUmodule *module, const void *wrapper, CUjit_option *options, void **values,
                             unsigned count)
{
    TRY(process_enter(NEEDS_WORK));
    return api_cuModuleLoadDataEx(module, wrapper, count, options, values);
}

static CUresult load_wrapper_plainly(CUmodule *module, const void *wrapper)
{
    return load_wrapper(module, wrapper, NULL, NULL, 0);
}

static CUresult load_fat_binary(const void *fat_binary, CUmodule *module, CUjit_option *options, void **values,
                                unsigned count)
{
    return load_wrapper(module, fat_binary, options, values, count);
}

/* For notices that a fat binary or the runtime is going, and that compilers will be needed. We keep no pointer into
 * the first, never unload the second, and start compilers on demand. */
static CUresult take_notice(void)
{
    return CUDA_SUCCESS;
}

static const Slot runtime_table[] = {
    SIZE_SLOT(13), load_wrapper_plainly, primary_context_handle, unknown_slot, unknown_slot, unknown_slot, load_wrapper,
    take_notice,   load_fat_binary,      unknown_slot,           unknown_slot, unknown_slot, take_notice,
};

/* Hooks for profilers. cudart looks at a word for each of its calls, and 0 means that no tool is listening. */

static void give_call_switches(void **words, size_t *count)
{
    static uint32_t switches[1024];
    *words = switches;
    *count = COUNT_OF(switches);
}

static void give_event_switches(void **words, size_t *count)
{
    static uint32_t switches[14];
    *words = switches;
    *count = COUNT_OF(switches);
}

static const Slot hook_table[] = {
    SIZE_SLOT(7), unknown_slot, give_call_switches, unknown_slot, unknown_slot, unknown_slot, give_event_switches,
};

static const Slot tool_thread_table[] = {SIZE_SLOT(3), unknown_slot, unknown_slot};

/* Contexts */

static const Slot storage_table[] = {context_storage_put, context_storage_remove, context_storage_get, unknown_slot};

/* Neither a context nor the process is ever of the special kind that these two ask about. */
static CUresult is_special_context(CUcontext context, uint32_t *answer)
{
    (void)context;
    *answer = 0;
    return CUDA_SUCCESS;
}

static uint32_t is_special_process(void)
{
    return 0;
}

static const Slot context_kind_table[] = {SIZE_SLOT(4), unknown_slot, is_special_context, is_special_process};

/* For profilers. The latest cudart does not start without it. */
static const Slot tool_context_table[] = {SIZE_SLOT(93), [1 ... 92] = unknown_slot};

/* The handshake. cudart asks three times: two answers are fixed, and the third is an HMAC of the process's state. */

static CUresult answer_handshake(uint32_t version, uint64_t seconds, uint8_t answer[MD2_BYTES]);

static const Slot handshake_table[] = {SIZE_SLOT(3), answer_handshake, unknown_slot};

static Md2 begin_keyed_digest(uint8_t pad)
{
    uint8_t key[MD2_BYTES] = {0x14, 0x6a, 0xdd, 0xae, 0x53, 0xa9, 0xa7, 0x52,
                              0xaa, 0x08, 0x41, 0x36, 0x0b, 0xf5, 0x5a, 0x9f};
    for (int i = 0; i < MD2_BYTES; i++)
        key[i] ^= pad;
    Md2 md2 = {0};
    md2_append(&md2, key, sizeof key);
    return md2;
}

static void digest_process(Md2 *md2, uint32_t version, uint64_t seconds)
{
    const uint32_t numbers[] = {CUDA_VERSION, version, os_process_id(), (uint32_t)os_thread_id()};
    const Slot addresses[] = {runtime_table, handshake_table, answer_handshake};
    md2_append(md2, numbers, sizeof numbers);
    md2_append(md2, addresses, sizeof addresses);
    md2_append(md2, &seconds, sizeof seconds);
    for (CUdevice ordinal = 0; ordinal < device_count; ordinal++) {
        const BackendDeviceInfo *info = device_at(ordinal)->info;
        const int32_t pci_address[] = {info->pci_domain, info->pci_bus, info->pci_device};
        md2_append(md2, info->uuid, sizeof info->uuid);
        md2_append(md2, pci_address, sizeof pci_address);
    }
}

static CUresult answer_handshake(uint32_t version, uint64_t seconds, uint8_t answer[MD2_BYTES])
{
    static const uint64_t fixed_answers[][2] = {{0x3341181c03cb675c, 0x8ed383aa1f4cd1e8},
                                                {0x1841181c03cb675c, 0x8ed383aa1f4cd1e8}};
    if (version % 10 < COUNT_OF(fixed_answers)) {
        memcpy(answer, fixed_answers[version % 10], MD2_BYTES);
        return CUDA_SUCCESS;
    }
    Md2 inner = begin_keyed_digest(0x36);
    digest_process(&inner, version, seconds);
    md2_finish(&inner, answer);
    Md2 outer = begin_keyed_digest(0x5c);
    md2_append(&outer, answer, MD2_BYTES);
    md2_finish(&outer, answer);
    return CUDA_SUCCESS;
}

/* On Windows, cudart 13 only passes calls on, to a runtime that it asks the driver for. */

static CUresult open_runtime(const char *name, void **find_function, void **runtime)
{
    char path[OS_PATH_BYTES];
    *runtime = os_installed_path(OS_LIBRARIES, name, path) == 0 ? os_library_open(path, OS_LIBRARY_LOAD) : NULL;
    *find_function = *runtime ? os_library_symbol(*runtime, "__cudaGetProcAddress") : NULL;
    if (!*find_function)
        return log_failure(CUDA_ERROR_NOT_SUPPORTED,
                           "a program built with CUDA 13 for Windows needs %s, a part of NVIDIA's driver; use a build "
                           "for CUDA 11 or 12, or put that file in Cuprite's folder",
                           name);
    return CUDA_SUCCESS;
}

static const Slot runtime_loader_table[] = {SIZE_SLOT(3), open_runtime, take_notice};

CUresult api_cuGetExportTable(const void **table, const CUuuid *id)
{
    static const struct {
        const char *id;
        const Slot *slots;
    } tables[] = {
        {"6bd5fb6c5bf4e74a8987d93912fd9df9", runtime_table},
        {"a094798c2e742e7493f20800200c0a66", hook_table},
        {"42d85a8123f6cb478298f6e78a3aecdc", tool_thread_table},
        {"c693336e1121df11a8c368f355d89593", storage_table},
        {"263e88607cd2614392f6bbd5006dfa7e", context_kind_table},
        {"d4082055bde6704b8d34ba123c66e1f2", handshake_table},
        {"21318c60971432488ca641ff7324c8f2", tool_context_table},
        {"dd9e98a4f410484499b0e2aeb7b432b5", OS_IS_WINDOWS ? runtime_loader_table : NULL},
    };
    REQUIRE(table && id);
    char text[2 * sizeof id->bytes + 1];
    for (size_t i = 0; i < sizeof id->bytes; i++)
        sprintf(text + 2 * i, "%02x", (uint8_t)id->bytes[i]);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (tables[i].slots && strcmp(text, tables[i].id) == 0) {
            *table = tables[i].slots;
            return CUDA_SUCCESS;
        }
    }
    log_message(LOG_INFO, "there is no export table %s", text);
    *table = NULL;
    return CUDA_ERROR_INVALID_VALUE;
}
