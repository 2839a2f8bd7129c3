/* The amdgpu driver describes each GPU that can compute in a node of its topology. */
#include "doctor_kernel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "command.h"
#include "report.h"

#define TOPOLOGY "/sys/class/kfd/kfd/topology/nodes"
#define PCI_DEVICES "/sys/bus/pci/devices"
#define CONTAINER_REMEDY "a container needs --device /dev/kfd --device /dev/dri"

enum {
    AMD_VENDOR = 0x1002,
    DISPLAY_CLASS = 0x03,
    ACCELERATOR_CLASS = 0x12,
    MAX_FILE_BYTES = 1 << 16
};

typedef struct Machine {
    const char *root;
    int pci_gpus;
    KernelFindings findings;
    const char *barred_node; /* a device file that is missing or forbidden */
} Machine;

/* The number in a file, or the one after `label` on a line of it. 0 if there is none. */
static uint64_t read_number(const char *folder, const char *file, const char *label)
{
    char *text;
    if (os_file_read(arena_format(&command_arena, "%s/%s", folder, file), MAX_FILE_BYTES, (void **)&text, &(size_t){0}))
        return 0;
    const char *found = strstr(text, label);
    while (found && found != text && found[-1] != '\n')
        found = strstr(found + 1, label);
    uint64_t number = found ? strtoull(found + strlen(label), NULL, 0) : 0;
    free(text);
    return number;
}

static int check_access(const Machine *machine, const char *node)
{
    return os_path_check_access(arena_format(&command_arena, "%s%s", machine->root, node));
}

static void count_pci_gpu(const char *name, OsPathKind kind, void *data)
{
    (void)kind;
    Machine *machine = data;
    const char *folder = arena_format(&command_arena, "%s" PCI_DEVICES "/%s", machine->root, name);
    uint64_t class = read_number(folder, "class", "") >> 16;
    if (read_number(folder, "vendor", "") == AMD_VENDOR && (class == DISPLAY_CLASS || class == ACCELERATOR_CLASS))
        machine->pci_gpus++;
}

static void report_node(const char *name, OsPathKind kind, void *data)
{
    (void)kind;
    Machine *machine = data;
    const char *folder = arena_format(&command_arena, "%s" TOPOLOGY "/%s", machine->root, name);
    unsigned version = read_number(folder, "properties", "gfx_target_version ");
    if (!version) /* a processor */
        return;
    const char *node = arena_format(&command_arena, "/dev/dri/renderD%u",
                                    (unsigned)read_number(folder, "properties", "drm_render_minor "));
    bool is_usable = check_access(machine, node) == 0;
    const char *target = arena_format(&command_arena, "gfx%u%x%x", version / 10000, version / 100 % 100, version % 100);
    VECTOR_PUSH(&command_arena, &machine->findings.targets, target);
    machine->findings.has_usable_gpu |= is_usable;
    if (!is_usable)
        machine->barred_node = node;
    report_begin_object(NULL);
    report_text("target", "%s", target);
    report_text("node", "%s", node);
    report_flag("accessible", is_usable);
    report_end();
}

static const char *explain_barred(const Machine *machine, const char *node)
{
    if (check_access(machine, node) == ENOENT)
        return arena_format(&command_arena, "%s does not exist; " CONTAINER_REMEDY, node);
    return arena_format(&command_arena,
                        "no permission to use %s; run 'sudo usermod -aG render,video $USER', then log out and in again",
                        node);
}

static const char *find_obstacle(const Machine *machine)
{
    if (!machine->findings.targets.count && machine->pci_gpus)
        return "there is an AMD GPU, but the amdgpu driver does not offer it for computing; run "
               "'sudo modprobe amdgpu', or install a kernel that knows this GPU";
    if (!machine->findings.targets.count)
        return "this machine has no AMD GPU; set CUPRITE_BACKEND=cpu to run without one";
    return machine->barred_node ? explain_barred(machine, machine->barred_node) : NULL;
}

KernelFindings doctor_examine_kernel(const char *root)
{
    Machine machine = {.root = root};
    os_directory_list(arena_format(&command_arena, "%s" PCI_DEVICES, root), count_pci_gpu, &machine);
    report_begin_list("kernel_gpus");
    os_directory_list(arena_format(&command_arena, "%s" TOPOLOGY, root), report_node, &machine);
    report_end();
    if (check_access(&machine, "/dev/kfd") != 0) {
        machine.barred_node = "/dev/kfd";
        machine.findings.has_usable_gpu = false;
    }
    machine.findings.obstacle = find_obstacle(&machine);
    return machine.findings;
}
