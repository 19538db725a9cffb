// Containers and class hierarchies, on types in arenas of their own. Usage: arenas ROUNDS
#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <list>
#include <map>
#include <typeinfo>
#include <unordered_map>
#include <vector>

#include "arena.h"

#define APART __attribute__((noinline))

template <class T>
struct Arena {
  using value_type = T;
  Arena() = default;
  template <class Other>
  Arena(const Arena<Other>&) {}
  T* allocate(size_t count) {
    static T* next = reinterpret_cast<T*>(open_arena(abi::__cxa_demangle(typeid(T).name(), nullptr, nullptr, nullptr), sizeof(T)));
    return (next += count) - count;
  }
  void deallocate(T*, size_t) {}
  bool operator==(const Arena&) const { return true; }
  bool operator!=(const Arena&) const { return false; }
};

template <class T>
T* make() { return new (Arena<T>().allocate(1)) T; }

namespace shop {

struct Price { long cents = 1; int scale = 2; };
struct Item { long id = 0; Price price; double weight = 1; };
struct Stock { long count = 0; long reserved = 0; };
struct Visit { int page = 0; long time = 0; };
struct Event { long when = 0; short kind = 0; };

struct Named { long label = 0; };
struct Rule {
  virtual long apply(const Item& item) = 0;
  long uses = 0;
};
struct Discount : Rule {
  long apply(const Item& item) override { return ++uses + item.price.cents * percent; }
  long percent = 3;
};
struct Shipping : Named, Rule {
  long apply(const Item& item) override { return label += ++uses + static_cast<long>(item.weight * rate); }
  double rate = 2;
};

class Shop {
 public:
  Shop() {
    for (int i = 0; i < 256; ++i) {
      items_.push_back({i * 97 % 256, {rand() % 999}, 1.0 + rand() % 50});
      stock_[i].count = i;
      visits_[i * 7].page = i;
      returns_.push_back(items_.back());
      events_.push_back({i, static_cast<short>(i % 3)});
      rules_.push_back(rand() % 2 ? static_cast<Rule*>(make<Discount>()) : make<Shipping>());
    }
    for (Item& item : items_) ranked_.push_back(&item);
  }

  APART void reserve() {
    for (const Item& item : items_) stock_.find(item.id)->second.reserved += item.price.scale;
  }
  APART void count() {
    for (const auto& [id, stock] : stock_) total_ += id * stock.count;
  }
  APART void browse() {
    for (int i = 0; i < 256; ++i) visits_.find(i * 7)->second.time += i;
    for (const auto& visit : visits_) total_ += visit.second.page;
  }
  APART void refund() {
    for (Item& item : returns_) item.weight = item.weight * 0.5 + static_cast<double>(item.price.cents);
  }
  APART void replay() {
    for (Event& event : events_) event.when += event.kind;
    for (size_t i = 0; i < events_.size(); i += 3) total_ += events_[i].when;
  }
  APART void charge() {
    for (size_t i = 0; i < rules_.size(); ++i) total_ += rules_[i]->apply(items_[i]);
  }
  APART void rank() {
    std::rotate(ranked_.begin(), ranked_.begin() + 77, ranked_.end());
    std::sort(ranked_.begin(), ranked_.begin() + 64, [](const Item* a, const Item* b) { return a->price.cents < b->price.cents; });
  }
  long total() const { return total_; }

 private:
  std::vector<Item, Arena<Item>> items_;
  std::vector<Item*, Arena<Item*>> ranked_;
  std::map<long, Stock, std::less<>, Arena<std::pair<const long, Stock>>> stock_;
  std::unordered_map<int, Visit, std::hash<int>, std::equal_to<>, Arena<std::pair<const int, Visit>>> visits_;
  std::list<Item, Arena<Item>> returns_;
  std::deque<Event, Arena<Event>> events_;
  std::vector<Rule*, Arena<Rule*>> rules_;
  long total_ = 0;
};

}  // namespace shop

int main(int argc, char** argv) {
  shop::Shop* shop = make<shop::Shop>();
  for (int round = argc > 1 ? atoi(argv[1]) : 1; round > 0; --round) {
    shop->reserve();
    shop->count();
    shop->browse();
    shop->refund();
    shop->replay();
    shop->charge();
    shop->rank();
  }
  return shop->total() == 1;
}
