// Numbers that are as long as their value needs: varints and decimal text. An encoder writes the
// shortest form, so a large value has to be given more bytes than the file's own has.
#pragma once

#include "probe/experiment.h"

// Whether a varint or a decimal of several bytes carries from one byte into the next as it should.
// If so, this sets the field's site and unit.
bool lengthen_carries(struct experiment *experiment, struct field *field);

// Looks for a way to read a short field as one that can get longer, and for the lengths and offsets
// that must then be mended. If it finds them, it replaces the field and adds the links to the
// experiment.
bool lengthen_field(struct experiment *experiment, struct field *field);

// Looks for a varint at `offset` whose short values all request the same, as they do where small
// blocks come from a pool.
bool lengthen_blindly(struct experiment *experiment, size_t offset, struct field *field);
