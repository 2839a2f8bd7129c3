/* Runs a launch's work-groups on the host's cores.
 *
 * A worker runs one group for a turn, switching between its waves at random. A group that is still running after its
 * turn goes to the back of a queue, and another is started if the GPU has room, so groups that wait for each other
 * meet as they would on hardware. A launch stays on one thread, and so repeats exactly, until it has proved long.
 *
 * It is a deadlock when every wave of every launch only returns to states that it has been in before, for longer than
 * the host could be expected to take to release them. */
#include "gpu/settings.h"
#include "gpu/wave.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SLICE_LIMIT = 256,      /* instructions of one wave */
    TURN_PER_WAVE = 16384,  /* instructions */
    IDLE_SLICE_COST = 64,   /* so that the turn of a group that sleeps ends too */
    SHARING_AFTER = 100000, /* instructions of the launch */
    IDLE_MICROSECONDS = 200,
};

typedef struct {
    const Launch *launch;
    pthread_mutex_t lock;
    uint64_t group_count;
    uint64_t started;
    unsigned resident;
    unsigned resident_limit;
    unsigned idle_turns;
    Group *first_waiting;
    Group *last_waiting;
    bool failed;
    uint64_t counts[CLASS_COUNT];
} Schedule;

typedef struct {
    Schedule *schedule;
    Group *spare;
    uint64_t executed;
    uint64_t counts[CLASS_COUNT];
} Worker;

static _Atomic uint64_t last_progress_time;

static bool is_ready(Wave *wave)
{
    if (wave->ended || (wave->at_barrier && wave->group->completed_barriers < wave->awaited_barrier))
        return false;
    if (wave->wake_time && sim_nanoseconds() < wave->wake_time)
        return false;
    wave->at_barrier = false;
    wave->wake_time = 0;
    return true;
}

static void run_turn(Worker *worker, Group *group)
{
    uint64_t spent = 0;
    while (group->live_waves && spent < (uint64_t)TURN_PER_WAVE * group->live_waves) {
        uint64_t random = sim_random(&group->random);
        unsigned index = (uint32_t)random % group->wave_count;
        unsigned tried = 0;
        while (tried < group->wave_count && !is_ready(&group->waves[index])) {
            index = index + 1 == group->wave_count ? 0 : index + 1;
            tried++;
        }
        if (tried == group->wave_count) {
            spent += IDLE_SLICE_COST;
            continue;
        }
        unsigned executed = wave_run(&group->waves[index], (random >> 32) % SLICE_LIMIT, worker->counts);
        worker->executed += executed;
        spent += executed;
    }
}

/* False when the group was abandoned at a bad address. */
static bool try_turn(Worker *worker, Group *group)
{
    jmp_buf abandon;
    group->abandon = &abandon;
    if (setjmp(abandon))
        return false;
    run_turn(worker, group);
    return true;
}

static bool check_progress(Group *group)
{
    bool advanced = !group->live_waves;
    const Wave *spinning = NULL;
    for (Wave *wave = group->waves; wave < group->waves + group->wave_count && !advanced; wave++) {
        if (wave->ended)
            continue;
        advanced = wave_has_advanced(wave);
        if (!spinning || spinning->at_barrier)
            spinning = wave;
    }
    uint64_t last = last_progress_time;
    uint64_t now = sim_nanoseconds();
    if (advanced)
        last_progress_time = now;
    else if (spinning && now - last > settings_get()->deadlock_nanoseconds)
        wave_stop(spinning, "deadlock: every resident wave is in a loop that changes nothing, or at a barrier");
    return advanced;
}

/* NULL when this worker has nothing more to do: whatever still runs has a worker of its own. */
static Group *take_group(Worker *worker)
{
    Schedule *schedule = worker->schedule;
    Group *group = NULL;
    pthread_mutex_lock(&schedule->lock);
    uint64_t number = schedule->started;
    bool starts = !schedule->failed && number < schedule->group_count && schedule->resident < schedule->resident_limit;
    if (starts) {
        schedule->started++;
        schedule->resident++;
    } else if (!schedule->failed && schedule->first_waiting) {
        group = schedule->first_waiting;
        schedule->first_waiting = group->next;
    }
    pthread_mutex_unlock(&schedule->lock);
    if (starts) {
        group = worker->spare ? worker->spare : group_create(schedule->launch);
        worker->spare = NULL;
        group_start(group, number);
    }
    return group;
}

