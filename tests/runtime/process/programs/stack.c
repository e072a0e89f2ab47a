/* Prints how many bytes of the host's stack each use of spans takes, as JSON. */
#include "runtime/process/stack_use.h"
#include "runtime/span/programs/cases.h"
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

void __cyg_profile_func_enter(void *function, void *call_site);
void __cyg_profile_func_exit(void *function, void *call_site);

static void nothing(void)
{
}

static void scoped(void)
{
    for (int i = 0; i < 300; i++) {
        TALLY_FUNCTION();
        TALLY_SPAN("inner");
        for (volatile int j = 0; j < i * i; j++) /* each call is the slowest yet */
            continue;
    }
}

static void many_names(void)
{
    static char name[] = "name ..";
    for (int i = 0; i < 600; i++) {
        name[5] = (char)('a' + i / 26);
        name[6] = (char)('a' + i % 26);
        tally_span_end(tally_span_begin(name));
    }
}

static void notes(void)
{
    TALLY_SPAN("noted");
    tally_span_note("plain");
    tally_span_notef("%s %d %.3f", "formatted", 1, 2.5);
}

static void instrumented(void)
{
    __cyg_profile_func_enter((void *)instrumented, __builtin_return_address(0));
    __cyg_profile_func_exit((void *)instrumented, __builtin_return_address(0));
    __asm__ volatile("");
}

static void controls(void)
{
    TALLY_SPAN("controlled");
    tally_spans_reset();
    CHECK(tally_spans_measure("time,page-faults", NULL) == 0);
    CHECK(tally_spans_snapshot("/dev/null", NULL) == 0);
    CHECK(tally_spans_snapshot(NULL, NULL) == 0);
}

static void signalled(void)
{
    raise(SIGUSR1);
}

static void empty_handler(int number)
{
    (void)number;
}

static void signalled_natively(void)
{
    raise(SIGUSR2);
}

static void *terminate(void *start)
{
    *(void **)start = __builtin_frame_address(0);
    raise(SIGTERM);
    return NULL;
}

static void *leave(void *start)
{
    *(void **)start = __builtin_frame_address(0);
    exit(0);
}

/* The stack is shared with a child, so that it can be read after the child's end. */
static size_t used_to_end(void *(*end)(void *), int with_span)
{
    unsigned char *low =
        mmap(NULL, MEASURED_STACK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(low != MAP_FAILED);
    memset(low, STACK_PATTERN, MEASURED_STACK_SIZE);
    fflush(stdout);
    if (fork() == 0) {
        pthread_attr_t attributes;
        pthread_t thread;
        if (with_span)
            notes();
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, low, MEASURED_STACK_SIZE);
        pthread_create(&thread, &attributes, end, low);
        pthread_join(thread, NULL);
    }
    int status;
    CHECK(wait(&status) > 0 && (end == leave ? status == 0 : WTERMSIG(status) == SIGTERM));
    stack_measurement m = {.low = low + sizeof(void *), .start = *(unsigned char **)low};
    return stack_used_so_far(&m);
}

static void print(const char *name, size_t used, size_t natively)
{
    printf("\"%s\": %ld, ", name, (long)used - (long)natively);
}

static void spans_1024_deep(void)
{
    static char name[16];
    for (int i = 0; i < 1100; i++) {
        snprintf(name, sizeof name, "%d", i);
        tally_span_begin(name);
    }
}

static void every_use(void)
{
    signal(SIGUSR2, empty_handler);
    size_t signal_frame = measure_stack(signalled_natively).used;
    size_t thread_end = measure_stack(nothing).used_to_the_end;
    printf("{");
    print("exit", used_to_end(leave, 1), used_to_end(leave, 0));
    print("SIGTERM", used_to_end(terminate, 1), signal_frame);
    print("first spans", measure_stack(scoped).used, 0);
    print("end of a thread", measure_stack(scoped).used_to_the_end, thread_end);
    print("new names", measure_stack(many_names).used, 0);
    print("notes", measure_stack(notes).used, 0);
    print("instrumented function", measure_stack(instrumented).used, 0);
    print("TALLY_SIGNAL", measure_stack(signalled).used, signal_frame);
    print("controls", measure_stack(controls).used, 0);
    printf("\"signal frame\": %zu}\n", signal_frame);
    measure_stack(spans_1024_deep); /* its end must fit in a stack of ours */
}

MAIN(CASE(every_use))
