#include "support/sandbox.h"
#include "typeinfo/type_spelling.h"

namespace perfsift::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST(TypeSpelling, IsTheSameForBothCompilers) {
  const std::string_view spellings[][3] = {
      {"long long unsigned int", "unsigned long long", "unsigned long long"},
      {"pair<int const, a::B<long int> >", "pair<const int, a::B<long> >", "pair<const int, a::B<long>>"},
      {"A<char const* const*, int&&>", "A<const char *const *, int &&>", "A<const char* const*, int&&>"},
      {"A<B<int> const volatile>", "A<const volatile B<int> >", "A<const volatile B<int>>"},
      {"A<int [3], 16, -3>", "A<int[3], 16UL, (short)-3>", "A<int[3], 16, -3>"},
      {"A<void(short int const&)>", "A<void (const short &)>", "A<void(const short&)>"},
      {"A<(anonymous namespace)::B const, '<'>", "A<const (anonymous namespace)::B, '<'>",
       "A<const (anonymous namespace)::B, '<'>"},
      {"A<__int128 unsigned, long double>", "A<unsigned __int128, long double>",
       "A<unsigned __int128, long double>"},
      {"constant<signed char>::long_2ul", "constant<signed char>::long_2ul",
       "constant<signed char>::long_2ul"}};
  for (const auto& row : spellings)
    for (const std::string_view spelling : row) EXPECT_EQ(typeinfo::usual_spelling(spelling), row[2]);
}

TEST(TypeSpelling, LeavesOutOnlyTheDefaultArguments) {
  using typeinfo::without_default_arguments;
  const std::string text = "std::basic_string<char, std::char_traits<char>, std::allocator<char>>";
  EXPECT_EQ(without_default_arguments("std::map<int, " + text +
                                      ", std::less<int>, std::allocator<std::pair<const int, " + text +
                                      ">>>::iterator"),
            "std::map<int, std::string>::iterator");
  EXPECT_EQ(without_default_arguments("Box<const std::unique_ptr<A*, std::default_delete<A*>>>"),
            "Box<const std::unique_ptr<A*>>");
  for (const std::string_view kept : {"std::pair<int, std::allocator<int>>", "std::set<int, std::less<void>>",
                                      "std::map<int, std::less<int>>", "std::vector<int, Pool<int>>",
                                      "std::function<void(int, A<B>)>", "A<'<'>", "A<"})
    EXPECT_EQ(without_default_arguments(kept), kept);
}

class Languages : public Sandbox {
 public:
  void record_faults(const std::string& name, const std::string& compiler) {
    run(compiler + " -O2 -g $PROGRAMS/types/classes.cpp -o " + name +
        " && $PERF record -q -N --no-bpf-event -e page-faults:u -c 1 -o " + name + ".data ./" + name);
  }
  std::string code_of(const std::string& binary, const std::string& function) {
    return run("perfsift annotate --no-source --code-with-type --binary " + binary + " " + function);
  }
};

TEST_F(Languages, CxxTypesHaveOneNameAndTheirWholeLayout) {
  REQUIRE_PERF();
  REQUIRE_TOOL("g++");
  REQUIRE_TOOL("clang++");
  record_faults("gcc", "g++");
  record_faults("clang", "clang++");
  EXPECT_THAT(run("perfsift report -i gcc.data -i clang.data -s type -n"),
              HasSubstr(" 2  struct app::Mix<const long, const char* const*, std::array<unsigned short, 2>, "
                        "16, 3>\n"));
  for (const std::string name : {"gcc", "clang"}) {
    const std::string layout_of = "perfsift annotate -i " + name + ".data --data-type=";
    const std::string left = run(layout_of + "Left");
    EXPECT_THAT(left, ContainsRegex(" 104 +8 +\\(base\\) virtual struct app::Shared\n"));
    const std::string both = run(layout_of + "Both");
    EXPECT_THAT(both, ContainsRegex(" 0 +104 +\\(base\\) struct app::Left\n"));
    EXPECT_THAT(both, ContainsRegex(" 112 +8 +\\(base\\) virtual struct app::Shared\n"));
    EXPECT_THAT(left + both, Not(HasSubstr("hole")));
    EXPECT_EQ(run(layout_of + "Alias"), both);
    EXPECT_EQ(run(layout_of + "app::Alias"), both);
  }
  for (const std::string function : {"in_map", "in_hash_map"}) {
    const std::string code = code_of("gcc", function);
    EXPECT_THAT(
        code,
        ContainsRegex(
            "_node<std::pair<const int, app::Item>[^#]*> \\+[0-9]+ \\([^#]*_M_storage.second.value\\)"));
    EXPECT_THAT(code, Not(HasSubstr("# int +0")));
    EXPECT_THAT(code, Not(HasSubstr("_node_base +")));
  }
}

TEST_F(Languages, VirtualBasesAreFoundThroughTheirTables) {
  for (const char* tool : {"g++", "clang++"}) REQUIRE_TOOL(tool);
  for (const std::string compiler :
       {"g++ -O2 -femit-class-debug-always", "g++ -O0 -femit-class-debug-always",
        "clang++ -O2 -fstandalone-debug", "clang++ -O2 -fstandalone-debug --target=aarch64-linux-gnu",
        "clang++ -O2 -fstandalone-debug --target=s390x-linux-gnu"}) {
    SCOPED_TRACE(compiler);
    run(compiler + " -g -c $PROGRAMS/types/virtual.cpp");
    for (const std::string function : {"own_base", "inherited_base"})
      EXPECT_THAT(code_of("virtual.o", function), HasSubstr("# struct Counted +8 (count)"));
    EXPECT_THAT(code_of("virtual.o", "other_base"), HasSubstr("# struct Weighed +16 (weight)"));
    EXPECT_THAT(code_of("virtual.o", "unlisted_base"),
                testing::AllOf(HasSubstr("# (unknown)"), Not(HasSubstr("unused"))));
  }
}

TEST_F(Languages, RustLoopsKeepTheirTypes) {
  REQUIRE_TOOL("rustc");
  run("rustc -O -g $PROGRAMS/types/lists.rs -o lists");
  const std::string list = code_of("lists", "lists::sum_list");
  EXPECT_THAT(list, ContainsRegex("# lists::Node \\+[0-9]+ \\(value\\)"));
  EXPECT_THAT(list, ContainsRegex("# lists::Node \\+[0-9]+ \\(next\\)"));
  const std::string scattered = code_of("lists", "lists::sum_scattered");
  EXPECT_THAT(scattered, HasSubstr("(value)"));
  EXPECT_THAT(list + scattered, Not(HasSubstr("(unknown)")));
}

TEST_F(Languages, MissingSplitFileIsAGap) {
  REQUIRE_PERF();
  REQUIRE_TOOL("gcc");
  run("sed 's/20000000/1/; s/1 << 22/1 << 16/' $PROGRAMS/stalls.c >stalls.c && gcc -O1 -g -gsplit-dwarf -c "
      "stalls.c && gcc stalls.o -o stalls && $PERF record -q -N --no-bpf-event -e page-faults:u -c 1 "
      "./stalls");
  EXPECT_THAT(attempt("perfsift report -s type").err, Not(HasSubstr("split DWARF")));
  const Outcome outcome = attempt("rm stalls.dwo; perfsift report -s type --strict");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err,
              HasSubstr("have no data types: the split DWARF of stalls is missing or stale (stalls.dwo)"));
}

}  // namespace
}  // namespace perfsift::test
