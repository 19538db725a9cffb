// For random structs, the advice is a legal order of the same members with the same types, and a compiler
// lays its declaration out as predicted.
#include <fmt/format.h>

#include <random>
#include <ranges>

#include "advised.h"

namespace perfsift::test {
namespace {

// In each text, @ stands for the member's name, and $ for a name of its own.
struct MemberKind {
  std::string text;
  std::string read = {};  // an integer that hot code can make of it, with % for the member
  bool is_only_c = false;

  bool is_bit_field() const { return text.find("@ :") != std::string::npos; }
  bool defines_type() const { return text.find('{') != std::string::npos; }
};

const std::vector<MemberKind>& member_kinds() {
  static const std::vector<MemberKind> kinds = {{"char @", "%"},
                                                {"volatile unsigned short @", "%"},
                                                {"int @", "%"},
                                                {"word @", "%"},
                                                {"double @", "(long)%"},
                                                {"long double @"},
                                                {"double _Complex @"},
                                                {"vector @"},
                                                {"const char *volatile *@", "(long)%"},
                                                {"int (*@)(const void *, ...)", "(long)%"},
                                                {"void (*(*@[3])(void))(int)"},
                                                {"short (*@)[5]", "(long)%"},
                                                {"char @[61]"},
                                                {"long @[2][7]", "%[1][2]"},
                                                {"struct point @[9]", "%[3].y"},
                                                {"struct tight @"},
                                                {"unsigned @ : 3", "%"},
                                                {"unsigned long @ : 45", "%"},
                                                {"signed char @ : 6", "%"},
                                                {"short @ : 11"},
                                                {"int @ __attribute__((aligned(32)))", "%"},
                                                {"union { long $a; char $b[12]; } @", "%.$a"},
                                                {"struct { char $a; int $b : 4; } @[3]"},
                                                {"enum { $a = -1, $b = 200 } @", "%"},
                                                {"struct $tag { int $a; } *@", "", true},
                                                {"_Atomic int @", "%", true}};
  return kinds;
}

std::string filled(std::string text, const std::string& name) {
  for (size_t at = 0; (at = text.find_first_of("@$%")) != std::string::npos;)
    text.replace(at, 1, text[at] == '@' ? name : text[at] == '$' ? name + "_" : "s->" + name);
  return text;
}

struct RandomStruct {
  RandomStruct(int number, bool is_cxx, std::mt19937& random) : name(fmt::format("s{}", number)) {
    constexpr std::string_view bases[] = {"", " : plain", " : dynamic", " : empty, dynamic",
                                          " : closed, point"};
    std::string body;
    std::string reads;
    for (size_t count = 5 + random() % 7; members.size() < count;) {
      const MemberKind& kind = member_kinds()[random() % member_kinds().size()];
      if (is_cxx && kind.is_only_c) continue;
      const std::string member = fmt::format("{}_{}", name, members.size());
      members[member] = &kind;
      body += filled(kind.text, member) + ";\n";
      if (!kind.read.empty() && (reads.empty() || random() % 3 == 0))
        reads += " + " + filled(kind.read, member);
    }
    if (!is_cxx && random() % 3 == 0) body += "short " + (tail = name + "_tail") + "[];\n";
    source = fmt::format("struct {0}{1} {{\n{2}}};\nLINKAGE long hot_{0}(struct {0} *s) {{ return 0{3}; }}\n",
                         name, is_cxx ? bases[random() % std::size(bases)] : "", body, reads);
  }

  std::string name;
  std::map<std::string, const MemberKind*> members;
  std::string tail;
  std::string source;
};

constexpr std::string_view shared_types = R"(
typedef unsigned long word;
typedef float vector __attribute__((vector_size(16)));
struct point { short x, y; };
struct __attribute__((packed)) tight { char a; long b; char c[7]; };
#ifdef __cplusplus
#define LINKAGE extern "C"
struct plain { long a; char b; };
struct dynamic { virtual void f() {} char c; };
struct empty {};
class closed { long d; char e; };
#else
#define LINKAGE
#endif
)";

constexpr std::string_view checker = R"(
LINKAGE int printf(const char *, ...);
static unsigned char bytes[8192] __attribute__((aligned(64)));
static long first_set_bit(void) {
  long bit = 0;
  while (!(bytes[bit / 8] >> bit % 8 & 1)) bit++;
  __builtin_memset(bytes, 0, sizeof bytes);
  return bit;
}
#define CHECK(what, found, told) if ((long)(found) != told) printf("%s is not %d\n", what, told);
)";

