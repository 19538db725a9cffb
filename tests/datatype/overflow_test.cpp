// Offsets at the ends of their range, which UBSan would report if they were added or negated as they are.

#include <elf.h>

#include "elf/file.h"
#include "support/sandbox.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;

class ExtremeOffsets : public Sandbox {
 public:
  void build(const std::string& source) const {
    write("code.c", "struct point { long x, y; };\n" + source);
    run("gcc -O2 -g -fPIC -shared code.c -o code.so");
  }
  std::string notes() const {
    return run("perfsift annotate --no-source --code-with-type --binary code.so f");
  }
  bool is_x86() const { return elf::File::open(path("code.so"))->machine() == EM_X86_64; }
};

TEST_F(ExtremeOffsets, AHugeThreadLocalBlockKeepsItsVariables) {
  build("static __thread volatile struct point one, other; void f(void) { one.y++; other.x++; }");
  if (!is_x86()) GTEST_SKIP() << "only x86-64 calls __tls_get_addr for this";
  std::string bytes = read("code.so");
  const auto file = elf::File::open(path("code.so"));
  const auto index = static_cast<size_t>(file->find_section(".tbss") - file->sections().data());
  const size_t header = load<uint64_t>(&file->bytes()[offsetof(Elf64_Ehdr, e_shoff)], file->byte_order()) +
                        index * sizeof(Elf64_Shdr);
  store(reinterpret_cast<uint8_t*>(&bytes[header + offsetof(Elf64_Shdr, sh_size)]), uint64_t{1} << 63,
        file->byte_order());
  write("code.so", bytes);
  EXPECT_THAT(notes(),
              testing::AllOf(HasSubstr("# struct point +8 (y)"), HasSubstr("# struct point +0 (x)")));
}

TEST_F(ExtremeOffsets, AnIndexFarPastAStructIsUnknown) {
  build(R"(long f(struct point* point, long index) {
    long value = 0;
#ifdef __x86_64__
    asm("movabs $0x7ffffffffffffff8,%0; add %1,%0; mov (%0,%2,8),%0" : "=&r"(value) : "r"(point), "r"(index));
#endif
    return value;
  })");
  if (!is_x86()) GTEST_SKIP() << "the code is for x86-64";
  EXPECT_THAT(notes(), HasSubstr("# (unknown)"));
}

}  // namespace
}  // namespace perfsift::test
