// The calls that AFL++'s persistent loop makes between two iterations.
#pragma once

// Makes a futex call that is known to be the loop's.
long hook_loop_futex(long word, long operation, long value, long timeout, long other_word,
                     long mask);
