#include <bit>

#include "advised.h"

namespace perfsift::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using Names = std::vector<std::string>;

class Advising : public Advised {};

TEST_F(Advising, GroupsWhatTheCodeUsesTogetherAndLeavesOutWhatNeverRuns) {
  build_c(R"(
#include <string.h>
struct order { char active; double price; char client[60]; long errors; char note[64]; long quantity;
               long audit[9]; char tag[8]; char gap[70]; struct order *next; long failed; };
__attribute__((noinline)) static long quantity_of(struct order *o) { return o->quantity; }
double hot_walk(struct order *o, const char *tag) {
  double sum = 0;
  for (; o; o = o->next) {
    if (o->active > 1)
      o->errors += o->failed++;  // never runs
    sum += o->price * quantity_of(o) + strcmp(o->tag, tag);
  }
  return sum;
})");
  sample("hot_", {.samples = 30});
  const nlohmann::json order = advice("--data-type=order")["struct order"];
  EXPECT_EQ(order["verdict"], "reorder");
  EXPECT_LE(spread_of(order, {"active", "price", "quantity", "next", "tag"}), 32);
  EXPECT_THAT(Names(order["cold"]),
              UnorderedElementsAre("client", "errors", "note", "audit", "gap", "failed"));
  EXPECT_GT(order["lines_before"], 3);
  EXPECT_LT(order["lines_after"], 1.5);
  EXPECT_EQ(order["declared_at"], "hot.c:3");

  const std::string text = annotate("-j1");
  EXPECT_THAT(text, HasSubstr(order["declaration"].get<std::string>()));
  EXPECT_THAT(text, HasSubstr("  loop in hot_walk (hot.c:"));
  EXPECT_EQ(annotate("-j4"), text);
}

TEST_F(Advising, AMemberIsUsedIfACalleeGetsItsAddress) {
  build_c(R"(
struct pair { float x, y; };
struct body { long id; char name[80]; struct pair place; char tag[80]; struct pair speed; char note[70];
              struct pair unused; };
__attribute__((noipa)) static void add(struct pair *a, struct pair *b, struct pair *c) { a->x += b->x; a->y += b->y; }
void hot_move(struct body *b, long n) { for (; n--; b++) add(&b->place, &b->speed, &b->unused), b->id++; }
void other(struct pair *p) { add(p, p + 1, p); })");
  sample("hot_", {.samples = 30});
  const nlohmann::json body = advice()["struct body"];
  EXPECT_THAT(Names(body["cold"]), UnorderedElementsAre("name", "tag", "note", "unused"));
  EXPECT_EQ(spread_of(body, {"id", "place", "speed"}), 16);
}

TEST_F(Advising, SaysWhyATypeKeepsItsOrder) {
  build_c(R"(
#include <time.h>
struct tidy { struct tidy *next; long key; char rest[112]; };
struct __attribute__((packed)) wire { char kind; long length; char body[100]; int sum; };
struct flags { unsigned a : 1, : 7, b : 1; char gap[100]; long count; };
struct __attribute__((scalar_storage_order("big-endian"))) net { long a; char gap[200]; long b; };
struct __attribute__((scalar_storage_order("little-endian"))) disk { long a; char gap[200]; long b; };
long hot_net(struct net *n) { return n->a + n->b; }
long hot_disk(struct disk *d) { return d->a + d->b; }
union value { long number; double real; };
struct idle { char a; char gap[100]; long b; };
long hot_tidy(struct tidy *t) { long sum = 0; for (; t; t = t->next) sum += t->key; return sum; }
long hot_wire(struct wire *w) { return w->kind + w->sum; }
long hot_flags(struct flags *f) { return f->b + f->count; }
long hot_value(union value *v) { return v->number; }
long hot_time(struct tm *t) { return t->tm_sec + t->tm_gmtoff; }
long idle(struct idle *i) { return i->a + i->b; })");
  sample("hot_", {.samples = 30});
  sample("idle", {.samples = 1});
  auto all = advice();
  for (const auto& [type, verdict] : std::map<std::string, std::string>{{"struct tidy", "no_gain"},
                                                                        {"struct idle", "no_gain"},
                                                                        {"struct wire", "fixed"},
                                                                        {"struct flags", "fixed"},
                                                                        {"union value", "fixed"},
                                                                        {"struct tm", "library"}}) {
    EXPECT_EQ(all[type]["verdict"], verdict) << type;
    EXPECT_FALSE(all[type].contains("declaration")) << type;
  }
  EXPECT_EQ(all[std::endian::native == std::endian::big ? "struct disk" : "struct net"]["verdict"], "fixed");
  EXPECT_THAT(all["struct wire"]["summary"].get<std::string>(), HasSubstr("the member length"));
  EXPECT_THAT(Names(all["struct tidy"]["order"]), ElementsAre("next", "key", "rest"));
  EXPECT_THAT(Names(all["struct tidy"]["cold"]), ElementsAre("rest"));
}

