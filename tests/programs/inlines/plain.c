// A unit whose code is one range, so that its range and location lists count from the unit's start.
extern volatile long sink;

static inline long scramble(long value) {
  if (value & 1) sink = value;
  return value * 31 + sink;
}

long first_in_plain(long seed) { return scramble(seed) + 1; }

long second_in_plain(long seed, long rounds) {
  for (long i = 0; i < rounds; i++) seed = scramble(seed + i) ^ scramble(rounds);
  return seed;
}
