// Linking capstone would add its 77,000 relocations, 1.5 ms and 4 MB, to the start of every command, and
// most runs never print an instruction with it. So it is loaded on first use.

#include "arch/capstone.h"

#include <string>

#include "base/error.h"
#include "base/shared_library.h"

namespace perfsift::arch {
namespace {

struct CapstoneLibrary {
  SharedLibrary library{"libcapstone.so." + std::to_string(CS_API_MAJOR), "printing these instructions",
                        PERFSIFT_CAPSTONE_FOLDER};
  decltype(cs_open)* open = PERFSIFT_FUNCTION_IN(library, cs_open);
  decltype(cs_close)* close = PERFSIFT_FUNCTION_IN(library, cs_close);
  decltype(cs_malloc)* allocate = PERFSIFT_FUNCTION_IN(library, cs_malloc);
  decltype(cs_free)* release = PERFSIFT_FUNCTION_IN(library, cs_free);
  decltype(cs_disasm_iter)* disassemble = PERFSIFT_FUNCTION_IN(library, cs_disasm_iter);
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
