/* A void* has the type that all callers give it, if they are all known. */
struct order { long id, price; };
struct trade { long id, size; };
#define HELPER static __attribute__((noinline))
HELPER void agreed(void *p) { ((long *)p)[1] += 1; }
HELPER void disputed(void *p) { ((long *)p)[1] += 2; }
HELPER void listed(void *p) { ((long *)p)[1] += 3; }
HELPER void passed(void *p) { ((long *)p)[1] += 4; }
void (*handlers[])(void *) = {listed};
void subscribe(void (*)(void *));
void on_order(struct order *o) { agreed(o); disputed(o); listed(o); passed(o); subscribe(passed); }
void on_orders(struct order *all, long i) { agreed(&all[i]); }
void on_trade(struct trade *t) { disputed(t); }
