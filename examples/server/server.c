/* A libuv server on loopback, and a client that loads it. Each request is a task, which goes from
 * the event loop to the thread pool and back.
 *
 * The pool has one thread, and requests come about twice as fast as it can serve them, so its queue
 * keeps growing. Requests and replies are one byte each.
 *
 * usage: server [REQUESTS] */
#include <stdio.h>
#include <stdlib.h>
#include <tally/flow.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

typedef struct request {
    tally_task task;
    tally_span handling; /* stays open while the task moves between threads */
    uv_work_t work;
    uv_write_t write;
    char byte;
} request;

static uv_tcp_t listener, connection;
static tally_queue *pool, *incoming, *outgoing;
static struct sockaddr_in address;
static long requests, replies;

static void pause_for(long ns)
{
    nanosleep(&(struct timespec){.tv_nsec = ns}, NULL);
}

static void on_written(uv_write_t *write, int status)
{
    request *r = write->data;
    if (status)
        tally_task_cancel(r->task);
    else
        tally_task_finish(r->task);
    tally_gauge_add("requests in progress", -1);
    free(r);
}

static void on_worked(uv_work_t *work, int status)
{
    request *r = work->data;
    TALLY_TASK_RUN(r->task);
    tally_span_end(r->handling);
    TALLY_SPAN("reply");
    uv_buf_t reply = uv_buf_init(&r->byte, 1);
    tally_queue_send(outgoing, 1);
    if (status || (status = uv_write(&r->write, (uv_stream_t *)&connection, &reply, 1, on_written)))
        on_written(&r->write, status);
}

static void query(uv_work_t *work)
{
    request *r = work->data;
    tally_queue_receive(pool);
    TALLY_TASK_RUN(r->task);
    TALLY_FUNCTION();
    pause_for(1000000);
    r->byte++;
}

static void begin_request(uv_loop_t *loop, char byte)
{
    request *r = malloc(sizeof *r);
    if (!r)
        return;
    *r = (request){tally_task_start("request"), .work.data = r, .write.data = r, .byte = byte};
    tally_gauge_add("requests in progress", 1);
    tally_task_resume(r->task);
    r->handling = tally_span_begin("handle");
    tally_task_suspend(r->task); /* before the pool can resume it */
    tally_queue_send(pool, 1);
    uv_queue_work(loop, &r->work, query, on_worked);
}

static void give_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    static char bytes[4096];
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(bytes, sizeof bytes);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer)
{
    if (count > 0)
        tally_queue_send(incoming, (uint64_t)count);
    for (ssize_t i = 0; i < count; i++)
        begin_request(stream->loop, buffer->base[i]);
    if (count < 0) {
        tally_queue_close(incoming);
        tally_queue_close(outgoing);
        uv_close((uv_handle_t *)stream, NULL);
    }
}

static void on_connection(uv_stream_t *server, int status)
{
    if (!status && !uv_tcp_init(server->loop, &connection) &&
        !uv_accept(server, (uv_stream_t *)&connection)) {
        incoming = tally_stream_open("socket in");
        outgoing = tally_stream_open("socket out");
        uv_tcp_nodelay(&connection, 1);
        uv_read_start((uv_stream_t *)&connection, give_buffer, on_read);
    }
    uv_close((uv_handle_t *)server, NULL);
}

static void run_client(void *unused)
{
    (void)unused;
    char bytes[4096];
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        exit(1);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    for (long sent = 0; sent < requests; pause_for(1000000)) {
        ssize_t got = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);
        replies += got > 0 ? got : 0;
        ssize_t put = write(fd, "ab", sent + 1 < requests ? 2 : 1);
        sent += put > 0 ? put : requests;
    }
    for (ssize_t got; replies < requests && (got = read(fd, bytes, sizeof bytes)) > 0;)
        replies += got;
    close(fd);
}

int main(int argc, char **argv)
{
    requests = argc > 1 ? strtol(argv[1], NULL, 10) : 800;
    setenv("UV_THREADPOOL_SIZE", "1", 1);
    pool = tally_queue_open("thread pool", 0);
    int size = sizeof address;
    uv_thread_t client;
    if (uv_tcp_init(uv_default_loop(), &listener) || uv_ip4_addr("127.0.0.1", 0, &address) ||
        uv_tcp_bind(&listener, (struct sockaddr *)&address, 0) ||
        uv_listen((uv_stream_t *)&listener, 1, on_connection) ||
        uv_tcp_getsockname(&listener, (struct sockaddr *)&address, &size) ||
        uv_thread_create(&client, run_client, NULL)) {
        fputs("cannot listen on loopback\n", stderr);
        return 1;
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    uv_thread_join(&client);
    printf("%ld replies\n", replies);
    return replies != requests;
}