static void work_one_turn(Worker *worker, Group *group)
{
    Schedule *schedule = worker->schedule;
    bool failed = !try_turn(worker, group);
    bool advanced = failed || check_progress(group);
    bool finished = failed || !group->live_waves;
    pthread_mutex_lock(&schedule->lock);
    schedule->failed |= failed;
    schedule->idle_turns = advanced ? 0 : schedule->idle_turns + 1;
    bool all_idle = schedule->idle_turns > schedule->resident;
    if (finished) {
        schedule->resident--;
    } else {
        group->next = NULL;
        *(schedule->first_waiting ? &schedule->last_waiting->next : &schedule->first_waiting) = group;
        schedule->last_waiting = group;
    }
    pthread_mutex_unlock(&schedule->lock);
    if (finished && worker->spare)
        group_destroy(group);
    else if (finished)
        worker->spare = group;
    if (all_idle)
        usleep(IDLE_MICROSECONDS);
}

/* True when it stopped at the limit and not for lack of work. */
static bool work(Schedule *schedule, uint64_t instruction_limit)
{
    Worker worker = {.schedule = schedule};
    for (Group *group; worker.executed < instruction_limit && (group = take_group(&worker));)
        work_one_turn(&worker, group);
    if (worker.spare)
        group_destroy(worker.spare);
    pthread_mutex_lock(&schedule->lock);
    for (int i = 0; i < CLASS_COUNT; i++)
        schedule->counts[i] += worker.counts[i];
    pthread_mutex_unlock(&schedule->lock);
    return worker.executed >= instruction_limit;
}

static void *work_to_the_end(void *schedule)
{
    work(schedule, UINT64_MAX);
    return NULL;
}

static void work_on_every_core(Schedule *schedule)
{
    uint64_t groups_left = schedule->group_count - schedule->started + schedule->resident;
    size_t helper_count = MAX(MIN(settings_get()->threads, groups_left), 1) - 1;
    pthread_t *helpers = sim_allocate(helper_count * sizeof *helpers);
    for (size_t i = 0; i < helper_count; i++)
        helpers[i] = sim_start_thread(work_to_the_end, schedule);
    work_to_the_end(schedule);
    for (size_t i = 0; i < helper_count; i++)
        pthread_join(helpers[i], NULL);
    free(helpers);
}

static void write_counts(const Schedule *schedule, const char *path, uint64_t nanoseconds)
{
    static const char *const names[CLASS_COUNT] = {
        [CLASS_SCALAR] = "scalar",   [CLASS_VECTOR] = "vector", [CLASS_TRANSCENDENTAL] = "transcendental",
        [CLASS_LANE] = "lane",       [CLASS_MATRIX] = "matrix", [CLASS_SCALAR_MEMORY] = "scalar_memory",
        [CLASS_GLOBAL] = "global",   [CLASS_FLAT] = "flat",     [CLASS_SCRATCH] = "scratch",
        [CLASS_LDS] = "lds",         [CLASS_ATOMIC] = "atomic", [CLASS_BRANCH] = "branch",
        [CLASS_BARRIER] = "barrier", [CLASS_WAIT] = "wait",
    };
    const Kernel *kernel = schedule->launch->kernel;
    FILE *file = fopen(path, "ae");
    if (!file)
        sim_stop("CUPRITE_SIM_COUNTS: cannot append to %s: %s", path, strerror(errno));
    uint64_t total = 0;
    for (int i = 0; i < CLASS_COUNT; i++)
        total += schedule->counts[i];
    uint64_t waves = schedule->group_count * howmany(launch_group_items(schedule->launch), kernel->wave_size);
    fprintf(file, "kernel=%s target=%s waves=%" PRIu64 " nanoseconds=%" PRIu64 " total=%" PRIu64, kernel->name,
            kernel->object->target->name, waves, nanoseconds, total);
    fprintf(file, " registers=%u private_bytes=%u resident_blocks=%u", kernel->vector_count,
            kernel->descriptor.scratch_bytes, (unsigned)(schedule->resident_limit / TARGET_MULTIPROCESSORS));
    for (int i = 0; i < CLASS_COUNT; i++)
        fprintf(file, " %s=%" PRIu64, names[i], schedule->counts[i]);
    fputc('\n', file);
    if (fclose(file))
        sim_stop("CUPRITE_SIM_COUNTS: cannot write to %s: %s", path, strerror(errno));
}

bool launch_run(const Launch *launch)
{
    unsigned occupancy = launch_occupancy(launch->kernel, launch_group_items(launch), launch->dynamic_lds_bytes);
    Schedule schedule = {
        .launch = launch,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .group_count = launch_group_count(launch),
        .resident_limit = occupancy * TARGET_MULTIPROCESSORS,
    };
    uint64_t start = last_progress_time = sim_nanoseconds();
    if (work(&schedule, SHARING_AFTER))
        work_on_every_core(&schedule);
    for (Group *group; (group = schedule.first_waiting);) {
        schedule.first_waiting = group->next;
        group_destroy(group);
    }
    if (settings_get()->counts_path)
        write_counts(&schedule, settings_get()->counts_path, sim_nanoseconds() - start);
    return !schedule.failed;
}
