/* Pairs from compression and image libraries. */
#include "pairs.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <bzlib.h>
#include <lz4.h>
#include <lz4hc.h>
#include <lzma.h>
#include <png.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum { SIZE = 32 * 1024, ROOM = 2 * SIZE, SIDE = 96 };

static char *input, *packed, *output;
static size_t packed_size;
static ZSTD_CCtx *zstd_packer;
static ZSTD_DCtx *zstd_unpacker;

static void prose(size_t level)
{
    (void)level;
    input = random_prose(SIZE);
    packed = allocate(ROOM);
    output = allocate(ROOM);
    zstd_packer = ZSTD_createCCtx();
    zstd_unpacker = ZSTD_createDCtx();
}

static void noise(size_t level)
{
    prose(level);
    input = random_bytes(SIZE);
}

static void json(size_t level)
{
    prose(level);
    input = random_json(SIZE / 64);
}

static uint64_t zlib_pack(size_t level)
{
    uLongf size = ROOM;
    REQUIRE(compress2((Bytef *)packed, &size, (Bytef *)input, SIZE, (int)level) == Z_OK);
    return size;
}

static uint64_t zlib_unpack(size_t level)
{
    (void)level;
    uLongf size = ROOM;
    REQUIRE(uncompress((Bytef *)output, &size, (Bytef *)packed, packed_size) == Z_OK);
    return size;
}

static uint64_t zstd_pack(size_t level)
{
    size_t size = ZSTD_compressCCtx(zstd_packer, packed, ROOM, input, SIZE, (int)level);
    REQUIRE(!ZSTD_isError(size));
    return size;
}

static uint64_t zstd_unpack(size_t level)
{
    REQUIRE(ZSTD_decompressDCtx(zstd_unpacker, output, ROOM, packed, packed_size) == SIZE);
    return level;
}

static uint64_t lz4_pack(size_t level)
{
    int size = level ? LZ4_compress_HC(input, packed, SIZE, ROOM, (int)level)
                     : LZ4_compress_default(input, packed, SIZE, ROOM);
    REQUIRE(size > 0);
    return (uint64_t)size;
}

static uint64_t lz4_unpack(size_t level)
{
    REQUIRE(LZ4_decompress_safe(packed, output, (int)packed_size, ROOM) == SIZE);
    return level;
}

static uint64_t xz_pack(size_t level)
{
    size_t size = 0;
    REQUIRE(lzma_easy_buffer_encode((uint32_t)level, LZMA_CHECK_CRC32, NULL, (uint8_t *)input, SIZE,
                                    (uint8_t *)packed, &size, ROOM) == LZMA_OK);
    return size;
}

static uint64_t xz_unpack(size_t level)
{
    uint64_t limit = UINT64_MAX;
    size_t taken = 0, size = 0;
    REQUIRE(lzma_stream_buffer_decode(&limit, 0, NULL, (uint8_t *)packed, &taken, packed_size,
                                      (uint8_t *)output, &size, ROOM) == LZMA_OK);
    return level;
}

static uint64_t bzip2_pack(size_t level)
{
    unsigned size = ROOM;
    REQUIRE(BZ2_bzBuffToBuffCompress(packed, &size, input, SIZE, (int)level, 0, 0) == BZ_OK);
    return size;
}

static uint64_t bzip2_unpack(size_t level)
{
    unsigned size = ROOM;
    REQUIRE(BZ2_bzBuffToBuffDecompress(output, &size, packed, (unsigned)packed_size, 0, 0) ==
            BZ_OK);
    return level;
}

static uint64_t brotli_pack(size_t level)
{
    size_t size = ROOM;
    REQUIRE(BrotliEncoderCompress((int)level, 18, BROTLI_MODE_TEXT, SIZE, (uint8_t *)input, &size,
                                  (uint8_t *)packed));
    return size;
}

static uint64_t brotli_unpack(size_t level)
{
    size_t size = ROOM;
    REQUIRE(BrotliDecoderDecompress(packed_size, (uint8_t *)packed, &size, (uint8_t *)output));
    return level;
}

static void picture(size_t flags)
{
    prose(flags);
    for (size_t i = 0; i < 3 * SIDE * SIDE; i++)
        input[i] = (char)(i % (3 * SIDE) / 2 + i / (3 * SIDE) + random_number() % 4);
}

static uint64_t png_pack(size_t flags)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = SIDE,
                       .height = SIDE,
                       .format = PNG_FORMAT_RGB,
                       .flags = (png_uint_32)flags};
    png_alloc_size_t size = ROOM;
    REQUIRE(png_image_write_to_memory(&image, packed, &size, 0, input, 0, NULL));
    return size;
}

#define PACKED(library)                        \
    static void library##_packed(size_t level) \
    {                                          \
        prose(level);                          \
        packed_size = library##_pack(level);   \
    }
PACKED(zlib)
PACKED(zstd)
PACKED(lz4)
PACKED(xz)
PACKED(bzip2)
PACKED(brotli)

static const pair pairs[] = {
    {"zlib-level", {{"1", prose, zlib_pack, 1}, {"6", prose, zlib_pack, 6}}},
    {"zstd-level", {{"1", prose, zstd_pack, 1}, {"7", prose, zstd_pack, 7}}},
    {"lz4-level", {{"fast", prose, lz4_pack, 0}, {"high", prose, lz4_pack, 4}}},
    {"unpack", {{"zlib", zlib_packed, zlib_unpack, 6}, {"zstd", zstd_packed, zstd_unpack, 3}}},
    {"slow-pack", {{"xz", prose, xz_pack, 0}, {"bzip2", prose, bzip2_pack, 1}}},
    {"brotli-level", {{"1", prose, brotli_pack, 1}, {"5", prose, brotli_pack, 5}}},
    {"zlib-input", {{"json", json, zlib_pack, 4}, {"noise", noise, zlib_pack, 4}}},
    {"fast-unpack",
     {{"lz4", lz4_packed, lz4_unpack, 0}, {"brotli", brotli_packed, brotli_unpack, 4}}},
    {"slow-unpack", {{"xz", xz_packed, xz_unpack, 0}, {"bzip2", bzip2_packed, bzip2_unpack, 1}}},
    {"pack-json", {{"lz4", json, lz4_pack, 0}, {"zstd", json, zstd_pack, 3}}},
    {"png", {{"default", picture, png_pack, 0}, {"fast", picture, png_pack, PNG_IMAGE_FLAG_FAST}}},
    {"pack-json-well", {{"zlib", json, zlib_pack, 9}, {"zstd", json, zstd_pack, 5}}},
};
LIST_PAIRS(pairs)
