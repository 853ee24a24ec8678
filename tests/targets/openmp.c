// One thread works, and OpenMP's others wait for it.
#include "target.h"

int main(void) {
#pragma omp parallel num_threads(2)
    keep(NULL);
    spin_forever();
}
