/* The DLL that `cuprite run` brings into a program along with the replacements. Those already answer to their names;
 * this one sees to loads by path, and to child processes.
 *
 * Every form of LoadLibrary and of CreateProcess is in kernelbase.dll, and ends in one function of ntdll.dll. So two of
 * kernelbase's imports are changed. */
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "inject.h"
#include "patch.h"
#include "wrap.h"

#include <winternl.h>

typedef NTSTATUS LoadLibraryFunction(void *search, void *flags, const UNICODE_STRING *name, void **module);
typedef NTSTATUS CreateProcessFunction(HANDLE *process, HANDLE *thread, ULONG process_access, ULONG thread_access,
                                       void *process_object, void *thread_object, ULONG process_flags,
                                       ULONG thread_flags, void *parameters, void *information, void *attributes);

static LoadLibraryFunction *load_library;
static CreateProcessFunction *create_process;

/* Parts of NVIDIA's libraries, which frameworks load one by one. They import private functions of the rest, so they
 * cannot be loaded beside ours. */
static const struct {
    const char *part;
    const char *whole;
} parts[] = {{"cudnn_", "cudnn"}, {"cufftw", "cufft"}, {"cusolverMg", "cusolver"}};

static bool is_replacement(const char *name)
{
    for (const char *item = ",nvcuda.dll" REPLACEMENT_LIBRARIES; item; item = strchr(item + 1, ','))
        if (strcspn(item + 1, ",") == strlen(name) && strncasecmp(item + 1, name, strlen(name)) == 0)
            return true;
    return false;
}

/* Our DLL for the one that is asked for, or NULL. Ours were loaded first, so they are the ones that their names give.
 */
static void *find_replacement(const UNICODE_STRING *wanted)
{
    size_t end = wanted->Length / sizeof(wchar_t);
    size_t start = end;
    while (start && wanted->Buffer[start - 1] != '\\' && wanted->Buffer[start - 1] != '/')
        start--;
    char file[MAX_PATH] = "", name[2 * MAX_PATH];
    WideCharToMultiByte(CP_UTF8, 0, wanted->Buffer + start, (int)(end - start), file, sizeof file - 1, NULL, NULL);
    const char *ending = strchr(file, '.') ? "" : ".dll";
    snprintf(name, sizeof name, "%s%s", file, ending);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strncasecmp(file, parts[i].part, strlen(parts[i].part)) == 0 && strstr(file, "64_"))
            snprintf(name, sizeof name, "%s%s%s", parts[i].whole, strstr(file, "64_"), ending);
    return is_replacement(name) ? os_library_open(name, OS_LIBRARY_IF_LOADED) : NULL;
}

static NTSTATUS load_ours_instead(void *search, void *flags, const UNICODE_STRING *name, void **module)
{
    if ((*module = find_replacement(name)))
        return 0;
    NTSTATUS status = load_library(search, flags, name, module);
    wrap_compilers();
    return status;
}

/* Such as a browser's, which could not load our DLLs and so would not start. */
static bool is_sandboxed(HANDLE process)
{
    PROCESS_MITIGATION_BINARY_SIGNATURE_POLICY policy = {0};
    HANDLE token;
    DWORD is_contained = false, size;
    GetProcessMitigationPolicy(process, ProcessSignaturePolicy, &policy, sizeof policy);
    bool is_restricted = policy.MicrosoftSignedOnly || policy.StoreSignedOnly;
    if (OpenProcessToken(process, TOKEN_QUERY, &token)) {
        GetTokenInformation(token, TokenIsAppContainer, &is_contained, sizeof is_contained, &size);
        is_restricted |= is_contained || IsTokenRestricted(token);
        CloseHandle(token);
    }
    return is_restricted;
}

/* kernelbase always asks for a suspended process, and resumes it later. */
static NTSTATUS create_process_with_ours(HANDLE *process, HANDLE *thread, ULONG process_access, ULONG thread_access,
                                         void *process_object, void *thread_object, ULONG process_flags,
                                         ULONG thread_flags, void *parameters, void *information, void *attributes)
{
    NTSTATUS status = create_process(process, thread, process_access, thread_access, process_object, thread_object,
                                     process_flags, thread_flags, parameters, information, attributes);
    Diagnostic diagnostic;
    if (status >= 0 && !is_sandboxed(*process) && inject_libraries(*process, &diagnostic) != CUDA_SUCCESS)
        log_message(LOG_ERROR, "a child process runs without Cuprite: %s", diagnostic.text);
    return status;
}

/* A DLL needs an export to be imported by. */
__attribute__((visibility("default"))) const char cuprite_redirect;

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *unused)
{
    (void)self;
    (void)unused;
    if (reason != DLL_PROCESS_ATTACH)
        return true;
    HMODULE ntdll = GetModuleHandleW(L"ntdll.dll");
    HMODULE kernelbase = GetModuleHandleW(L"kernelbase.dll");
    load_library = os_library_symbol(ntdll, "LdrLoadDll");
    create_process = os_library_symbol(ntdll, "NtCreateUserProcess");
    if (!kernelbase || !patch_import(kernelbase, load_library, load_ours_instead) ||
        !patch_import(kernelbase, create_process, create_process_with_ours)) {
        log_message(LOG_ERROR,
                    "cannot redirect this program's DLLs on this Windows; copy Cuprite's DLLs beside it instead");
        return false;
    }
    wrap_compilers();
    return true;
}
