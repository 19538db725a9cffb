#include <random>

#include "support/sandbox.h"
#include "symbols/name_match.h"
#include "symbols/names.h"

namespace perfsift::symbols {
namespace {

NameMatch match(std::string_view name, std::string typed) {
  NameMatch best = NameMatch::None;
  NameMatcher({std::move(typed)}).for_each_match(name, [&](size_t, NameMatch found) {
    best = std::max(best, found);
  });
  return best;
}

TEST(NameMatcher, TakesAWholeNameOrATrailingPart) {
  using enum NameMatch;
  for (const auto& [name, typed, expected] :
       std::initializer_list<std::tuple<const char*, const char*, NameMatch>>{
           {"put", "put", Whole},
           {"put.isra.0.cold", "put", Whole},
           {"put@@LIB_1.2", "put", Whole},
           {"put", "put.cold", None},
           {"put@plt", "put", None},
           {"put@plt", "put@plt", Whole},
           {"output", "put", None},
           {"put._omp_fn.0", "put", None},
           {"_Z3puti._omp_fn.0", "put", None},
           {"_ZN2db4Tree3putEi", "_ZN2db4Tree3putEi", Whole},
           {"_ZN2db4Tree3putEi", "db::Tree::put(int)", Whole},
           {"_ZN2db4Tree3putEi", "db::Tree::put(…)", Whole},
           {"_ZN2db4Tree3putEi.cold", "db::Tree::put", Whole},
           {"_ZN2db4Tree3putEi", "Tree::put", TrailingPart},
           {"_ZN2db4Tree3putEi", "put", TrailingPart},
           {"_ZN2db4Tree3putEi", "ree::put", None},
           {"_ZN2db4Tree3putEi", "db::put", None},
           {"_ZN2db4Tree3putEi", "Tree", None},
           {"_ZN2db4Tree3putEi", "Tree::put(long)", None},
           {"_ZN2db4TreeD2Ev", "~Tree", TrailingPart},
           {"_ZN2db4TreelsEi", "Tree::operator<<", TrailingPart},
           {"_ZNK2db4Tree3getEi", "db::Tree::get(int)", TrailingPart},
           {"int db::Tree<int, long>::sum<int>(int)", "db::Tree::sum", Whole},
           {"int db::Tree<int, long>::sum<int>(int)", "int db::Tree<…>::sum<…>(…)", Whole},
           {"int db::Tree<int, long>::sum<int>(int)", "Tree<int,long>::sum", TrailingPart},
           {"int db::Tree<int, long>::sum<int>(int)", "Tree<long>::sum", None},
           {"void run<db::put>(db::put)", "put", None},
           {"(anonymous namespace)::Writer::run(long)", "Writer::run", Whole},
           {"db::(anonymous namespace)::run(long)", "db::run", Whole},
           {"db::put(int)::{lambda()#1}::operator()() const", "db::put", None},
           {"db::put::{{closure}}", "put", None},
           {"db::put::<u32>", "put", TrailingPart},
           {"<db::Tree<T> as core::ops::Drop>::drop", "Tree::drop", TrailingPart},
           {"<db::Tree<T> as core::ops::Drop>::drop", "db::Tree::drop", TrailingPart},
           {"<db::Tree>::put", "db::Tree::put", Whole},
           {"main.(*Tree).Put", "main.Tree.Put", TrailingPart},
           {"<db::Tree<T> as core::ops::Drop>::drop", "Drop::drop", TrailingPart},
           {"runtime.mallocgc", "mallocgc", TrailingPart},
           {"runtime.memmove.abi0", "runtime.memmove", Whole},
           {"main.serve.func1", "main.serve", None},
           {"main.serve.func1", "serve.func1", TrailingPart},
           {"main.serve.gowrap1", "serve", None},
           {"main.main", "main", TrailingPart},
           {"net/http.(*conn).serve", "http.(*conn).serve", TrailingPart},
           {"net/http.(*conn).serve", "conn.serve", TrailingPart},
           {"main.(*List[go.shape.int]).Push", "main.(*List).Push", Whole},
           {"main.Map[go.shape.int]", "main.Map", Whole},
           {"int java.util.Map.get(int)", "Map.get", TrailingPart},
           {"Ljava/util/Map;get(I)I", "java.util.Map.get", Whole},
           {"camlHot__grind_273", "Hot.grind", Whole},
           {"grind_273", "grind", None},
           {"JS:*sum /app/a.js:3:14", "sum", Whole},
           {"py::Tree.put:/app/a.py", "py::Tree.put", Whole},
           {"py::Tree.put:/app/a.py", "put", TrailingPart}})
    EXPECT_EQ(match(name, typed), expected) << name << " typed as " << typed;
}

using LibraryNames = test::Sandbox;

TEST_F(LibraryNames, MatchAsAnyReportSpellsThem) {
  const auto names =
      test::lines_of(run("nm -D $(c++ -print-file-name=libstdc++.so) | awk '$2 ~ /[TW]/ && NR % 7 == 0 "
                         "{print $3}' | sed 's/@.*//'"));
  ASSERT_GT(names.size(), 300);
  for (const std::string& raw : names)
    for (const std::string& shown : {demangle(raw), shorten(demangle(raw)), demangle_without_parameters(raw)})
      EXPECT_EQ(match(raw, shown), NameMatch::Whole) << demangle(raw) << " typed as " << shown;
}

TEST(AnyText, CanBeTakenApart) {
  const std::vector<std::string_view> pieces = {
      "a",     "B",     "L",      "::",   ".",   "/",     ";",        "(",       ")", "<",        ">",
      "[",     "]",     "{",      "}",    " ",   "*",     "@",        ":",       "…", "operator", " as ",
      "impl ", " for ", " const", "py::", "JS:", ".cold", " [clone ", "{lambda", "1"};
  std::mt19937 random(1);
  const auto any_text = [&] {
    std::string text;
    for (size_t count = random() % 9; count > 0; --count) text += pieces[random() % pieces.size()];
    return text;
  };
  for (int round = 0; round < 10'000; ++round) {
    const std::string name = any_text();
    ASSERT_LE(scope_of(name).size(), name.size()) << name;
    ASSERT_EQ(shorten(shorten(name)), shorten(name)) << name;
    ASSERT_EQ(match(name, name), NameMatch::Whole) << name;
    ASSERT_EQ(match(name + ".put", any_text() + ".get"), NameMatch::None) << name;
  }
}

}  // namespace
}  // namespace perfsift::symbols
