fuzzbudget(3)

# NAME

fuzzbudget - budgets and properties inside a harness or a unit test

# SYNOPSIS

*#include <fuzzbudget.h>*

Link the executable with *-lfuzzbudget*.

# DESCRIPTION

No preload is needed, and no budget applies outside these calls. Bytes are those
requested, by all threads. Time is wall time. If bytes can't be counted, a
function that would count says so and aborts.

@HEADER@
# NOTES

clang's ASan tells of a request only after granting it, and of a failed one
never. Close that gap with

```
ASAN_OPTIONS=max_allocation_size_mb=N:allocator_may_return_null=0
```

# SEE ALSO

*fuzzbudget*(1), and the examples in share/doc/fuzzbudget.
