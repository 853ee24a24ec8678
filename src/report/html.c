// Writing HTML.
#include "report/html.h"

#include <string.h>

#include "base/quote.h"
#include "core/version.h"
#include "run/corpus.h"

#define TEXT_MAX 16384

// The Makefile defines CHART_JS and CHART_JS_LICENCE.
#define EMBED(name, path)                                                                   \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] // NOLINT(bugprone-macro-parentheses)
EMBED(chart_js, CHART_JS);
EMBED(chart_js_licence, CHART_JS_LICENCE);
EMBED(page_js, "src/report/page.js");
EMBED(page_css, "src/report/page.css");

void html_write(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            fputc(*format, out);
        } else if (*format == 's') {
            const char *text = va_arg(arguments, const char *);
            FREED char *cut =
                memory_format("%.*s%s", TEXT_MAX, text, strlen(text) > TEXT_MAX ? "…" : "");
            FREED char *escaped = quote_markup(cut);
            fputs(escaped, out);
        } else if (*format == 'g') {
            double value = va_arg(arguments, double);
            fprintf(out, value >= 100 && value < 1e15 ? "%.10g" : "%.3g", value);
        } else {
            fprintf(out, "%zu", va_arg(arguments, size_t));
            format++;
        }
    }
    va_end(arguments);
}

void html_begin(FILE *out, const char *title) {
    html_write(out,
               CORPUS_PAGE_START
               "<meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
               "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
               "<link rel=\"icon\" href=\"data:,\"><title>%s · fuzzbudget</title>\n",
               title);
    fprintf(out, "<style>%s</style></head><body><main>\n", page_css);
}

void html_end(FILE *out) {
    const char *map = strstr(chart_js, "//# sourceMappingURL");
    FREED char *licence = quote_markup(chart_js_licence);
    fprintf(out,
            "<footer>Made by fuzzbudget " FUZZBUDGET_RELEASE ".<details><summary>Charts by "
            "Chart.js, under the MIT licence</summary><pre>%s</pre></details></footer></main>\n",
            licence);
    fprintf(out, "<script>%.*s</script>\n<script>%s</script></body></html>\n",
            (int)(map ? (size_t)(map - chart_js) : strlen(chart_js)), chart_js, page_js);
}

void html_chart(FILE *out, const char *caption, json_t *data) {
    FREED char *text = json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10));
    FREED char *escaped = quote_markup(text);
    html_write(out,
               "<figure><figcaption>%s</figcaption><div><canvas role=\"img\" aria-label=\"%s\" ",
               caption, caption);
    fprintf(out, "data-chart=\"%s\"></canvas></div></figure>\n", escaped);
    json_decref(data);
}

json_t *html_label(const char *text) {
    FREED char *printable = quote_printable(text);
    return json_string(printable);
}
