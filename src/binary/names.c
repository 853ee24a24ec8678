// Functions' names, made short enough to read.
#include "binary/names.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/quote.h"
#include "core/text.h"

#define HEX_DIGITS "0123456789abcdef"
#define PLAIN_NAME_MAX 400
#define RUST_HASH_DIGITS 16

// The length of a part at the start whose brackets and blanks are only letters of the name.
static size_t literal_length(const char *text, bool starts_word) {
    static const char *const literals[] = {"(anonymous namespace)",
                                           "operator<=>",
                                           "operator<<=",
                                           "operator>>=",
                                           "operator<<",
                                           "operator>>",
                                           "operator<=",
                                           "operator>=",
                                           "operator->",
                                           "operator< ",
                                           "operator<",
                                           "operator>",
                                           "operator()",
                                           "operator "};
    for (size_t i = 0; starts_word && i < COUNT_OF(literals); i++)
        if (text_after(text, literals[i]))
            return strlen(literals[i]);
    return 0;
}

// Past the bracket that closes the one at the start.
static const char *skip_brackets(const char *text) {
    unsigned depth = 0;
    do {
        depth += *text == '<' || *text == '(';
        depth -= (*text == '>' && text[-1] != '-') || *text == ')';
    } while (*++text && depth);
    return text;
}

// A blank before the parameters ends a result's type, and one after them starts a qualifier.
// A name that doesn't follow this pattern is left whole.
static char *shorten(const char *function, const char *arguments, const char *parameters) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    size_t start = 0;
    bool has_parameters = false;
    bool has_name = false;
    bool is_clear = *function != '<' && !text_after(function, "decltype");
    for (const char *in = function; *in;) {
        size_t length = literal_length(in, in == function || strchr(": ", in[-1]));
        if (!length && (*in == '(' || *in == '<')) {
            has_parameters |= *in == '(';
            fputs(*in == '<' ? arguments : parameters, out);
            in = skip_brackets(in);
        } else if (!length && *in == ' ' && has_parameters) {
            in += 1 + strcspn(in + 1, ": ");
        } else {
            is_clear &= length || !strchr(">)", *in);
            has_name = length || *in != ' ';
            fwrite(in, 1, length ? length : 1, out);
            start = !length && *in == ' ' ? (size_t)ftell(out) : start;
            in += length ? length : 1;
        }
    }
    FREED char *name = memory_close(&stream);
    return memory_string(is_clear && has_name && name[start] ? name + start : function);
}

char *names_without_templates(const char *function) {
    return *function && strchr(function + 1, '<') ? shorten(function, "<…>", "(…)")
                                                  : memory_string(function);
}

char *names_bare(const char *function) {
    return shorten(function, "", "");
}

// Without brackets or operators, a name is one word whose colons come in pairs.
static bool is_plain(const char *name) {
    for (const char *mark = strchr(name, '#'); mark; mark = strchr(mark + 1, '#'))
        if (mark == name || mark[-1] == ' ' || !isdigit((unsigned char)mark[1]))
            return false;
    FREED char *rest = quote_replace(name, "::", "");
    FREED char *spaced = memory_format(" %s ", name);
    return strlen(name) <= PLAIN_NAME_MAX && quote_is_printable(name) && !strpbrk(name, "@?") &&
           !strstr(spaced, " < ") && !strstr(spaced, "  ") && !strcasestr(name, "+0x") &&
           (strstr(name, "operator") || (strchr(name, '<') && strchr(name, '>')) ||
            !strpbrk(rest, " :/<>(),;+\"'"));
}

// Only a name with parameters or a template can start with a result's type. Any other is left
// whole, so that a blank in it makes is_plain refuse it.
static char *strip(const char *function) {
    FREED char *visible = quote_replace(function, "(anonymous namespace)::", "");
    char *name = strpbrk(visible, ")>") ? names_bare(visible) : memory_string(visible);
    // gcc adds suffixes such as .isra.0 to the copies that it makes.
    if (is_plain(name) && !strchr(name, '<'))
        name[1 + strcspn(name + 1, ".")] = '\0';
    return name;
}

const char *names_plain(const char *function) {
    FREED char *name = strip(function);
    FREED char *read_back = strip(name);
    return is_plain(name) && !strcmp(name, read_back) ? memory_intern(name) : NULL;
}

bool names_are_same(const char *a, const char *b) {
    if (!a || !b)
        return false;
    const char *longer = strlen(a) > strlen(b) ? a : b;
    const char *shorter = longer == a ? b : a;
    size_t extra = strlen(longer) - strlen(shorter);
    return !strcmp(longer + extra, shorter) && (!extra || longer[extra - 1] == ':');
}

// "$LT$" is "<", "$u20$" is a blank, and ".." is "::".
static const char *decode_rust_letter(FILE *out, const char *in) {
    static const char *const escapes[] = {"<$LT$", ">$GT$", "&$RF$", "*$BP$",
                                          "($LP$", ")$RP$", ",$C$",  "@$SP$"};
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        if (text_after(in, escapes[i] + 1)) {
            fputc(*escapes[i], out);
            return text_after(in, escapes[i] + 1);
        }
    if (text_after(in, "$u") && strspn(in + 2, HEX_DIGITS) == 2 && in[4] == '$' && in[2] >= '2' &&
        in[2] <= '7') {
        fputc((int)strtol(in + 2, NULL, 16), out);
        return in + 5;
    }
    if (text_after(in, "..")) {
        fputs("::", out);
        return in + 2;
    }
    if (!text_after(in, "_$"))
        fputc(*in, out);
    return in + 1;
}

char *names_of_rust(const char *function) {
    const char *hash = strrchr(function, ':');
    if (!hash || hash == function || !text_after(hash - 1, "::h") ||
        strspn(hash + 2, HEX_DIGITS) != RUST_HASH_DIGITS || hash[2 + RUST_HASH_DIGITS])
        return memory_string(function);
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    for (const char *in = function; in < hash - 1;)
        in = decode_rust_letter(out, in);
    return memory_close(&stream);
}

// The brackets of a generic function may hold slashes and dots too.
char *names_of_go(const char *function) {
    const char *slash = memrchr(function, '/', strcspn(function, "[("));
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    int depth = 0;
    for (const char *in = slash ? slash + 1 : function; *in; in++) {
        depth += *in == '[';
        if (!depth && *in == '.')
            fputs("::", out);
        else if (!depth && !strchr("(*)", *in))
            fputc(*in, out);
        depth -= *in == ']';
    }
    return memory_close(&stream);
}

// The runtime's functions in assembly may have no package.
bool names_is_go_runtime(const char *function) {
    return text_after(function, "runtime.") || text_after(function, "runtime/") ||
           text_after(function, "internal/") || !strchr(function, '.');
}
