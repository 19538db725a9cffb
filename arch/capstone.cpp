// Linking capstone would add its 77,000 relocations, 1.5 ms and 4 MB, to the start of every command, and
// most runs never print an instruction with it. So it is loaded on first use.

#include "arch/capstone.h"

#include <dlfcn.h>

#include "base/error.h"

namespace perfsift::arch {
namespace {

class CapstoneLibrary {
  static void* load_library() {
    const std::string name = fmt::format("libcapstone.so.{}", CS_API_MAJOR);
    void* library = dlopen((PERFSIFT_CAPSTONE_FOLDER + name).c_str(), RTLD_NOW);
    if (library == nullptr) library = dlopen(name.c_str(), RTLD_NOW);
    if (library == nullptr) fail("cannot disassemble: {}", dlerror());
    return library;
  }
  template <class Function>
  Function* find(const char* name) const {
    void* function = dlsym(library_, name);
    if (function == nullptr) fail("cannot disassemble: {}", dlerror());
    return reinterpret_cast<Function*>(function);
  }

  void* library_ = load_library();

 public:
  decltype(cs_open)* open = find<decltype(cs_open)>("cs_open");
  decltype(cs_close)* close = find<decltype(cs_close)>("cs_close");
  decltype(cs_malloc)* allocate = find<decltype(cs_malloc)>("cs_malloc");
  decltype(cs_free)* release = find<decltype(cs_free)>("cs_free");
  decltype(cs_disasm_iter)* disassemble = find<decltype(cs_disasm_iter)>("cs_disasm_iter");
};

const CapstoneLibrary& capstone_library() {
  static const CapstoneLibrary library;
  return library;
}

}  // namespace

Capstone::Capstone(cs_arch arch, cs_mode mode) {
  const CapstoneLibrary& library = capstone_library();
  if (library.open(arch, mode, &handle_) != CS_ERR_OK)
    fail("cannot disassemble: capstone was built without this architecture");
  instruction_ = library.allocate(handle_);
}

Capstone::~Capstone() {
  capstone_library().release(instruction_, 1);
  capstone_library().close(&handle_);
}

const cs_insn* Capstone::decode(Bytes code, ElfAddress address) {
  const uint8_t* next = code.data();
  size_t size = code.size();
  return capstone_library().disassemble(handle_, &next, &size, &address.value, instruction_) ? instruction_
                                                                                             : nullptr;
}

}  // namespace perfsift::arch
