// The rival of growth.py: a libFuzzer harness that takes its input as a prefix, a pump, a middle, a
// pump and a suffix, and gives the subject the expansion. The last four bytes are the first four
// lengths. An expansion that is slow is made larger for as long as it keeps getting steeper, so
// that libFuzzer's timeout finds growth without every run being large.
#include <stdint.h>
#include <string.h>
#include <time.h>

#define SIZE_FIRST 8192
#define SIZE_MOST (2 << 20)
#define SLOW_SECONDS 0.001
#define STEEP 8 // times the cost, for four times the size

int subject(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static double seconds_for(const uint8_t *data, size_t size, const size_t lengths[4], size_t added) {
    static uint8_t text[2 * SIZE_MOST];
    size_t count = added / (lengths[1] + lengths[3]);
    uint8_t *out = text;
    for (size_t part = 0; part < 4; size -= lengths[part], data += lengths[part++])
        for (size_t times = part % 2 ? count : 1; times-- && lengths[part];)
            out = mempcpy(out, data, lengths[part]);
    out = mempcpy(out, data, size);
    clock_t start = clock();
    subject(text, (size_t)(out - text));
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= 4 || size > SIZE_MOST)
        return 0;
    size -= 4;
    size_t lengths[4];
    for (size_t part = 0, left = size; part < 4; left -= lengths[part++])
        lengths[part] = data[size + part] % (left + 1);
    if (!lengths[1] && !lengths[3])
        return 0;
    double before = 0;
    for (size_t added = SIZE_FIRST; added <= SIZE_MOST; added *= 4) {
        double now = seconds_for(data, size, lengths, added);
        if (now < SLOW_SECONDS || now < STEEP * before)
            break;
        before = now;
    }
    return 0;
}
