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
           {"a<b(c", "a<b(c"}})
    EXPECT_EQ(shorten(name), folded);
}

}  // namespace
}  // namespace perfsift::symbols
