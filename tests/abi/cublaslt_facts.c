/* Everything that include/cublas/lt.h declares. */
#include "facts.h"

#include "cublas/lt.h"

int main(void)
{
#include "cublaslt_facts.inc"
    return 0;
}
