// Takes one random way through a regular expression.
#include "grow/expression.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/budget.h"

#define DEPTH_MAX 32
#define TIMES_MAX 8 // of a count such as {100}
#define CLASS_TRIES 16

struct walk {
    struct dice *dice;
    struct expression_sample sample;
    size_t loops;
    size_t atoms_left; // counts inside counts would otherwise take exponential time
};

static const char *end_of_class(const char *at, const char *end) {
    for (at++; at < end && *at != ']'; at++)
        at += *at == '\\' && at + 1 < end;
    return at < end ? at + 1 : end;
}

// How many hexadecimal digits belong to the escape whose letter this is.
static size_t digits_after(const char *letter, const char *end) {
    size_t digits = *letter == 'x' ? 2 : *letter == 'u' ? 4 : 0;
    return (size_t)(end - letter) > digits ? digits : 0;
}

// An atom is a character, an escape, a class or a group.
static const char *end_of_atom(const char *at, const char *end) {
    size_t depth = 0;
    do {
        depth += *at == '(' ? 1 : *at == ')' && depth ? SIZE_MAX : 0;
        size_t digits = *at == '\\' && at + 1 < end ? digits_after(at + 1, end) : 0;
        at = *at == '[' ? end_of_class(at, end)
                        : at + (digits                        ? 2 + digits
                                : *at == '\\' && at + 1 < end ? 2
                                                              : 1);
    } while (depth && at < end);
    return at;
}

// Reads one character, or an escape for one. Returns -1 and sets `name` for one such as \d.
static int read_character(const char **at, const char *end, char *name) {
    char first = *(*at)++;
    if (first != '\\' || *at == end)
        return (unsigned char)first;
    *name = *(*at)++;
    const char *letters = "nrtfv";
    const char *letter = *name ? strchr(letters, *name) : NULL;
    char digits[5] = "";
    memcpy(digits, *at, digits_after(*at - 1, end));
    *at += digits_after(*at - 1, end);
    if (*digits)
        return (int)(strtoul(digits, NULL, 16) & 0xffff);
    return letter                          ? "\n\r\t\f\v"[letter - letters]
           : isalnum((unsigned char)*name) ? -1
                                           : (unsigned char)*name;
}

static bool is_named(char name, int byte) {
    int kind = tolower((unsigned char)name);
    bool is_in = kind == 'd'   ? isdigit(byte)
                 : kind == 's' ? isspace(byte)
                               : isalnum(byte) || byte == '_';
    return strchr("dsw", kind) && is_in == (kind == name);
}

// `at` to `end` is the inside of a class, or one atom.
static bool is_in_class(const char *at, const char *end, int byte) {
    bool is_in = false;
    while (at < end) {
        char name = 0;
        int low = read_character(&at, end, &name);
        int high = low;
        if (end - at >= 2 && *at == '-') {
            at++;
            high = read_character(&at, end, &name);
        }
        is_in |= low < 0 ? is_named(name, byte) : byte >= low && byte <= high;
    }
    return is_in;
}

static bool matches(const char *at, const char *end, int byte) {
    bool is_negated = end - at > 2 && at[1] == '^';
    return *at == '.'   ? byte != '\n'
           : *at == '[' ? is_in_class(at + 1 + is_negated, end - 1, byte) != is_negated
                        : is_in_class(at, end, byte);
}

// What hurts is a character that two parts of the expression can both take. So one that came
// earlier is as likely as a plain one.
static void add_character(struct walk *walk, const char *at, const char *end) {
    struct expression_sample *sample = &walk->sample;
    size_t first = dice_below(walk->dice, 256);
    for (size_t tries = 0; tries < CLASS_TRIES + 256 && sample->length < sizeof sample->text;
         tries++) {
        int byte = tries >= CLASS_TRIES
                       ? (int)((first + tries) % 128 + (tries - CLASS_TRIES) / 128 * 128)
                   : sample->length && dice_one_in(walk->dice, 3)
                       ? (unsigned char)sample->text[dice_below(walk->dice, sample->length)]
                   : dice_one_in(walk->dice, 3) ? ' ' + (int)dice_below(walk->dice, 95)
                                                : "aa  0A\n"[dice_below(walk->dice, 7)];
        if (matches(at, end, byte)) {
            sample->text[sample->length++] = (char)byte;
            return;
        }
    }
}

