#include "sim.h"

/* xorshift64* */
static uint64_t next_random(void) {
    sim.random ^= sim.random >> 12;
    sim.random ^= sim.random << 25;
    sim.random ^= sim.random >> 27;
    return sim.random * UINT64_C(0x2545f4914f6cdd1d);
}

int64_t between(int64_t low, int64_t high) {
    return low + (int64_t)((next_random() >> 32) * (uint64_t)(high - low + 1) >> 32);
}

bool one_in(int64_t chances) {
    return between(1, chances) == 1;
}

usec some_time(usec most) {
    return between(0, most >> between(0, 6));
}

int64_t pick(const int64_t *choices, size_t count) {
    return choices[between(0, (int64_t)count - 1)];
}

bool is_calm(void) {
    return sim.now >= sim.plan.storm;
}

bool strikes(enum mark fault) {
    int rate = sim.plan.rates[fault];
    if (!rate || is_calm() || between(1, 1000) > rate)
        return false;
    mark(fault);
    return true;
}
