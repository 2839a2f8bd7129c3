/* Everything that include/cudnn/types.h declares. */
#include "facts.h"

#include "cudnn/types.h"

int main(void)
{
#include "cudnn_facts.inc"
    return 0;
}
