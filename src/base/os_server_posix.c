/* The operating system, on Linux: server processes.
 *
 * The channel is a socket pair, which unlike a pipe can be written without raising SIGPIPE. It is the server's standard
 * input. The spawned process forks and exits, which leaves the server without a parent in the application. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"

static const char greeting[8] = "serving";

static int wait_until_ready(OsChannel channel, short event, uint64_t deadline)
{
    for (uint64_t now; (now = os_nanoseconds()) < deadline;) {
        struct pollfd wanted = {.fd = channel.descriptor, .events = event};
        int ready = poll(&wanted, 1, (int)MIN((deadline - now) / 1000000 + 1, INT_MAX));
        if (ready > 0)
            return 0;
        if (ready < 0 && errno != EINTR)
            return errno;
    }
    return ETIMEDOUT;
}

static int transfer(OsChannel channel, short direction, char *bytes, size_t size, uint64_t deadline)
{
    for (size_t done = 0; done < size;) {
        int error = wait_until_ready(channel, direction, deadline);
        if (error)
            return error;
        ssize_t count = direction == POLLOUT
                            ? send(channel.descriptor, bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL)
                            : recv(channel.descriptor, bytes + done, size - done, MSG_DONTWAIT);
        if (count > 0)
            done += count;
        else if (count == 0 || errno == ECONNRESET)
            return EPIPE;
        else if (errno != EINTR && errno != EAGAIN)
            return errno;
    }
    return 0;
}

int os_channel_send(OsChannel channel, const void *bytes, size_t size, uint64_t deadline)
{
    return transfer(channel, POLLOUT, (char *)bytes, size, deadline);
}

int os_channel_receive(OsChannel channel, void *bytes, size_t size, uint64_t deadline)
{
    return transfer(channel, POLLIN, bytes, size, deadline);
}

void os_channel_close(OsChannel channel)
{
    /* Closing alone would not do if a child of the application holds a copy. */
    shutdown(channel.descriptor, SHUT_RDWR);
    close(channel.descriptor);
}

static bool assigns(const char *assignment, const char *prefix)
{
    return strncmp(assignment, prefix, strlen(prefix)) == 0;
}

static char **environment_without_preloads(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **environment = calloc(count + 1, sizeof *environment);
    for (size_t i = 0, kept = 0; environment && i < count; i++)
        if (!assigns(environ[i], "LD_PRELOAD=") && !assigns(environ[i], "LD_AUDIT="))
            environment[kept++] = environ[i];
    return environment;
}

static int spawn(const char *path, const char *argument, int socket, pid_t *process)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    /* In a session of its own the server is spared the terminal's signals, which the application may well survive. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    char **environment = environment_without_preloads();
    int error = environment ? posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) : ENOMEM;
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!error)
        error = posix_spawn(process, path, &actions, &attributes, (char *[]){(char *)path, (char *)argument, NULL},
                            environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* The application may have reaped the process already, and its id may then be another's. */
static void reap(pid_t process, bool by_force)
{
    if (by_force && waitpid(process, NULL, WNOHANG) != 0)
        return;
    if (by_force)
        kill(process, SIGKILL);
    while (waitpid(process, NULL, 0) < 0 && errno == EINTR)
        continue;
}

int os_server_start(const char *path, const char *argument, uint64_t deadline, OsChannel *channel)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return errno;
    channel->descriptor = sockets[0];
    pid_t process;
    int error = spawn(path, argument, sockets[1], &process);
    close(sockets[1]);
    if (!error) {
        char answer[sizeof greeting];
        error = os_channel_receive(*channel, answer, sizeof answer, deadline);
        if (!error && memcmp(answer, greeting, sizeof greeting) != 0)
            error = EPROTO;
        reap(process, error != 0);
    }
    if (error)
        os_channel_close(*channel);
    return error;
}

static void *exit_when_closed(void *unused)
{
    (void)unused;
    wait_until_ready((OsChannel){.descriptor = STDIN_FILENO}, POLLRDHUP, OS_NO_DEADLINE);
    _exit(EXIT_SUCCESS);
}

int os_server_accept(OsChannel *channel)
{
    channel->descriptor = STDIN_FILENO;
    /* Sending nothing fails unless this is a connected socket. */
    if (send(STDIN_FILENO, greeting, 0, MSG_NOSIGNAL) != 0)
        return errno;
    /* Holding the application's pipes and sockets open would keep their readers waiting. */
    if (syscall(SYS_close_range, STDERR_FILENO + 1, UINT_MAX, 0) != 0)
        for (long file = MIN(sysconf(_SC_OPEN_MAX), 1 << 16); file > STDERR_FILENO; file--)
            close((int)file);
    pid_t server = fork();
    if (server < 0)
        return errno;
    if (server > 0)
        _exit(EXIT_SUCCESS);
    pthread_t watcher;
    int error = pthread_create(&watcher, NULL, exit_when_closed, NULL);
    if (error)
        return error;
    pthread_detach(watcher);
    return os_channel_send(*channel, greeting, sizeof greeting, OS_NO_DEADLINE);
}
