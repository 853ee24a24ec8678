// Finds the literals of a script. It needn't be exact: a mistake costs a word, or adds a useless
// one.
#include "grow/literals.h"

#include <ctype.h>
#include <string.h>

struct lexer {
    char *start;
    char *at;
    char *end;
    literals_visitor *visit;
    void *context;
};

static void skip_past(struct lexer *lexer, const char *closing) {
    char *found = memmem(lexer->at, (size_t)(lexer->end - lexer->at), closing, strlen(closing));
    lexer->at = found ? found + strlen(closing) : lexer->end;
}

// Returns NULL if the line ends first, unless it may go on.
static char *find_closing(const struct lexer *lexer, char *at, const char *quote, size_t width) {
    bool is_in_class = false;
    for (; at + width <= lexer->end && (*at != '\n' || width > 1 || *quote == '`'); at++) {
        if (!is_in_class && !memcmp(at, quote, width))
            return at;
        is_in_class = *quote == '/' && (*at == '[' || (is_in_class && *at != ']'));
        at += *at == '\\';
    }
    return NULL;
}

static size_t unescape(char *text, const char *end) {
    static const char letters[] = "nrt\\\"'`";
    static const char meanings[] = "\n\r\t\\\"'`";
    char *out = text;
    for (const char *in = text; in < end; in++) {
        const char *letter = *in == '\\' && in[1] ? strchr(letters, in[1]) : NULL;
        in += letter != NULL;
        *out++ = *(letter ? meanings + (letter - letters) : in);
    }
    return (size_t)(out - text);
}

// An expression of several lines is written with blanks and comments.
static size_t compact(char *text, const char *end) {
    char *out = text;
    bool is_in_class = false;
    for (const char *in = text; in < end; in++) {
        is_in_class = *in == '[' || (is_in_class && *in != ']');
        if (*in == '#' && !is_in_class && !(in = memchr(in, '\n', (size_t)(end - in))))
            break;
        if (*in == '\\' && in + 1 < end)
            *out++ = *in++;
        else if (isspace((unsigned char)*in) && !is_in_class)
            continue;
        *out++ = *in;
    }
    return (size_t)(out - text);
}

// In an ordinary string, that shows by a loop over a class, a group or any character.
static bool looks_like_expression(const char *text, size_t length) {
    for (size_t i = 1; i < length; i++)
        if ((text[i] == '*' || text[i] == '+') &&
            (strchr("]).", text[i - 1]) || (i > 1 && text[i - 2] == '\\')))
            return true;
    return false;
}

static void read_literal(struct lexer *lexer) {
    char *opening = lexer->at;
    const char quote[] = {*opening, *opening, *opening, '\0'};
    size_t width = strncmp(opening, quote, 3) ? 1 : 3;
    char *text = opening + width;
    char *closing = find_closing(lexer, text, quote, width);
    lexer->at = closing ? closing + width : text;
    if (!closing)
        return;
    size_t prefix = 0;
    while (opening - prefix > lexer->start && prefix < 2 &&
           isalpha((unsigned char)*(opening - prefix - 1)))
        prefix++;
    bool is_raw = *quote == '/' || memchr(opening - prefix, 'r', prefix);
    size_t length = is_raw ? (size_t)(closing - text) : unescape(text, closing);
    bool is_expression = is_raw || looks_like_expression(text, length);
    if (width > 1 && memchr(text, '\n', length)) {
        is_expression = looks_like_expression(text, length);
        length = is_expression ? compact(text, text + length) : length;
    }
    lexer->visit(lexer->context, text, length, is_expression);
}

// After a value a slash divides.
static bool may_start_expression(const struct lexer *lexer) {
    const char *at = lexer->at;
    while (at > lexer->start && isspace((unsigned char)at[-1]))
        at--;
    return at == lexer->start || strchr("(,=:[!&|?{};>", at[-1]) ||
           (at - lexer->start >= 6 && !strncmp(at - 6, "return", 6));
}

void literals_each(char *source, size_t size, bool is_javascript, literals_visitor *visit,
                   void *context) {
    struct lexer lexer = {source, source, source + size, visit, context};
    while (lexer.at < lexer.end) {
        char first = *lexer.at;
        if (is_javascript ? !strncmp(lexer.at, "//", 2) : first == '#')
            skip_past(&lexer, "\n");
        else if (is_javascript && !strncmp(lexer.at, "/*", 2))
            skip_past(&lexer, "*/");
        else if (first == '"' || first == '\'' ||
                 (is_javascript &&
                  (first == '`' || (first == '/' && may_start_expression(&lexer)))))
            read_literal(&lexer);
        else
            lexer.at++;
    }
}
