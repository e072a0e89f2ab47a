/* Spans over the real clock and the meter's metrics. Each case prints what it saw for itself. */
#include "cases.h"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void *kept(void *block)
{
    __asm__ volatile("" : "+r"(block)::"memory");
    return block;
}

static void allocations(void)
{
    for (int i = 0; i < 5; i++) {
        TALLY_SPAN("outer");
        void *block = kept(malloc(1000));
        {
            TALLY_SPAN("inner");
            free(kept(malloc(500)));
        }
        {
            TALLY_SPAN("quiet");
        }
        free(block);
    }
}

static uint64_t rows, bytes;

static uint64_t read_total(void *total)
{
    TALLY_SPAN("inside a callback");
    return *(uint64_t *)total;
}

static void own_metrics(void)
{
    CHECK(tally_metric_define("rows", "count", read_total, &rows) == 0);
    CHECK(tally_metric_define("sent", "bytes", read_total, &bytes) == 0);
    TALLY_SPAN("table");
    rows += 5;
    for (uint64_t i = 1; i <= 10; i++) {
        TALLY_SPAN("page");
        rows += i;
        bytes += 100 * i;
    }
    TALLY_SPAN("undo");
    bytes--;
}

static void faults(void)
{
    enum { PAGES = 100, PAGE = 65536 };
    char *memory = mmap(NULL, (size_t)PAGES * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
         name[32];
    CHECK(memory != MAP_FAILED);
    madvise(memory, (size_t)PAGES * PAGE, MADV_NOHUGEPAGE);
    TALLY_SPAN("outer");
    for (int i = 0; i < PAGES * 10; i++) {
        snprintf(name, sizeof name, "new %d", i);
        tally_span span = tally_span_begin(name);
        if (i % 10 == 0)
            memory[(size_t)i / 10 * PAGE] = 1;
        tally_span_end(span);
    }
}

static uint64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void move_to_another_cpu(const cpu_set_t *allowed)
{
    cpu_set_t others = *allowed;
    int cpu = sched_getcpu();
    CPU_CLR(cpu, &others);
    sched_setaffinity(0, sizeof others, &others);
}

/* Each span is bracketed from inside and from outside, and so must lie between the two. */
static void clocks(void)
{
    uint64_t inside[2] = {0}, outside[2] = {0};
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    TALLY_SPAN("all");
    for (int i = 0; i < 20; i++) {
        outside[0] -= now_ns();
        outside[1] -= cpu_ns();
        {
            TALLY_SPAN("work");
            uint64_t start = now_ns(), cpu = cpu_ns();
            usleep(2000);
            move_to_another_cpu(&allowed);
            while (cpu_ns() - cpu < 1000000)
                continue;
            inside[1] += cpu_ns() - cpu;
            inside[0] += now_ns() - start;
        }
        outside[1] += cpu_ns();
        outside[0] += now_ns();
    }
    printf("{\"time\": [%zu, %zu], \"cpu-time\": [%zu, %zu]}\n", inside[0], outside[0], inside[1],
           outside[1]);
}

static void overhead(void)
{
    for (int round = 0; round < 200; round++) {
        uint64_t start = now_ns();
        {
            TALLY_SPAN("parent");
            for (int i = 0; i < 2000; i++) {
                TALLY_SPAN("empty");
            }
        }
        printf("%c%zu", round ? ',' : '[', now_ns() - start);
    }
    puts("]");
}

static void instructions(void)
{
    TALLY_SPAN("outer");
    for (int i = 0; i < 100; i++) {
        TALLY_SPAN("thousand");
        __asm__ volatile(".rept 1000\n nop\n .endr");
    }
}

static void some_spans(int count)
{
    for (int i = 0; i < count; i++) {
        TALLY_SPAN("outer");
        tally_span span = tally_span_begin("inner");
        tally_span_note("a note");
        tally_span_end(span);
    }
}

static void steady_memory(void)
{
    status_of("RssAnon:");
    some_spans(100000);
    long before = status_of("RssAnon:");
    some_spans(3000000);
    printf("%ld\n", status_of("RssAnon:") - before);
}

/* Any system call but exit_group ends the process. */
static void no_system_calls(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    tally_meter *meter = tally_meter_open("allocs", TALLY_REQUIRE, NULL);
    tally_value allocs;
    some_spans(1000);
    CHECK(meter && tally_meter_reset(meter) == 0);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}))
        _exit(77);
    some_spans(200000);
    _exit(tally_meter_read(meter, &allocs, 1) || allocs.value);
}

static void *one_span(void *unused)
{
    TALLY_SPAN("job");
    tally_span_note("a note");
    return unused;
}

static void thread_churn(void)
{
    for (int i = 0; i < 300; i++)
        on_thread(one_span, NULL);
    long before = status_of("VmSize:");
    int descriptor = dup(0);
    close(descriptor);
    for (int i = 0; i < 1500; i++)
        on_thread(one_span, NULL);
    printf("[%ld, %d]\n", status_of("VmSize:") - before, dup(0) - descriptor);
}

static void keeps_errno(void)
{
    errno = EDOM;
    some_spans(10);
    tally_span_notef("%d", 1);
    tally_spans_reset();
    tally_spans_snapshot("/nowhere/run.json", NULL);
    tally_spans_measure("cycles,page-faults", NULL);
    some_spans(10);
    CHECK(errno == EDOM);
}

MAIN(CASE(allocations), CASE(own_metrics), CASE(faults), CASE(clocks), CASE(overhead),
     CASE(instructions), CASE(steady_memory), CASE(no_system_calls), CASE(thread_churn),
     CASE(keeps_errno))
