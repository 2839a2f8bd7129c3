/* Whatever loads HIP or touches a GPU may crash or hang, so it is a job, done by a new process of this program. */
#pragma once

#include "base/diagnostic.h"

#define ISOLATE_ARGUMENT "--job"

typedef struct JobRequest {
    int device;
    int number;
} JobRequest;

typedef struct Job {
    size_t reply_size;
    /* Fills in the reply, which starts zeroed and holds no pointers. */
    void (*run)(JobRequest request, void *reply);
} Job;

/* A new job is also a row in isolate.c. */
extern const Job survey_job;
extern const Job library_job;
extern const Job rival_job;
extern const Job check_job;

/* Gives CUDA_ERROR_TIMEOUT if the process takes too long, and ends it. */
CUresult isolate_run(const Job *job, JobRequest request, uint64_t seconds, void *reply, Diagnostic *diagnostic);
/* The other end, for a process that was started with ISOLATE_ARGUMENT. Gives the exit status. */
int isolate_serve(void);
