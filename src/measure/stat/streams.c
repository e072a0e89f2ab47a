#include "measure/stat/streams.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/strings.h"
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 65536, READER_PATIENCE_MS = 100 };

static bool is_word(const char *given, const char *word)
{
    return tl_compare_text(given, word) == 0;
}

static bool can_be_read_again(const struct stat *about)
{
    return !S_ISFIFO(about->st_mode) && !S_ISSOCK(about->st_mode);
}

/* The descriptor is above 2 even if our own streams are closed. Gives a negative errno. */
static int open_above_streams(const char *path, int flags)
{
    int first = open(path, flags | O_CLOEXEC, 0666);
    if (first < 0 || first > STDERR_FILENO)
        return first < 0 ? -errno : first;
    int moved = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(first);
    return moved < 0 ? -EMFILE : moved;
}

static int scratch_path(tl_streams *streams, const char *name, char path[PATH_MAX],
                        tally_error *err)
{
    int status = streams->scratch.path[0] ? 0 : tl_scratch_make(&streams->scratch, "runs", err);
    tl_format(path, PATH_MAX, "%s/%s", streams->scratch.path, name);
    return status;
}

static int blame_scratch(const tl_streams *streams, int status, tally_error *err)
{
    return tl_fail(err, -status, "cannot write in %s: %s; set TMPDIR to a place with more room",
                   streams->scratch.path, tl_strerror(-status));
}

/* The file is a new one each time: ext4 starts writing a truncated file to disk when it is closed,
 * which would disturb the next run. Returns its descriptor, or a negative errno. */
static int open_scratch(tl_streams *streams, const char *name, tally_error *err)
{
    char path[PATH_MAX];
    int status = scratch_path(streams, name, path, err);
    if (status)
        return status;
    unlink(path);
    int fd = open_above_streams(path, O_RDWR | O_CREAT | O_EXCL);
    return fd < 0 ? blame_scratch(streams, fd, err) : fd;
}

static int blame_input(const char *input, int code, tally_error *err)
{
    return tl_fail(err, code, "cannot read --input '%s': %s; give a file, - or null", input,
                   tl_strerror(code));
}

static int copy_to_end(tl_streams *streams, const char *input, int from, int to, tally_error *err)
{
    char block[BLOCK_SIZE];
    for (ssize_t got; (got = read(from, block, sizeof block)) != 0;) {
        if (got < 0 && errno != EINTR)
            return blame_input(input, errno, err);
        int status = got > 0 ? tl_write_all(to, block, (size_t)got) : 0;
        if (status)
            return blame_scratch(streams, status, err);
    }
    return 0;
}

static int make_copy(tl_streams *streams, const char *input, tally_error *err)
{
    int from = is_word(input, "-") ? STDIN_FILENO : open_above_streams(input, O_RDONLY);
    if (from < 0)
        return blame_input(input, -from, err);
    const char *name = tl_arena_format(&streams->arena, "input-%zu", streams->copies.count);
    int to = open_scratch(streams, name, err);
    int status = to < 0 ? to : copy_to_end(streams, input, from, to, err);
    if (from != STDIN_FILENO)
        close(from);
    if (to >= 0)
        close(to);
    TL_APPEND(&streams->arena, &streams->copies,
              {input, tl_arena_format(&streams->arena, "%s/%s", streams->scratch.path, name)});
    return streams->arena.failed ? tl_no_memory(err) : status;
}

/* A file is opened afresh for each run, since --prepare may have replaced it. */
static int open_named_input(tl_streams *streams, const char *input, tally_error *err)
{
    struct stat about = {0};
    if (!TL_FIND(&streams->copies, input)) {
        bool is_ours = is_word(input, "-");
        if (!is_ours && stat(input, &about) != 0)
            return blame_input(input, errno, err);
        if (S_ISDIR(about.st_mode))
            return blame_input(input, EISDIR, err);
        if ((is_ours || !can_be_read_again(&about)) && make_copy(streams, input, err) != 0)
            return err->code;
    }
    const tl_input_copy *copy = TL_FIND(&streams->copies, input);
    int fd = open_above_streams(copy ? copy->path : input, O_RDONLY);
    streams->opened[STDIN_FILENO] = TL_MAX(fd, 0);
    return fd < 0 ? blame_input(input, -fd, err) : 0;
}

static void rewind_our_input(tl_streams *streams)
{
    if (streams->knows_start)
        lseek(STDIN_FILENO, streams->start, SEEK_SET);
    else
        streams->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    streams->knows_start = true;
}

static int start_replay(tl_streams *streams, tl_child *child, tally_error *err)
{
    int record = streams->replay.record ? streams->replay.record
                                        : open_scratch(streams, "standard-input", err);
    if (record < 0)
        return record;
    streams->replay.record = record;
    int fd = tl_replay_start(&streams->replay);
    if (fd < 0)
        return tl_fail(err, -fd, "cannot pass the input on: %s; raise the limits in `ulimit -a`",
                       tl_strerror(-fd));
    streams->is_replaying = true;
    child->input = fd;
    return 0;
}

