// Each program stands for an idiom of real code that hides a type, or suggests a wrong one.

#include "support/sandbox.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Idiom {
  std::string name;
  std::string file;
  std::string right;    // is in the notes of `function`
  std::string wrong{};  // is not
  std::string function = "hot";
  std::string flags{};
};

class Idioms : public Sandbox, public testing::WithParamInterface<Idiom> {};

TEST_P(Idioms, GetTheirTrueType) {
  const Idiom& idiom = GetParam();
  const std::vector<std::string> compilers =
      idiom.file.ends_with(".rs")
          ? std::vector<std::string>{"rustc -O -g --crate-type dylib -Cprefer-dynamic"}
          : std::vector<std::string>{"gcc -O2 -g -shared -fPIC", "clang -O2 -g -shared -fPIC"};
  for (const std::string& compiler : compilers) {
    REQUIRE_TOOL(compiler.substr(0, compiler.find(' ')));
    run(compiler + " " + idiom.flags + " $PROGRAMS/types/idioms/" + idiom.file + " -o libidiom.so");
    const std::string code =
        run("perfsift annotate --binary libidiom.so --no-source --code-with-type " + idiom.function);
    EXPECT_THAT(code, HasSubstr("# " + idiom.right)) << compiler;
    if (idiom.wrong.empty()) continue;
    EXPECT_THAT(code, Not(HasSubstr(idiom.wrong))) << compiler;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Programs, Idioms,
    testing::Values(
        Idiom{"VoidReader", "void-reader.c", "unsigned char +0 (*window.base)", "(unknown)"},
        Idiom{"EmptyClass", "empty-class.cpp", "(unknown)", "Node +"},
        Idiom{"Downcast", "downcast.c", "struct table +12 (limit)", "(unknown)"},
        Idiom{"UnionPointer", "union-pointer.c", "struct header +9 (marked)", "(unknown)"},
        Idiom{"FreeList", "free-list.c", "void* +0 (*pool.free)", "unsigned char"},
        Idiom{"AfterFlexibleArray", "after-flexible-array.c", "struct keys +16 (count)", "indices"},
        Idiom{"TwoVariables", "two-variables.c", "struct vm +52 (rc)", "struct cell +52"},
        Idiom{"PointerToField", "pointer-to-field.c", "struct cursor +8 (page)", "", "hot",
              "-fvisibility=hidden"},
        // Another binary may call it with anything.
        Idiom{"ExportedPointerToField", "pointer-to-field.c", "struct page* +0 (*out)"},
        Idiom{"VoidParameter", "void-parameter.c", "struct order +8 (price)", "(unknown)", "agreed"},
        Idiom{"CallersDiffer", "void-parameter.c", "(unknown)", "struct", "disputed"},
        Idiom{"AddressInData", "void-parameter.c", "(unknown)", "struct", "listed"},
        Idiom{"AddressInCode", "void-parameter.c", "(unknown)", "struct", "passed"},
        Idiom{"ReusedBuffer", "reused-buffer.c", "(unknown)", "struct job"},
        Idiom{"ComputedCast", "computed-variable.c", "struct item +0 (key)", "struct pool +", "cast"},
        Idiom{"ComputedContainer", "computed-variable.c", "struct job +0 (priority)", "(unknown)",
              "container"},
        Idiom{"ContainerOf", "container-of.c", "struct job +0 (priority)", "(unknown)"},
        Idiom{"RustSwap", "rust-swap.rs", "rust_swap::Record +8 (price)", "MaybeUninit"},
        Idiom{"RustRehash", "rust-rehash.rs", "(u64, rust_rehash::Record) +0 (0)", "u8 +0 (*ptr)",
              "reserve_rehash"}),
    [](const auto& idiom) { return idiom.param.name; });

using InlinedCopies = Sandbox;

TEST_F(InlinedCopies, SpanFieldsUnlessTheyStayInOneArray) {
  if (run("gcc -dumpmachine").find("x86_64") == std::string::npos) GTEST_SKIP() << "needs gcc for x86-64";
  write("clear.c", R"(
    struct record { long id, first[32], second[32]; };
    void whole(struct record* r) { __builtin_memset(r, 0, sizeof *r); }
    void arrays(struct record* r) { __builtin_memset((char*)r + 8, 0, 512); }
    void array(struct record* r) { __builtin_memset(r->second, 0, sizeof r->second); })");
  run("gcc -O2 -g -shared -fPIC -mstringop-strategy=rep_byte clear.c -o clear.so");
  const std::string annotate = "perfsift annotate --binary clear.so --no-source --code-with-type ";
  EXPECT_THAT(run(annotate + "whole"), HasSubstr("# struct record +0 (id...)"));
  EXPECT_THAT(run(annotate + "arrays"), HasSubstr("# struct record +8 (first[0]...)"));
  EXPECT_THAT(run(annotate + "array"), HasSubstr("# struct record +264 (second[])"));
}

}  // namespace
}  // namespace perfsift::test
