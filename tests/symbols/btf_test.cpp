#ifdef __x86_64__

#include <bpf/btf.h>

#include "made_kernel.h"
#include "support/made_recording.h"
#include "symbols/btf.h"

namespace perfsift::symbols {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class KernelTypes : public MadeKernel {
 public:
  static constexpr uint64_t module_start = 0xffffffffc0001000;

  void SetUp() override {
    REQUIRE_TOOL("pahole");
    make_kernel();
    test::MadeRecording made;
    made.mmap(made.next(-1), text, address_in("moved.elf", "_edata").value - text, text,
              "[kernel.kallsyms]_text");
    made.map(-1, "/fat.ko", module_start, 0x1000);
    for (const uint64_t ip : {text, module_start})
      made.sample(made.next(1), {.ip = ip, .mode = perfdata::CpuMode::Kernel});
    write("perf.data", made.as_file());
  }

  // The fields that its instructions touch, in order.
  std::vector<std::string> fields_in(const std::string& function,
                                     const std::string& arguments = "-k vmlinuz") const {
    return test::lines_of(run(
        fmt::format(R"(perfsift annotate --symfs . {} --code-with-type {} | sed -n 's/^ .* # \([^(]\)/\1/p')",
                    arguments, function)));
  }

  // Adds `long fat_read(struct task*, struct inode*)` to the BTF of `base_file`, as pahole does for a module.
  void make_module(const std::string& base_file) {
    btf* base = btf__parse_elf(path(base_file).c_str(), nullptr);
    ASSERT_TRUE(base);
    btf* split = btf__new_empty_split(base);
    const int word = btf__find_by_name(base, "long int");
    const int inode = btf__add_struct(split, "inode", 16);
    btf__add_field(split, "number", word, 0, 0);
    btf__add_field(split, "blocks", word, 64, 0);
    const int to_task = btf__add_ptr(split, btf__find_by_name_kind(base, "task", BTF_KIND_STRUCT));
    const int to_inode = btf__add_ptr(split, inode);
    const int prototype = btf__add_func_proto(split, word);
    btf__add_func_param(split, "task", to_task);
    btf__add_func_param(split, "inode", to_inode);
    btf__add_func(split, "fat_read", BTF_FUNC_GLOBAL, prototype);
    uint32_t size = 0;
    const auto* bytes = static_cast<const char*>(btf__raw_data(split, &size));
    write("fat.btf", {bytes, size});
    btf__free(split);
    btf__free(base);
    write("fat.s",
          ".type fat_read, @function; fat_read: call __fentry__; mov (%rdi), %rax; mov 8(%rsi), %rax\n"
          "mov %gs:current_task(%rip), %rax; call find_queue; mov (%rax), %rax; ret; .size fat_read, . - "
          "fat_read\n"
          ".section .BTF; .incbin \"fat.btf\"");
    run("cc -c fat.s -o fat.ko");
  }
};

TEST_F(KernelTypes, ComeFromPrototypesAndPerCpuVariables) {
  EXPECT_THAT(fields_in("by_parameter"), ElementsAre("struct task +8 (queue)", "struct queue +0 (clock)"));
  EXPECT_THAT(fields_in("by_typedef"), ElementsAre("atomic_t +0 (counter)"));
  EXPECT_THAT(fields_in("in_anonymous"), ElementsAre("struct task +48 (slices[2])"));
  EXPECT_THAT(fields_in("by_result"), ElementsAre("struct queue +8 (running)", "struct task +0 (state)"));
  EXPECT_THAT(fields_in("by_current"),
              ElementsAre("struct task* +0 (current_task)", "struct task +24 (nice)"));
  EXPECT_THAT(fields_in("by_other_cpu"), testing::Contains("struct queue +16 (length.counter)"));

  EXPECT_THAT(fields_in("cloned"), testing::Each(testing::StartsWith("struct task ")))
      << "the first parameter of the original is a queue";
}

TEST_F(KernelTypes, ComeFromTheCallsThatAPointerGoesTo) {
  EXPECT_THAT(fields_in("on_stack"),
              testing::UnorderedElementsAre("struct request +0 (position)", "struct request +8 (size)"));
  EXPECT_THAT(fields_in("in_list"), testing::Contains("struct group +8 (weight)"));
  EXPECT_THAT(fields_in("by_return"), ElementsAre("struct request +8 (size)"));
  EXPECT_THAT(fields_in("cast_both_ways"), IsEmpty());
}

TEST_F(KernelTypes, AWarningSaysWhatIsLacking) {
  make_module("vmlinux");
  const auto warnings = [&](const std::string& arguments) {
    return run("perfsift report --kallsyms kallsyms " + arguments + " 2>&1 >/dev/null");
  };
  EXPECT_EQ(warnings("--symfs . -k vmlinuz -s type"), "");
  EXPECT_THAT(warnings("--symfs . -k vmlinuz -s type,srcline"),
              HasSubstr("install the kernel's debug package"));
  run("mkdir modules && mv fat.ko modules");
  EXPECT_THAT(
      warnings("--symfs modules -s type"),
      testing::AllOf(
          HasSubstr("([kernel.kallsyms]); its code is not at hand; give the recorded kernel's boot image"),
          HasSubstr("([fat]); a module needs BTF"), testing::Not(HasSubstr("-g"))));
}

TEST_F(KernelTypes, AFunctionWhoseNameIsSharedHasNoPrototype) {
  run("sed 's/T by_typedef/t by_parameter/' kallsyms >twice");
  EXPECT_THAT(fields_in("by_parameter", "-k vmlinuz --kallsyms twice"), IsEmpty());
  EXPECT_THAT(fields_in("submit", "-k vmlinuz --kallsyms twice"), ElementsAre("struct request +8 (size)"));
}

TEST(BtfHeader, MustLeaveTheTypesAligned) {
  const auto opens = [](uint32_t padding) {
    const btf_header header{BTF_MAGIC, BTF_VERSION, 0, uint32_t{sizeof(btf_header)} + padding, 0, 0, 0, 1};
    std::vector<uint8_t> bytes(header.hdr_len + 1);
    std::memcpy(bytes.data(), &header, sizeof header);
    return Btf::open(bytes, nullptr) != nullptr;
  };
  EXPECT_TRUE(opens(4));
  EXPECT_FALSE(opens(1));
}

TEST_F(KernelTypes, AModuleContinuesTheKernelsBtf) {
  make_module("vmlinux");
  EXPECT_THAT(fields_in("fat_read"),
              ElementsAre("struct task +0 (state)", "struct inode +8 (blocks)",
                          "struct task* +0 (current_task)", "struct queue +0 (clock)"));
  write("other.c", "struct task { long a; } b; long c;");
  run("cc -gbtf -c other.c");
  make_module("other.o");
  EXPECT_THAT(fields_in("fat_read"), IsEmpty());
}

}  // namespace
}  // namespace perfsift::symbols

#endif