TEST_F(Advising, LeavesHeadersFirstAndOpenArraysLast) {
  build_c(R"(
struct header { struct header *next; char tag; } header;
struct table { struct header *next; char tag; long size; char gap[100]; long used; };
struct text { struct header head; long length; char gap[100]; long hash; char bytes[1]; };
struct pair { long key; struct inner { long a; char gap[100]; long b; } value; };
long hot_table(struct table *t) { return t->size + t->used; }
long hot_text(struct text *t, long i) { return t->length + t->hash + t->bytes[i]; }
long hot_pair(struct pair *p) { return p->value.a + p->value.b; })");
  sample("hot_");
  auto all = advice();
  const Names table = all["struct table"]["order"];
  EXPECT_THAT(std::span(table).first(2), ElementsAre("next", "tag"));
  EXPECT_EQ(spread_of(all["struct table"], {"size", "used"}), 8);
  EXPECT_EQ(all["struct text"]["order"].front(), "head");
  EXPECT_EQ(all["struct text"]["order"].back(), "bytes");
  EXPECT_EQ(spread_of(all["struct text"], {"length", "hash", "bytes"}), 16);
  EXPECT_THAT(Names(all["struct pair"]["reasons"]), Contains(HasSubstr("struct inner inside it has 100")));
  EXPECT_EQ(spread_of(advice("--data-type=inner")["struct inner"], {"a", "b"}), 8);
}

TEST_F(Advising, AKeyAtTheEndDrawsTheHotMembersOnlyIfEachRoundComparesIt) {
  build_c(R"(
#include <string.h>
struct hashed { long hash; char gap[100]; struct hashed *next; char rest[100]; char key[]; };
struct plain { struct plain *next; char gap[200]; char key[]; };
void *hot_hashed(struct hashed *e, long hash, const char *key) {
  while (e->hash != hash || strcmp(e->key, key) != 0) e = e->next;
  return e;
}
void *hot_plain(struct plain *e, const char *key) {
  while (strcmp(e->key, key) != 0) e = e->next;
  return e;
})");
  sample("hot_", {.samples = 30});
  auto all = advice();
  const Names hashed = all["struct hashed"]["order"];
  EXPECT_THAT(std::span(hashed).first(2), UnorderedElementsAre("hash", "next"));
  EXPECT_THAT(Names(all["struct plain"]["order"]), ElementsAre("gap", "next", "key"));
}

class AdvisingThreads : public Advised {
 public:
  void build_queue(const std::string& members) {
    build_c("struct queue { " + members + R"( };
void produce(volatile struct queue *q, long n) { while (n--) q->produced += q->step; }
void consume(volatile struct queue *q, long n) { while (n--) q->consumed += q->step; }
void sweep_in(volatile struct queue *q, long n) { while (n--) q++->produced++; }
void sweep_out(volatile struct queue *q, long n) { while (n--) q++->consumed++; })");
  }
  nlohmann::json advice_on(const std::string& members, const std::string& first, const std::string& other,
                           uint64_t other_start = 0) {
    build_queue(members);
    sample(first, {.tid = 1});
    sample(other, {.tid = 2, .start = other_start});
    return advice()["struct queue"];
  }

  const std::string dense = "long step, produced, consumed; char name[64];";
};

TEST_F(AdvisingThreads, PartsWhatTwoThreadsWriteAtOnce) {
  const nlohmann::json queue = advice_on(dense, "produce", "consume");
  for (const Names& pair : {Names{"produced", "consumed"}, {"step", "produced"}, {"step", "consumed"}})
    EXPECT_GE(spread_of(queue, pair), 64);
  EXPECT_LE(queue["size"], 144);
  EXPECT_THAT(Names(queue["reasons"]), Contains(HasSubstr("One thread writes produced while another uses")));
}

