#include "runtime/journal/handover.h"

#include "core/base/variables.h"
#include "core/json/write.h"
#include "runtime/meter/identity.h"
#include "runtime/process/lifetime.h"
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static tl_handover handover;
static _Atomic bool is_open;
static tl_identity owner; /* a forked child sees that it is not this process */
static tl_arena settings;

/* Runs are written to these in turn, so a process that dies meanwhile leaves the last one whole. */
static tl_run_entry *spare_run, *latest_run;

static void use_journal(tl_journal *journal, bool preloaded)
{
    tl_process_entry *process = journal ? tl_journal_add(journal, sizeof *process) : NULL;
    if (process) {
        process->preloaded = preloaded;
        process->parent_unseen = preloaded && !getppid();
        process->entry.kind = TL_ENTRY_PROCESS;
    }
    handover = (tl_handover){journal, process};
    spare_run = latest_run = NULL;
    owner = tl_identity_get();
    is_open = true;
}

/* This is a fork handler. A child that was made without those comes here at its first use. */
static void follow_fork(void)
{
    if (!is_open || tl_is_same_process(&owner))
        return;
    bool preloaded = handover.process && handover.process->preloaded;
    is_open = false; /* an allocator's hooks may take a lock meanwhile */
    use_journal(tl_journal_fork(handover.journal), preloaded);
}

static void open_journal(void)
{
    TL_KEEP_ERRNO;
    const char *folder = tl_arena_copy(&settings, tl_variable_get(TL_TALLY_RECORD));
    tl_journal *journal = folder ? tl_journal_open(folder, TL_JOURNAL_PROCESS, 1) : NULL;
    use_journal(journal ? journal : tl_journal_open(NULL, TL_JOURNAL_PROCESS, 1), false);
}

const tl_handover *tl_handover_find(void)
{
    follow_fork();
    return is_open && handover.process ? &handover : NULL;
}

const tl_handover *tl_handover_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_journal);
    return tl_handover_find();
}

/* Registering a fork handler may call malloc, which later would be charged to some span. */
void tl_handover_load(void)
{
    tl_identity_get();
    pthread_atfork(NULL, NULL, follow_fork);
    if (tl_variable_get(TL_TALLY_RECORD))
        tl_handover_get();
}

static bool is_recorded(void)
{
    return tl_handover_find() && handover.journal->pages.folder;
}

void tl_handover_announce(void)
{
    if (is_recorded())
        handover.process->has_spans = true;
}

static bool store(const tl_text *json)
{
    tl_run_entry *entry = spare_run;
    size_t size = sizeof *entry + json->length + 1;
    if (!entry || entry->entry.size < size) /* a run that keeps growing is given room to grow */
        entry = tl_journal_add(handover.journal, latest_run ? size + size / 2 : size);
    if (!entry)
        return false;
    memcpy(entry->json, tl_text_string(json), json->length + 1);
    entry->entry.kind = TL_ENTRY_RUN;
    handover.process->run = tl_journal_offset(handover.journal, entry);
    spare_run = latest_run;
    latest_run = entry;
    return true;
}

bool tl_handover_save(const tl_run *run)
{
    if (!is_recorded() || run->arena.failed)
        return false;
    tl_text json = {0};
    tl_json_write(&json, &tl_run_shape, run);
    bool saved = !json.failed && store(&json);
    tl_text_free(&json);
    return saved;
}

void tl_handover_before_leaving(bool for_good)
{
    if (is_recorded() && handover.process->has_spans && tl_process_has_begun())
        tl_output(NULL, for_good ? TL_AT_DEATH : TL_ON_SIGNAL, NULL);
}
