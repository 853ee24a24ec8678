// The harnesses of the hunt benchmark: three of Debian's parsers, and two planted blow-ups that
// no branch leads to. A macro picks one.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(STB_IMAGE)
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>

static void parse(const uint8_t *data, int size) {
    int width, height, channels;
    free(stbi_load_from_memory(data, size, &width, &height, &channels, 0));
}

#elif defined(STB_VORBIS)
#include <stb/stb_vorbis.h>

static void parse(const uint8_t *data, int size) {
    int channels, rate;
    short *samples = NULL;
    if (stb_vorbis_decode_memory(data, size, &channels, &rate, &samples) >= 0)
        free(samples);
}

#elif defined(QOI)
#define QOI_IMPLEMENTATION
#include <qoi.h>

static void parse(const uint8_t *data, int size) {
    qoi_desc description;
    void *volatile pixels = qoi_decode(data, size, &description, 0);
    free(pixels);
}

#else
enum { DIMENSIONS = 4, SIDE_MAX = 150, PLANE_COUNT = 12, ROWS_MAX = 1000 };

// Each number has a limit of its own, and only nearly all at their limits break 256 MiB.
static void parse(const uint8_t *data, int size) {
    uint16_t numbers[PLANE_COUNT];
    if (size < 8 + (int)sizeof numbers || memcmp(data, "GRID", 4) != 0)
        return;
    memcpy(numbers, data + 8, sizeof numbers);
#ifdef VOLUME
    size_t bytes = 1;
    for (int i = 0; i < DIMENSIONS; i++)
        bytes *= numbers[i] <= SIDE_MAX ? numbers[i] : 0;
#else
    size_t bytes = 0;
    for (int i = 0; i < PLANE_COUNT; i++)
        bytes += numbers[i] <= ROWS_MAX ? numbers[i] * 28000 : 0;
#endif
    void *volatile block = malloc(bytes);
    free(block);
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parse(data, (int)size);
    return 0;
}