static int open_input(tl_streams *streams, const char *input, tl_child *child, tally_error *err)
{
    struct stat ours = {0};
    bool is_open = fstat(STDIN_FILENO, &ours) == 0;
    bool is_file = is_open && (S_ISREG(ours.st_mode) || S_ISBLK(ours.st_mode));
    child->input = TL_STREAM_INHERITED;
    if (is_file && (!input || is_word(input, "-"))) {
        rewind_our_input(streams);
    } else if (input ? is_word(input, "null") : !streams->inherits) {
        child->input = TL_STREAM_NULL;
    } else if (input) {
        int status = open_named_input(streams, input, err);
        child->input = streams->opened[STDIN_FILENO];
        return status;
    } else if (is_open && streams->is_repeated && !can_be_read_again(&ours)) {
        return start_replay(streams, child, err);
    }
    return 0;
}

/* Returns the end to write to, or a negative errno. */
static int open_drained_pipe(tl_streams *streams, tally_error *err)
{
    static const char *const cat[] = {"cat", NULL};
    streams->reader = (tl_child){.command = (char *const *)cat,
                                 .role = TL_CHILD_OWNED,
                                 .input = TL_STREAM_PIPE,
                                 .output = TL_STREAM_NULL,
                                 .errors = TL_STREAM_NULL};
    int status = tl_child_start(&streams->reader, err);
    return status ? status : streams->reader.to_input;
}

static int open_named_output(const char *output, int input, tally_error *err)
{
    struct stat read, written;
    if (input >= 0 && fstat(input, &read) == 0 && S_ISREG(read.st_mode) &&
        stat(output, &written) == 0 && read.st_dev == written.st_dev &&
        read.st_ino == written.st_ino)
        return tl_fail(err, EINVAL,
                       "--output would overwrite '%s', which is the input; choose another name",
                       output);
    int fd = open_above_streams(output, O_WRONLY | O_CREAT | O_TRUNC);
    return fd >= 0 ? fd
                   : tl_fail(err, -fd,
                             "cannot write --output '%s': %s; give a file, null, pipe or inherit",
                             output, tl_strerror(-fd));
}

static int open_output(tl_streams *streams, const char *output, tl_child *child, tally_error *err)
{
    child->output = is_word(output, "null") ? TL_STREAM_NULL : TL_STREAM_INHERITED;
    if (output ? is_word(output, "null") || is_word(output, "inherit") : streams->inherits)
        return 0;
    int fd;
    if (!output)
        fd = open_scratch(streams, "output", err);
    else if (is_word(output, "pipe"))
        fd = open_drained_pipe(streams, err);
    else
        fd = open_named_output(output, child->input, err);
    child->output = streams->opened[STDOUT_FILENO] = TL_MAX(fd, 0);
    return TL_MIN(fd, 0);
}

static int open_errors(tl_streams *streams, bool is_shown, tl_child *child, tally_error *err)
{
    int fd = is_shown ? TL_STREAM_INHERITED : open_scratch(streams, "errors", err);
    child->errors = streams->opened[STDERR_FILENO] = TL_MAX(fd, 0);
    return TL_MIN(fd, 0);
}

int tl_streams_open(tl_streams *streams, const char *input, const char *output, tl_child *child,
                    tally_error *err)
{
    if (open_input(streams, input, child, err) || open_output(streams, output, child, err) ||
        open_errors(streams, streams->inherits || is_word(output, "inherit"), child, err)) {
        tl_streams_close(streams, NULL);
        return err->code;
    }
    return 0;
}

int tl_streams_open_aside(tl_streams *streams, const char *output, tl_child *child,
                          tally_error *err)
{
    int status = open_errors(streams, is_word(output, "inherit"), child, err);
    child->input = TL_STREAM_NULL;
    child->output = child->errors;
    return status;
}

static void keep_last_line(int fd, char *line, size_t size)
{
    enum { TAIL_SIZE = 4096 };
    char tail[TAIL_SIZE + 1];
    off_t end = lseek(fd, 0, SEEK_END);
    ssize_t length = pread(fd, tail, TAIL_SIZE, TL_MAX(end - TAIL_SIZE, 0));
    while (length > 0 && strchr(" \t\r\n", tail[length - 1]))
        length--;
    tail[TL_MAX(length, 0)] = '\0';
    const char *last = strrchr(tail, '\n');
    last = last ? last + 1 : tail;
    tl_format(line, size, "%.*s", (int)tl_utf8_cut(last, TL_MIN(strlen(last), size - 1)), last);
}

int tl_streams_close(tl_streams *streams, tally_error *err)
{
    streams->last_error[0] = '\0';
    if (streams->opened[STDERR_FILENO])
        keep_last_line(streams->opened[STDERR_FILENO], streams->last_error,
                       sizeof streams->last_error);
    for (size_t i = 0; i < TL_COUNT(streams->opened); i++) {
        if (streams->opened[i])
            close(streams->opened[i]);
        streams->opened[i] = 0;
    }
    /* It ends by itself, unless the command left a process that still holds the pipe. */
    tl_child_stop(&streams->reader, 0, READER_PATIENCE_MS);
    int status = streams->is_replaying ? tl_replay_stop(&streams->replay) : 0;
    streams->is_replaying = false;
    return status ? tl_fail(err, -status,
                            "cannot give every run the same input: %s; put it in a file, and pass "
                            "--input FILE",
                            tl_strerror(-status))
                  : 0;
}

bool tl_streams_left_input(const tl_streams *streams)
{
    struct stat ours;
    int waiting = 0;
    return !streams->inherits && fstat(STDIN_FILENO, &ours) == 0 && !can_be_read_again(&ours) &&
           ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

void tl_streams_free(tl_streams *streams)
{
    if (streams->replay.record)
        close(streams->replay.record);
    tl_scratch_remove(&streams->scratch);
    tl_arena_free(&streams->arena);
}
