/* Loading Cuprite's own driver and libraries. */
#include "product.h"

#include <string.h>

#include "command.h"
#include "cufft/types.h"

ProductDriver product;

const ProductLibrary product_libraries[] = {
    [PRODUCT_CUBLAS] = {"cuBLAS", OS_CHOOSE("libcublas.so.13", "cublas64_13.dll"), "cublasCreate_v2"},
    [PRODUCT_CUBLASLT] = {"cuBLASLt", OS_CHOOSE("libcublasLt.so.13", "cublasLt64_13.dll"), "cublasLtCreate"},
    [PRODUCT_CUDNN] = {"cuDNN", OS_CHOOSE("libcudnn.so.9", "cudnn64_9.dll"), "cudnnCreate"},
    [PRODUCT_CUFFT] = {"cuFFT", OS_CHOOSE("libcufft.so.12", "cufft64_12.dll"), "cufftPlan1d"},
};

static Diagnostic first_error;
static const char *(*library_choice)(void);

static CUresult load(const char *file, const OsImport *imports, size_t import_count, void **library,
                     Diagnostic *diagnostic)
{
    char path[OS_PATH_BYTES];
    *library = os_installed_path(OS_LIBRARIES, file, path) == 0 ? os_library_open(path, OS_LIBRARY_LOAD) : NULL;
    if (!*library)
        return diagnose(diagnostic, CUDA_ERROR_FILE_NOT_FOUND, "%s does not load: %s; install Cuprite again", file,
                        os_library_error());
    const char *missing = os_library_import(*library, imports, import_count);
    if (missing)
        return diagnose(diagnostic, CUDA_ERROR_NOT_FOUND, "%s has no %s; install Cuprite again", file, missing);
    return CUDA_SUCCESS;
}

static void note_error(void *data, CUlogLevel level, char *text, size_t length)
{
    (void)data;
    (void)level;
    if (!first_error.text[0])
        diagnose(&first_error, CUDA_SUCCESS, "%.*s", (int)MIN(length, strcspn(text, "\n")), text);
}

CUresult product_explain(CUresult result, Diagnostic *diagnostic)
{
    if (result == CUDA_SUCCESS)
        return result;
    if (first_error.text[0])
        return diagnose(diagnostic, result, "%s", first_error.text);
    const char *name;
    bool is_known = product.cuGetErrorName(result, &name) == CUDA_SUCCESS;
    return diagnose(diagnostic, result, "the driver gave %s", is_known ? name : "an unknown error");
}

CUresult product_start(Diagnostic *diagnostic)
{
    static const OsImport imports[] = {
#define IMPORT(name) {#name, &product.name},
        PRODUCT_FUNCTIONS(IMPORT)
#undef IMPORT
    };
    TRY(load(PRODUCT_DRIVER, imports, COUNT_OF(imports), &product.library, diagnostic));
    TRY(product_explain(product.cuLogsRegisterCallback(note_error, NULL, NULL), diagnostic));
    return product_explain(product.cuInit(0), diagnostic);
}

CUresult product_enter(int device, Diagnostic *diagnostic)
{
    CUcontext context;
    TRY(product_start(diagnostic));
    TRY(product_explain(product.cuDevicePrimaryCtxRetain(&context, device), diagnostic));
    return product_explain(product.cuCtxSetCurrent(context), diagnostic);
}

/* cuFFT's only handle is a plan. */
static int create_handle(ProductLibraryNumber number, void *create, void **handle)
{
    if (number == PRODUCT_CUFFT)
        return ((int (*)(cufftHandle *, int size, cufftType, int batches))create)(&(cufftHandle){0}, 1, CUFFT_C2C, 1);
    return ((int (*)(void **))create)(handle);
}

CUresult product_open_library(ProductLibraryNumber number, const OsImport *imports, size_t import_count, void **handle,
                              Diagnostic *diagnostic)
{
    const ProductLibrary *wanted = &product_libraries[number];
    void *library;
    TRY(load(wanted->file, imports, import_count, &library, diagnostic));
    library_choice = os_library_symbol(library, "cuprite_library_choice");
    void *create = os_library_symbol(library, wanted->create);
    if (!create || create_handle(number, create, handle) != 0)
        return diagnose(diagnostic, CUDA_ERROR_UNKNOWN, "%s failed; CUPRITE_LOG=info shows why", wanted->create);
    return CUDA_SUCCESS;
}

const char *product_library_choice(void)
{
    return library_choice ? library_choice() : "";
}

int product_serve_nvml(void)
{
    int (*serve)(void);
    Diagnostic diagnostic;
    if (load(OS_CHOOSE("libnvml.so", "nvml.dll"), &(OsImport){"cuprite_serve_listing", &serve}, 1, &(void *){0},
             &diagnostic) != CUDA_SUCCESS)
        return command_error(COMMAND_FAILED, "%s", diagnostic.text);
    return serve();
}
