// Renders the Markdown file that is named to standard output, with md4c.
#include <md4c-html.h>
#include <stdio.h>

static void print(const MD_CHAR *text, MD_SIZE size, void *out) {
    fwrite(text, 1, size, out);
}

int main(int argc, char **argv) {
    static char text[1 << 20];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    return !file || md_html(text, (MD_SIZE)fread(text, 1, sizeof text, file), print, stdout, 0, 0);
}
