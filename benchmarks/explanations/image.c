/* An image filter, for `run` to plant regressions in. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <tally/bench.h>

/* Most functions are external, as they would be in a library. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { SIDE = 512, PIXELS = SIDE * SIDE, LEVELS = 256 };

typedef struct image {
    uint32_t side, contrast;
    uint8_t gamma[LEVELS];
    uint8_t pixels[PIXELS], edges[PIXELS];
    uint32_t sums[PIXELS];
} image;

void apply_gamma(image *picture)
{
    for (size_t i = 0; i < PIXELS; i += 16)
        picture->edges[i] = picture->gamma[picture->pixels[i]];
}

void accumulate(image *picture)
{
    size_t side = picture->side;
    for (size_t y = 0; y < side; y++)
        for (size_t x = 0; x < side; x++)
            picture->sums[y * side + x] += picture->pixels[y * side + x];
}

static uint32_t stretch(const image *picture, uint32_t level)
{
    return level * picture->contrast >> 8;
}

uint32_t smooth(const image *picture)
{
    uint32_t level = 0;
    for (size_t i = 0; i < PIXELS; i += 4)
        level = stretch(picture, level + picture->pixels[i]);
    return level;
}

size_t select_bright(image *picture)
{
    size_t count = 0;
    for (size_t i = 0; i < PIXELS; i += 4) {
        picture->edges[count] = picture->pixels[i];
        count += picture->pixels[i] >= LEVELS / 2;
    }
    return count;
}

void count_levels(const image *picture, uint32_t histogram[LEVELS])
{
    memset(histogram, 0, LEVELS * sizeof *histogram);
    for (size_t i = 0; i < PIXELS; i += 4)
        histogram[picture->pixels[i]]++;
}

uint32_t median_level(const image *picture)
{
    uint32_t histogram[LEVELS], level = 0;
    count_levels(picture, histogram);
    for (uint32_t seen = 0; seen < PIXELS / 8; level++)
        seen += histogram[level];
    return level;
}

uint32_t enhance(image *picture)
{
    apply_gamma(picture);
    accumulate(picture);
    uint32_t mean = smooth(picture);
    size_t bright = select_bright(picture);
    return mean + (uint32_t)bright + median_level(picture);
}

TALLY_BENCH(filter, b)
{
    static image picture;
    picture.side = SIDE;
    picture.contrast = 200;
    uint64_t state = 1;
    for (size_t i = 0; i < PIXELS; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        picture.pixels[i] = (uint8_t)(state >> 56);
    }
    for (int i = 0; i < LEVELS; i++)
        picture.gamma[i] = (uint8_t)(255 * pow(i / 255.0, 0.45));
    TALLY_LOOP(b)
        tally_keep(enhance(&picture));
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
