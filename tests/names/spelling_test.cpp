#include "symbols/names.h"

#include "support/sandbox.h"

namespace perfsift::symbols {
namespace {

// As perf 7.3 prints them.
TEST(Demangle, Cxx) {
  EXPECT_EQ(demangle("_ZN1n1fIiEET_S1_"), "int n::f<int>(int)");
  EXPECT_EQ(demangle("_ZNK1n1A1gEi"), "n::A::g(int) const");
  EXPECT_EQ(demangle("_ZN1n1hEi.cold"), "n::h(int) [clone .cold]");
  EXPECT_EQ(demangle("_ZNSs4swapERSs"), "std::string::swap(std::string&)");
  EXPECT_EQ(demangle("_ZThn8_N1n1A1gEi"), "non-virtual thunk to n::A::g(int)");
  EXPECT_EQ(demangle("_Znwm@plt"), "operator new(unsigned long)@plt");
  EXPECT_EQ(demangle("_Znwm@@GLIBCXX_3.4"), "operator new(unsigned long)@@GLIBCXX_3.4");
  EXPECT_EQ(demangle_without_parameters("_ZN1n1fIiEET_S1_"), "n::f<int>");
  EXPECT_EQ(demangle_without_parameters("_ZNK1n1A1gEi"), "n::A::g");
}

TEST(Demangle, Rust) {
  EXPECT_EQ(demangle("_ZN3std2rt10lang_start28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.123456"),
            "std::rt::lang_start::{{closure}}");
  EXPECT_EQ(demangle("_ZN3foo3bar17h0123456789abcdefE.cold"), "foo::bar.cold");
  EXPECT_EQ(demangle("_ZN33_$LT$a..B$u20$as$u20$c..Debug$GT$3fmt17h0123456789abcdefE"),
            "<a::B as c::Debug>::fmt");
  EXPECT_EQ(demangle("_RINvCs1234_1r3hotmEB2_.llvm.77"), "r::hot::<u32>");
  EXPECT_EQ(demangle("_RINvCs1234_1r3hotmEB2_.cold"), "r::hot::<u32>.cold");
}

TEST(Demangle, OtherLanguages) {
  for (const auto& [raw, name] : std::initializer_list<std::pair<const char*, const char*>>{
           {"_D3app4Tree3putMFiZv", "app.Tree.put(int)"},
           {"_D3app4Tree3putMFiZv.cold", "app.Tree.put(int).cold"},
           {"_D3std5ascii7isAlphaFNaNbNiNfwZb@plt", "std.ascii.isAlpha(dchar)@plt"},
           {"_D4expr3mulFSQl1AQfZv", "expr.mul(expr.A, expr.A)"},
           {"_Dmain", "D main"},
           {"camlStdlib__List__map_482", "Stdlib.List.map_482"},
           {"camlStdlib__List.map_482", "Stdlib.List.map_482"},
           {"camlStdlib__List$add_482", "Stdlib.List.add_482"},
           {"camlHot_loop__$2b$25_268", "Hot_loop.+%_268"},
           {"_ada_hello", "hello"},
           {"ada__text_io__put__4", "ada.text_io.put__4"},
           {"system__secondary_stack__ss_mark", "system.secondary_stack.ss_mark"},
           {"Ljava/lang/StringLatin1;equals([B[B)Z", "java.lang.StringLatin1.equals(byte[], byte[])"},
           {"Lapp/A$B;<init>(Ljava/lang/String;[[IJ)V", "app.A$B.<init>(java.lang.String, int[][], long)"},
           {"LMain;run()[Ljava/lang/Object;", "Main.run()"}})
    EXPECT_EQ(demangle(raw), name);
  EXPECT_EQ(demangle_without_parameters("_D3app4Tree3putMFiZv"), "app.Tree.put");
  EXPECT_EQ(demangle_without_parameters("Lapp/Tree;put(I)V"), "app.Tree.put");
  EXPECT_EQ(demangle_without_parameters("(anonymous namespace)::A::run(long) const"),
            "(anonymous namespace)::A::run");
}

TEST(Demangle, LeavesCNamesThatLookLikeOthers) {
  for (const char* name :
       {"_DYNAMIC", "_Dump", "_D", "caml_alloc", "camlidl_free", "camlCase", "machine__new", "system__init",
        "ada_parse", "Lock", "LZ4_compress", "Ljava/util/Map;::get", "La;f(X)V", "La;f(I", "L;"})
    EXPECT_EQ(demangle(name), name);
}

// Each parameter is an associative array from the one before to itself.
TEST(Demangle, GivesUpOnADNameThatDoubles) {
  std::string name = "_D1fFHiiHQeQg";
  for (int count = 0; count < 50; ++count) name += "HQgQi";
  EXPECT_EQ(demangle(name.substr(0, 13) + "Zv"), "f(int[int], int[int][int[int]])");
  EXPECT_EQ(demangle(name + "Zv"), name + "Zv");
}

TEST(Demangle, LeavesOtherNames) {
  for (const char* name : {"", "f", "i", "Pc", "main", "_start", "_Z", "_R", "_Reset", "_ZN17h", "pow@plt",
                           "_GLOBAL__sub_I__ZN1n1kEi"})
    EXPECT_EQ(demangle(name), name);
}

TEST(Demangle, HandlesLongNames) {
  const std::string word(3000, 'a');
  EXPECT_EQ(demangle("_Z3000" + word + "v"), word + "()");
  const std::string deep = "_Z1f" + std::string(8000, 'P') + "i";
  EXPECT_EQ(demangle(deep), deep);
}

// Each parameter is a template of two copies of the one before.
TEST(Demangle, GivesUpOnANameThatDoublesWithEachLetter) {
  std::string name = "_Z1f1AIiiE";
  for (const char previous : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    name += std::string("S_IS") + previous + "_S" + previous + "_E";
  EXPECT_EQ(demangle(name.substr(0, 20)), "f(A<int, int>, A<A<int, int>, A<int, int> >)");
  EXPECT_EQ(demangle(name), name);
}

using DemangleLibrary = test::Sandbox;

TEST_F(DemangleLibrary, EqualsCxxFilt) {
  REQUIRE_TOOL("c++filt");
  const auto names = test::lines_of(
      run("nm -D $(c++ -print-file-name=libstdc++.so) | awk '{print $NF}' | sed 's/@.*//' | tee names"));
  const auto expected = test::lines_of(run("c++filt -i <names"));
  ASSERT_GT(names.size(), 1000);
  for (size_t index = 0; index < names.size(); ++index) {
    const std::string name = demangle(names[index]);
    ASSERT_EQ(name, expected[index]);
    ASSERT_EQ(shorten(shorten(name)), shorten(name));
  }
}

TEST(Shorten, FoldsArguments) {
  for (const auto& [name, folded] : std::initializer_list<std::pair<const char*, const char*>>{
           {"main", "main"},
           {"std::vector<int, std::allocator<int> >::push_back(int const&)", "std::vector<…>::push_back(…)"},
           {"A::size() const", "A::size() const"},
           {"(anonymous namespace)::f((anonymous namespace)::A)@plt", "(anonymous namespace)::f(…)@plt"},
           {"A<void (*)(int)>::operator()(int)", "A<…>::operator()(…)"},
           {"bool operator< <A>(A, A)", "bool operator< <…>(…)"},
           {"std::ostream::operator<<(int)", "std::ostream::operator<<(…)"},
           {"A<B>::operator->()", "A<…>::operator->()"},
           {"A<&B::operator>=>::operator>>(int)", "A<…>::operator>>(…)"},
           {"my_operator<int>(int)", "my_operator<…>(…)"},
           {"g<((2)>(3))>(int)", "g<…>(…)"},
           {"f(int)::{lambda(long)#1}::operator()(long) const", "f(…)::{lambda(…)#1}::operator()(…) const"},
           {"r::hot::<fn(u8) -> u32>", "r::hot::<…>"},
           {"<alloc::vec::Vec<T,A> as core::ops::Drop>::drop",
            "<alloc::vec::Vec<…> as core::ops::Drop>::drop"},
           {"core::str::<impl str>::find", "core::str::<impl str>::find"},
           {"main.(*Ledger).Grind", "main.(*Ledger).Grind"},
           {"main.(*List[go.shape.int]).Push.func1", "main.(*List[go.shape.int]).Push.func1"},
           {"void app.Tree.<init>(int)", "void app.Tree.<init>(…)"},
           {"py::Tree.put.<locals>.<lambda>:/a.py", "py::Tree.put.<locals>.<lambda>:/a.py"},
           {"py::<module>:/a.py", "py::<module>:/a.py"},
           {"JS:*<anonymous> /app/(auth)/page.js:1:2", "JS:*<anonymous> /app/(auth)/page.js:1:2"},
           {"<(u8, u8) as a::Mix>::mix", "<(u8, u8) as a::Mix>::mix"},
           {"f::(lambda at 6:2)::operator()(int) const", "f::(lambda at 6:2)::operator()(…) const"},
           {"a<b(c", "a<b(c"}})
    EXPECT_EQ(shorten(name), folded);
  EXPECT_EQ(shorten("A<B<int>>::f(C<long>)", {.kept_parameters = 1}), "A<…>::f(C<…>)");
  EXPECT_EQ(shorten("A<B<int>>::f(C<long>)", {.kept_arguments = 1}), "A<B<…>>::f(…)");
}

TEST(ScopeOf, IsTheNamespaceOrPackage) {
  for (const auto& [name, scope] : std::initializer_list<std::pair<const char*, const char*>>{
           {"main", ""},
           {"hot.isra.0", ""},
           {"work._omp_fn.0", ""},
           {"pow@plt", ""},
           {"f(a::B)", ""},
           {"operator new(unsigned long)", ""},
           {"std::vector<int, std::allocator<int> >::push_back(int const&)", "std::vector"},
           {"std::pair<a::B, int> const* a::b::make<a::B>(a::B) [clone .cold]", "a::b"},
           {"void constant::f<int>()", "constant"},
           {"decltype (a::g()) a::f<int>()", "a"},
           {"bool a::operator< <a::B>(a::B, a::B)", "a"},
           {"a::B::operator std::basic_string<char>() const", "a::B"},
           {"a::B::operator/(int)", "a::B"},
           {"a::B::~B()", "a::B"},
           {"a::B[abi:cxx11]::name[abi:cxx11]()", "a::B"},
           {"non-virtual thunk to a::B::f()", "a::B"},
           {"(anonymous namespace)::B::f()@plt", "(anonymous namespace)::B"},
           {"a::f(int) const::{lambda(b::C)#1}::operator()(b::C) const", "a"},
           {"a::f::(lambda at 3:4)::operator()()", "a"},
           {"main::$_0::operator()() const", ""},
           {"std::rt::lang_start::{{closure}}", "std::rt"},
           {"r::hot::<a::B>", "r"},
           {"<alloc::vec::Vec<T,A> as core::ops::Drop>::drop", "alloc::vec::Vec"},
           {"<&mut a::B as c::D>::f::{closure#0}", "a::B"},
           {"<u32 as core::fmt::Debug>::fmt", "core::fmt::Debug"},
           {"core::str::<impl str>::find", "core::str"},
           {"runtime.mallocgc", "runtime"},
           {"runtime.memmove.abi0", "runtime"},
           {"main.Tree.Put.func1", "main"},
           {"net/http.(*conn).serve", "net/http"},
           {"github.com/a/b%2ev2.Map[net/url.URL].func1", "github.com/a/b%2ev2"},
           {"Ljava/util/Map;get", "java.util"},
           {"Ljava/util/Map;::get", "java.util"},
           {"LMain;run", ""},
           {"java.lang.Object[] java.util.Map$Entry.get(java.lang.Object)", "java.util"},
           {"java.util.HashMap.get", "java.util"},
           {"java.util.HashMap::get", "java.util"},
           {"void app.Tree.<init>(int)", "app"},
           {"Stdlib.List.map_482", "Stdlib.List"},
           {"JS:*sum /app/a.js:3:14", ""},
           {"py::Tree.put:/app/a.py", ""}})
    EXPECT_EQ(scope_of(name), scope) << name;
  EXPECT_EQ(scope_of("a::b::C::f()", 2), "a::b");
  EXPECT_EQ(scope_of("a::f()", 2), "a");
  EXPECT_EQ(scope_of("github.com/a/b.F", 2), "github.com/a");
  EXPECT_EQ(scope_of("int java.util.Map.get(int)", 1), "java");
}

TEST(LibraryFiles, HaveSoForASuffix) {
  for (const char* name : {"libm.so", "libm.so.6", "ld-2.31.so"})
    EXPECT_TRUE(symbols::is_library_name(name)) << name;
  for (const char* name : {"sat.solver", "node"}) EXPECT_FALSE(symbols::is_library_name(name)) << name;
}

}  // namespace
}  // namespace perfsift::symbols
