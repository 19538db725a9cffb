#pragma once

#include <string>

namespace perfsift {

// A library that is loaded only when it is needed, since linking it would slow the start of every command. It
// is never unloaded. The self-contained program loads none.
class SharedLibrary {
 public:
  // It is sought in `folder` first. `purpose` completes "... needs libname, which is not installed".
  SharedLibrary(std::string name, std::string purpose, const std::string& folder = "");

  bool is_loaded() const { return handle_ != nullptr; }
  // Throws Error if the library or the function is missing.
  void* find(const char* function) const;

 private:
  std::string name_;
  std::string purpose_;
  void* handle_ = nullptr;
};

}  // namespace perfsift

// A pointer to a function that the library's header declares. For the self-contained program,
// scripts/cmake/static.cmake compiles the users of this again, and links their libraries.
#ifdef PERFSIFT_STATIC
#define PERFSIFT_FUNCTION_IN(library, function) (static_cast<void>(library), &(function))
#else
#define PERFSIFT_FUNCTION_IN(library, function) \
  reinterpret_cast<decltype(&(function))>((library).find(#function))
#endif
