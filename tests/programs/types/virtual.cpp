// Members of virtual base classes, which the code finds through a virtual table. It needs no headers.
#define CASE extern "C" __attribute__((noinline, used))

struct Counted { long first, count; };
struct Weighed { long tare, gross, weight; };
struct Left : virtual Counted, virtual Weighed { long words[12]; };
struct Both : Left { long own; };
struct First { virtual void run(); long unused[4]; };
struct Second : First, Left {};

CASE long own_base(Left* left) { return left->count; }
CASE long other_base(Left* left) { return left->weight; }
CASE long inherited_base(Both* both) { return both->count; }
// The DWARF does not say where the table of Second has this base.
CASE long unlisted_base(Second* second) { return second->count; }
