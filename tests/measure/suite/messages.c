#include "core/json/write.h"
#include "runtime/bench/channel.h"
#include "runtime/bench/protocol.h"
#include "support/unit.h"

static tl_channel channel;

/* A reply as protocol 1 spells it, with a key from some later release. */
static const char released[] =
    "{\"found\": {\"name\": \"a\\\"b\\u000a\\u0085\", \"error\": null, \"form\": \"loop\", "
    "\"latency\": {\"max\": 9, \"histogram\": [[3,4],[70,1]]}}, "
    "\"later\": {\"x\": [1, \"]}\"]}, "
    "\"batches\": [{\"steps\": 100, \"wall\": 0.1, \"values\": [1e-7, null], \"coverage\": [1, "
    "0]}], "
    "\"whys\": [\"\", \"no\"], \"threaded\": true}";

static void assert_is_released_reply(const tl_worker_reply *reply)
{
    require(reply->found && reply->found->latency && reply->batches.count == 1);
    assert_string_equal(reply->found->name, "a\"b\n\xc2\x85");
    assert_int_equal(tl_histogram_count(&reply->found->latency->histogram), 5);
    assert_int_equal(reply->batches.items[0].steps, 100);
    assert_near(reply->batches.items[0].values.items[0], 1e-7, 0);
    assert_true(isnan(reply->batches.items[0].values.items[1]) && reply->threaded);
}

TEST(a_reply_is_read_and_written_again_unchanged)
{
    tl_arena arena = {0};
    tl_worker_reply first, second;
    tl_text text = {0};
    require(tl_channel_parse(&channel, released, &tl_reply_shape, &first, &arena));
    assert_is_released_reply(&first);
    tl_json_write(&text, &tl_reply_shape, &first);
    require(tl_channel_parse(&channel, text.bytes, &tl_reply_shape, &second, &arena));
    assert_is_released_reply(&second);
    tl_text_free(&text);
    tl_arena_free(&arena);
}

TEST(a_damaged_reply_is_refused_without_harm)
{
    tl_arena arena = {0};
    tl_worker_reply reply;
    uint64_t seed = 1;
    for (size_t length = 0; length < strlen(released); length++) {
        char *cut = strndup(released, length);
        require(cut);
        assert_false(tl_channel_parse(&channel, cut, &tl_reply_shape, &reply, &arena));
        for (int i = 0; length && i < 20; i++) {
            cut[next_random(&seed) % length] = "\"\\{}[],:u0"[next_random(&seed) % 10];
            tl_channel_parse(&channel, cut, &tl_reply_shape, &reply, &arena);
        }
        free(cut);
        tl_arena_reuse(&arena);
    }
    tl_arena_free(&arena);
}

TEST(every_finite_number_reads_back_exactly)
{
    uint64_t seed = 2;
    tl_text text = {0};
    for (int i = 0; i < 5000; i++) {
        union {
            uint64_t bits;
            double number;
        } any = {next_random(&seed)};
        tl_text_truncate(&text, 0);
        tl_json_number(&text, i % 2 ? any.number : (any.number = (double)any.bits / 1e12));
        assert_true(isfinite(any.number) ? strtod(text.bytes, NULL) == any.number
                                         : !strcmp(text.bytes, "null"));
    }
    tl_text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_is_read_and_written_again_unchanged),
        cmocka_unit_test(a_damaged_reply_is_refused_without_harm),
        cmocka_unit_test(every_finite_number_reads_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
