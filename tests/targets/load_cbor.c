// load_cbor FILE: decodes the start of it with libcbor.
#include <cbor.h>

int main(int argc, char **argv) {
    unsigned char data[4096];
    FILE *file = fopen(argv[argc - 1], "rb");
    struct cbor_load_result result;
    return !file || !cbor_load(data, fread(data, 1, sizeof data, file), &result);
}
