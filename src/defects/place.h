// A defect's place as one line of text, and its key.
//
//     hash_name+0x10-0x2b@5e1f09c2 (names.c+1-2) < find_duplicates+0x36@a41c77d0 (names.c+3)
//
// The innermost function comes first. After its name comes the pin: an offset or a range of them,
// and the fingerprint of the code that they refer to. Then come its file, and the lines counted
// from the function's first. A function without a name is a question mark, and its pin ends in
// which of its twins it is, as in /2of3. A script's place is one function and its file:
//
//     Message::get_params (email/message.py)
#pragma once

#include "binary/frame.h"

#define PLACE_FRAMES_MAX 64

char *place_format(const frame_list *place);

// The same without the pins that lines make needless, interned. Two findings of one type are one
// defect if their keys are equal.
const char *place_key(const frame_list *place);

// For people: the same with no pin at all, and without the functions that have no name.
char *place_in_words(const frame_list *place);

// Returns NULL, or what is wrong as a new string. The caller frees the frames either way.
char *place_parse(const char *text, frame_list *place);
