/* Has the driver among its static imports. */
#include "workload.h"

int main(void)
{
    run_workload((Driver){WORKLOAD_FUNCTIONS(WORKLOAD_IMPORT)}, WORKLOAD_PTX);
    return 0;
}