class RandomAdvice : public Advised, public testing::WithParamInterface<std::string> {
 public:
  void add_checks(const RandomStruct& made, const nlohmann::json& advice) {
    declarations += advice["declaration"].get<std::string>();
    checks += fmt::format("CHECK(\"{0}\", sizeof(struct {0}), {1})\n", made.name, advice["size"].dump());
    const std::string object = fmt::format("((struct {} *)bytes)", made.name);
    for (size_t place = 0; place < advice["order"].size(); ++place) {
      const std::string member = advice["order"][place];
      const MemberKind* kind = member != made.tail ? made.members.at(member) : nullptr;
      const bool is_bit_field = kind != nullptr && kind->is_bit_field();
      checks +=
          fmt::format("CHECK(\"{}\", {}, {})\n", member,
                      is_bit_field ? fmt::format("({}->{} = -1, first_set_bit())", object, member)
                                   : fmt::format("8 * ((unsigned char *)&{}->{} - bytes)", object, member),
                      advice["bit_offsets"][place].dump());
      if (kind != nullptr && !is_bit_field && !kind->defines_type())
        declarations += fmt::format("extern {0};\nextern __typeof__({1}->{2}) {2};\n",
                                    filled(kind->text, member), object, member);
    }
  }

  std::string declarations;
  std::string checks;
};

TEST_P(RandomAdvice, IsALegalOrderThatTheCompilerLaysOutAsTold) {
  const std::string& compiler = GetParam();
  REQUIRE_TOOL(compiler.substr(0, compiler.find(' ')));
  if (std::endian::native != std::endian::little) GTEST_SKIP() << "the checker counts bits from the low end";
  const bool is_cxx = compiler.find("++") != std::string::npos;
  // --gtest_shuffle gives other seeds.
  std::mt19937 random(compiler.size() +
                      (GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0));
  std::vector<RandomStruct> structs;
  std::string source(shared_types);
  for (int number = 0; number < 24; ++number) source += structs.emplace_back(number, is_cxx, random).source;
  build(compiler + " -w -O1 -shared -fPIC -nostdlib", is_cxx ? "hot.cpp" : "hot.c", source);
  sample("hot_");

  int reordered = 0;
  const auto all = advice();
  for (const RandomStruct& made : structs) {
    const auto found = all.find("struct " + made.name);
    if (found == all.end()) continue;
    const nlohmann::json& told = found->second;
    EXPECT_NE(told["verdict"], "fixed") << made.source;
    std::vector<std::string> order = told["order"];
    if (!made.tail.empty()) {
      EXPECT_EQ(order.back(), made.tail);
      order.pop_back();
    }
    std::ranges::sort(order);
    EXPECT_TRUE(std::ranges::equal(order, made.members | std::views::keys)) << made.source;
    if (told["verdict"] != "reorder") continue;
    ++reordered;
    add_checks(made, told);
  }
  EXPECT_GE(reordered, 8);
  const std::string file = is_cxx ? "new.cpp" : "new.c";
  write(file, fmt::format("{}{}{}int main(void) {{\n{}}}\n", shared_types, checker, declarations, checks));
  EXPECT_EQ(run(compiler + " -w " + file + " -o new && ./new"), "") << declarations;
}

INSTANTIATE_TEST_SUITE_P(Compilers, RandomAdvice,
                         testing::Values("gcc", "clang", "g++ -femit-class-debug-always",
                                         "clang++ -gdwarf-4 -fstandalone-debug"),
                         [](const auto& compiler) { return std::to_string(compiler.index); });

}  // namespace
}  // namespace perfsift::test
