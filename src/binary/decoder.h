// Decodes one instruction of x86-64, with Zydis 3 or 4. Ubuntu 22.04 has the first.
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <string.h>

static inline bool decoder_decode(const void *bytes, size_t length,
                                  ZydisDecodedInstruction *instruction,
                                  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]) {
    ZydisDecoder decoder;
#ifdef ZYDIS_MAX_OPERAND_COUNT_VISIBLE
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, length, instruction, operands));
#else
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_ADDRESS_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeBuffer(&decoder, bytes, length, instruction)) &&
           memcpy(operands, instruction->operands, sizeof instruction->operands);
#endif
}

// The operands that are written out. They come first.
static inline size_t decoder_count_visible(const ZydisDecodedInstruction *instruction,
                                           const ZydisDecodedOperand *operands) {
    size_t count = 0;
    while (count < instruction->operand_count &&
           operands[count].visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        count++;
    return count;
}
