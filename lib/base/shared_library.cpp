#include "base/shared_library.h"

#include <dlfcn.h>

#include <utility>

#include "base/error.h"

namespace perfsift {

SharedLibrary::SharedLibrary(std::string name, std::string purpose,
                             [[maybe_unused]] const std::string& folder)
    : name_(std::move(name)), purpose_(std::move(purpose)) {
  // In a static program, dlopen would bring in a second C library, of another version.
#ifndef PERFSIFT_STATIC
  if (!folder.empty()) handle_ = dlopen((folder + "/" + name_).c_str(), RTLD_LAZY);
  if (handle_ == nullptr) handle_ = dlopen(name_.c_str(), RTLD_LAZY);
#endif
}

void* SharedLibrary::find(const char* function) const {
  if (!is_loaded()) fail("{} needs {}, which is not installed", purpose_, name_);
  void* address = dlsym(handle_, function);
  if (address == nullptr) fail("{} has no {}", name_, function);
  return address;
}

}  // namespace perfsift
