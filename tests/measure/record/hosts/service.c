/* A program that behaves as its arguments say, one step after another, like a service that is
 * starting up. With -DWITH_SPANS it uses tally itself. */
#include <dlfcn.h>
#include <fcntl.h>
#include <grp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <linux/filter.h>
#include <linux/seccomp.h>
#endif
#ifdef WITH_SPANS
#include <tally/span.h>
#else
#define TALLY_SPAN(name)
#endif

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(99)))

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t stripes[3000];

__attribute__((noinline)) static void *serve(void *unused)
{
    TALLY_SPAN("serve");
    for (int i = 0; i < 40; i++) {
        void *volatile block = malloc(72);
        pthread_mutex_lock(&ledger);
        pthread_mutex_unlock(&ledger);
        free(block);
    }
    return unused;
}

__attribute__((noinline)) static void burn(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 15; clock() < end;)
        for (volatile int i = 0; i < 200000; i++)
            continue;
}

static void keep_block(void)
{
    static void **volatile latest;
    void **block = malloc(sizeof *block);
    *block = latest;
    latest = block;
}

static void await(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void forbid_opening(void)
{
#ifdef __GLIBC__
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_openat, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW), BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
#endif
}

/* "ROUTE:allow:N,N..." kills for every call but those; "ROUTE:deny:N,N..." for those alone. The
 * route is prctl or seccomp. */
static void confine(char *rule)
{
#ifdef __GLIBC__
    bool by_prctl = !strcmp(strsep(&rule, ":"), "prctl"), allows = *strsep(&rule, ":") == 'a';
    struct sock_filter rules[200] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)}, *end = rules + 1;
    while (rule) {
        *end++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, atoi(strsep(&rule, ",")), 0, 1);
        *end++ = (struct sock_filter)BPF_STMT(BPF_RET, allows ? SECCOMP_RET_ALLOW
                                                              : SECCOMP_RET_KILL_PROCESS);
    }
    *end++ = (struct sock_filter)BPF_STMT(BPF_RET,
                                          allows ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ALLOW);
    struct sock_fprog program = {end - rules, rules};
    free(malloc(1));
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK((by_prctl ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)
                    : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program)) == 0);
#endif
}

/* Runs `words`, a program and one argument, by one of the routes that there are. */
static void start(const char *route, char **words)
{
    char line[4096], *const two[] = {words[0], words[1], NULL};
    pid_t child = 0;
    snprintf(line, sizeof line, "%s %s", words[0], words[1]);
    if (!strcmp(route, "system")) {
        CHECK(system(line) == 0);
        return;
    }
    if (!strcmp(route, "popen")) {
        CHECK(pclose(popen(line, "w")) == 0);
        return;
    }
    if (!strcmp(route, "spawn"))
        CHECK(posix_spawn(&child, two[0], NULL, NULL, two, environ) == 0);
    else if (!strcmp(route, "vfork-raw") && !(child = vfork()))
        _exit((int)syscall(SYS_execve, two[0], two, environ));
    if (!child && !(child = fork())) {
        if (!strcmp(route, "execl"))
            execl(two[0], two[0], two[1], NULL);
        else if (!strcmp(route, "execle"))
            execle(two[0], two[0], two[1], NULL, environ);
        else if (!strcmp(route, "execlp"))
            execlp(two[0], two[0], two[1], NULL);
        else if (!strcmp(route, "execvp"))
            execvp(two[0], two);
        else if (!strcmp(route, "fexecve"))
            fexecve(open(two[0], O_RDONLY), two, environ);
        else if (!strcmp(route, "raw"))
            syscall(SYS_execve, two[0], two, environ);
        _exit(98);
    }
    await(child);
}

static void load_and_run(const char *path)
{
#ifdef WITH_PLUGINS
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin);
    ((void (*)(void))dlsym(plugin, "run"))();
    CHECK(dlclose(plugin) == 0);
#else
    CHECK(!path);
#endif
}

static void show_handlers(void)
{
    char status[4096] = "";
    CHECK(read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) > 0);
    printf("%.24s\n", strstr(status, "SigCgt"));
}

#define STEP(name) else if (!strcmp(*step, name))

int main(int argc, char **argv)
{
    for (char **step = argv + 1; step < argv + argc; step++) {
        pthread_t thread;
        pid_t child;
        if (!strcmp(*step, "serve"))
            serve(NULL);
        STEP("thread")
        CHECK(!pthread_create(&thread, NULL, serve, NULL) && !pthread_join(thread, NULL));
        STEP("keep") for (int i = 0; i < 300000; i++) keep_block();
        STEP("burn") burn();
        STEP("stripes")
        for (int i = 0; i < 3000; i++)
            CHECK(!pthread_mutex_lock(&stripes[i]) && !pthread_mutex_unlock(&stripes[i]));
        STEP("fork")
        { /* the child does the rest */
            if ((child = fork())) {
                await(child);
                return 0;
            }
        }
        STEP("worker")
        {
            if (!(child = fork()))
                exit(serve(NULL) != NULL);
            await(child);
        }
        STEP("worker-as-pid-1")
        {
            if (!(child = fork())) {
                CHECK(unshare(CLONE_NEWPID) == 0);
                if (!(child = fork()))
                    exit(serve(NULL) || getpid() != 1);
                burn();
                await(child);
                _exit(0);
            }
            await(child);
        }
        STEP("setuid") CHECK(!setgroups(0, NULL) && !setgid(4242) && !setuid(4242));
        STEP("chroot") CHECK(chroot(*++step) == 0 && chdir("/") == 0);
        STEP("chdir") CHECK(chdir("/proc") == 0);
        STEP("close") for (int fd = 3; fd < 1024; fd++) close(fd);
        STEP("clearenv") clearenv();
        STEP("no-open") forbid_opening();
        STEP("confine") confine(*++step);
        STEP("spin") for (volatile int i = 0; i < 20000000; i++) continue;
        STEP("no-files") CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
        STEP("mlockall") CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
        STEP("handlers") show_handlers();
        STEP("hold") pthread_mutex_lock(&ledger);
        STEP("alarm") ualarm(400000, 0);
        STEP("raise") raise(atoi(*++step));
        STEP("_exit") _exit(0);
        STEP("exec") CHECK(execv(step[1], step + 1) == 0);
        STEP("plugin") load_and_run(*++step);
        STEP("rename") step += 2, CHECK(rename(step[-1], step[0]) == 0);
        STEP("remove") CHECK(unlink(*++step) == 0);
        STEP("start") step += 3, start(step[-2], step - 1);
        else CHECK(!"a known step");
    }
    return 0;
}