static void add_choice(struct walk *walk, const char *at, const char *end, unsigned depth);

// A group that only looks ahead, or that must not match, takes no text.
static void add_group(struct walk *walk, const char *at, const char *end, unsigned depth) {
    if (end - at >= 2 && *at == '?') {
        const char *mark = at + 1 + (at[1] == '<' && end - at > 2);
        if (at[1] == '=' || *mark == '!')
            return;
        while (mark < end && !strchr(":=>", *mark))
            mark++;
        at = mark + (mark < end);
    }
    add_choice(walk, at, end, depth + 1);
}

static void add_atom(struct walk *walk, const char *at, const char *end, unsigned depth) {
    if (!walk->atoms_left || depth > DEPTH_MAX)
        return;
    walk->atoms_left--;
    if (*at == '(')
        add_group(walk, at + 1, end - (end > at + 1), depth);
    else if (*at != '^' && *at != '$')
        add_character(walk, at, end);
}

// Moves past a quantifier, and returns how often its atom is to come.
static size_t read_times(struct walk *walk, const char **at, const char *end, bool *is_loop) {
    const char *closing = *at < end && **at == '{' ? memchr(*at, '}', (size_t)(end - *at)) : NULL;
    size_t times = 1;
    if (closing && isdigit((unsigned char)(*at)[1])) {
        *is_loop = closing[-1] == ',';
        times = budget_min(strtoul(*at + 1, NULL, 10), TIMES_MAX);
        *at = closing;
    } else if (*at < end && **at && strchr("*+?", **at)) {
        *is_loop = **at != '?';
        times = **at == '+';
    } else {
        return 1;
    }
    ++*at;
    *at += *at < end && (**at == '?' || **at == '+');
    return times ? times : dice_one_in(walk->dice, 2);
}

// Each loop is as likely as any other to be the sample's.
static void add_sequence(struct walk *walk, const char *at, const char *end, unsigned depth) {
    struct expression_sample *sample = &walk->sample;
    while (at < end) {
        const char *atom = at;
        const char *atom_end = at = end_of_atom(at, end);
        bool is_loop = false;
        size_t times = read_times(walk, &at, end, &is_loop);
        bool is_chosen = is_loop && dice_one_in(walk->dice, ++walk->loops);
        size_t start = sample->length;
        if (is_chosen)
            sample->loop_start = sample->loop_end = 0;
        for (size_t i = 0; i < budget_max(times, is_chosen); i++) {
            add_atom(walk, atom, atom_end, depth);
            if (is_chosen && !sample->loop_end) {
                sample->loop_start = start;
                sample->loop_end = sample->length;
            }
        }
    }
}

static void add_choice(struct walk *walk, const char *at, const char *end, unsigned depth) {
    const char *chosen[2] = {at, end};
    const char *start = at;
    for (size_t choices = 0;; at = end_of_atom(at, end)) {
        if (at < end && *at != '|')
            continue;
        if (dice_one_in(walk->dice, ++choices)) {
            chosen[0] = start;
            chosen[1] = at;
        }
        if (at == end)
            break;
        start = at + 1;
    }
    add_sequence(walk, chosen[0], chosen[1], depth);
}

struct expression_sample expression_sample(const char *expression, size_t length,
                                           struct dice *dice) {
    struct walk walk = {.dice = dice, .atoms_left = 4 * sizeof walk.sample.text};
    add_choice(&walk, expression, expression + length, 0);
    return walk.sample;
}
