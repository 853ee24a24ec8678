// A persistent harness for a real format: md4c renders Markdown, and the HTML goes to /dev/null.
#include <md4c-html.h>
#include <stdio.h>
#include <unistd.h>

#ifdef __AFL_LOOP
__AFL_FUZZ_INIT()

static void print(const MD_CHAR *text, MD_SIZE size, void *out) {
    fwrite(text, 1, size, out);
}

int main(void) {
    FILE *out = fopen("/dev/null", "w");
    while (__AFL_LOOP(10000)) {
        md_html((const MD_CHAR *)__AFL_FUZZ_TESTCASE_BUF, (MD_SIZE)__AFL_FUZZ_TESTCASE_LEN, print,
                out, 0, 0);
        fflush(out);
    }
    return 0;
}
#endif
