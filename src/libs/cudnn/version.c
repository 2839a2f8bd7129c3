/* The release that the library stands for. Frameworks refuse one older than they were built with. */
#include "libs/cudnn/dnn.h"

LIBRARY_EXPORT size_t cudnnGetVersion(void)
{
    return LIBRARY_MAJOR * (LIBRARY_MAJOR == 8 ? 1000 : 10000) + LIBRARY_MINOR * 100;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetProperty(libraryPropertyType property, int *value)
{
    static const int values[] = {[MAJOR_VERSION] = LIBRARY_MAJOR, [MINOR_VERSION] = LIBRARY_MINOR, [PATCH_LEVEL] = 0};
    DNN_REQUIRE(value && property < COUNT_OF(values));
    *value = values[property];
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT size_t cudnnGetCudartVersion(void)
{
    return LIBRARY_MAJOR == 8 ? 11080 : 12090;
}

LIBRARY_EXPORT size_t cudnnGetMaxDeviceVersion(void)
{
    return LIBRARY_MAJOR == 8 ? 900 : 1200;
}

/* NVIDIA's library is in parts, whose versions might differ. Ours is one. */
#define PART(name)                                               \
    LIBRARY_EXPORT cudnnStatus_t cudnn##name##VersionCheck(void) \
    {                                                            \
        return CUDNN_STATUS_SUCCESS;                             \
    }

#if LIBRARY_MAJOR == 8
PART(OpsInfer)
PART(OpsTrain)
PART(CnnInfer)
PART(CnnTrain)
PART(AdvInfer)
PART(AdvTrain)
#else
PART(Graph)
PART(Ops)
PART(Cnn)
PART(Adv)
#endif
