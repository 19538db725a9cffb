// Searches a binary tree of C++ objects with a base class. A rare branch in the loop uses other members.
#include <cstdio>
#include <string>

struct Counted {
  virtual ~Counted() = default;
  int references = 1;
};

#ifdef DECLARATION
#include DECLARATION
#else
struct Account : Counted {
  Account *left;
  std::string owner;
  std::string branch;
  long number;
  double history[8];
  bool is_frozen;
  long audits;
  long audited_at;
  std::string note;
  Account *right;
  double balance;
};
#endif

constexpr long accounts = 250000;

__attribute__((noinline)) Account *&find(Account *&root, long number) {
  Account **link = &root;
  while (Account *account = *link) {
    if (account->is_frozen) account->audited_at = ++account->audits + number;
    if (account->number == number) break;
    link = number < account->number ? &account->left : &account->right;
  }
  return *link;
}

int main() {
  const auto number_of = [](unsigned long index) {
    index *= 0x9e3779b97f4a7c15;
    return static_cast<long>((index ^ index >> 29) * 0xbf58476d1ce4e5b9 >> 1);
  };
  Account *root = nullptr;
  for (long index = 0; index < accounts; ++index) {
    Account *account = find(root, number_of(index)) = new Account();
    account->number = number_of(index);
    account->is_frozen = index % 1000 == 999;
  }
  double sum = 0;
  for (long index = 0; index < accounts; ++index) sum += ++find(root, number_of(index * 7919 % accounts))->balance;
  std::printf("%.0f\n", sum);
}