TEST_F(AdvisingThreads, LeavesThreadsThatTakeTurns) {
  EXPECT_EQ(advice_on(dense, "produce", "consume", second)["verdict"], "no_gain");
}

TEST_F(AdvisingThreads, LeavesThreadsThatRunTheSameCode) {
  EXPECT_EQ(advice_on(dense, "produce", "produce")["verdict"], "no_gain");
}

TEST_F(AdvisingThreads, LeavesThreadsThatWalkOverManyObjects) {
  EXPECT_EQ(advice_on(dense, "sweep_in", "sweep_out")["verdict"], "no_gain");
}

TEST_F(AdvisingThreads, GoesByAddressesWhereTheRecordingHasThem) {
  constexpr uint64_t object = 0x7000000;
  build_queue("long produced, step, consumed;");
  sample_stores({{{"sweep_in", object}, {"sweep_out", object + 16}}});
  EXPECT_GE(spread_of(advice()["struct queue"], {"produced", "consumed"}), 64);
  sample_stores({{{"produce", object}, {"consume", object + 4096 + 16}}});
  EXPECT_EQ(advice()["struct queue"]["verdict"], "no_gain");
  sample_stores({{{"produce", object}, {"produce", object + 24}}});
  EXPECT_THAT(Names(advice()["struct queue"]["reasons"]), Contains(HasSubstr("Align the type to 64 bytes")));
}

TEST_F(AdvisingThreads, DoesNotUndoPadding) {
  const std::string padded = "long step; char pad[56]; long produced; char more_pad[56]; long consumed;";
  EXPECT_EQ(advice_on(padded, "produce", "produce")["verdict"], "no_gain");
}

TEST_F(Advising, WritesAClassWithItsBasesAndAccess) {
  const std::string before = R"(
namespace shop {
template <class T> struct Box { T* item; };
struct Base { virtual int kind(); int references; };
struct Tag {};
)";
  build("g++ -O1 -femit-class-debug-always -shared -fPIC -nostdlib", "hot.cpp", before + R"(
class Item : public Base, Tag {
 public:
  long price;
  Box<const Item> parent;
  int (Base::*method)();
  static int count;
 private:
  friend long total(Item*);
  long history[20];
  decltype(nullptr) nothing;
  const long& rate;
 protected:
  short stock;
};
long total(Item* item) { return item->references + item->price * item->stock * item->rate; }
})");
  sample("_ZN4shop5total");
  const nlohmann::json item = advice("--data-type=Item")["class shop::Item"];
  EXPECT_EQ(offset_of(item, "stock"), 12);
  const std::string declaration = item["declaration"];
  EXPECT_THAT(declaration, HasSubstr("protected:\n  short stock;"));
  write("new.cpp",
        before + declaration + "static_assert(sizeof(Item) == " + item["size"].dump() +
            ");\nlong f(Item* i) { return i->price + (i->*i->method)() + i->parent.item->references; }}");
  run("g++ -fsyntax-only new.cpp");
}

TEST_F(Advising, GivesRustAnOrderThatHolds) {
  REQUIRE_TOOL("rustc");
  const std::string user = R"(
#[no_mangle] pub fn hot_sum(all: &[Record]) -> u64 { all.iter().map(|r| r.key + r.flag as u64).sum() }
)";
  build("rustc -O --crate-type cdylib -C prefer-dynamic", "hot.rs",
        R"(
pub struct Record<'a> { pub key: u64, pub log: [u64; 30], pub flag: u8, pub name: Vec<u8>, pub next: Option<Box<Record<'a>>>,
                        pub hits: std::sync::atomic::AtomicU32, pub note: &'a str, pub r#type: [u8; 70],
                        pub call: Box<dyn Fn(u32, fn(u8) -> u8) -> Vec<u8> + Send>, pub done: Box<dyn FnMut()> })" +
            user);
  sample("hot_");
  const nlohmann::json record = advice("--data-type=Record")["hot::Record"];
  EXPECT_LE(spread_of(record, {"key", "flag"}), 8);
  EXPECT_THAT(record["declaration"].get<std::string>(), testing::StartsWith("#[repr(C)]\n"));
  std::string checks =
      "const _: () = assert!(std::mem::size_of::<Record>() == " + record["size"].dump() + ");";
  write("new.rs", record["declaration"].get<std::string>() + user + checks);
  run("rustc --crate-type lib --emit metadata new.rs");
}

}  // namespace
}  // namespace perfsift::test
