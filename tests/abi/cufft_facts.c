/* Everything that include/cufft/types.h declares. */
#include "facts.h"

#include "cufft/types.h"

int main(void)
{
#include "cufft_facts.inc"
    return 0;
}
