fuzzbudget(3)

# NAME

fuzzbudget - budgets and properties inside a harness or a unit test

# SYNOPSIS

*#include <fuzzbudget.h>*

Link the executable with *-lfuzzbudget*.

# DESCRIPTION

These functions let a fuzzing harness or a unit test put a budget on one
operation, such as a call of a parser. You don't need to preload the library,
and no budget applies outside these calls.

The bytes that count are those that any thread requests, and freeing gives
nothing back. Time is wall time. If bytes can't be counted, because another
malloc comes before the library's, every function that would count them says so
and aborts.

The header describes each type and function:

@HEADER@
# NOTES

clang's ASan tells the library about a request only after it has granted it, and
never about a request that failed. To catch those requests too, have ASan itself
stop at any that is larger than N MiB:

```
ASAN_OPTIONS=max_allocation_size_mb=N:allocator_may_return_null=0
```

# SEE ALSO

*fuzzbudget*(1), and the examples in share/doc/fuzzbudget.
