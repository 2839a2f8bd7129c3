/* The HIP SDK's comgr, under Wine. */
#include "bridge.h"
#include "codegen/engine/comgr_abi.h"

#define FUNCTION(result, name, parameters) BRIDGE(amd_comgr_##name, pass_on)
COMGR_FUNCTIONS(FUNCTION)
