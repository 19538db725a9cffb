#include "base/error.h"

#include <cerrno>
#include <system_error>

namespace perfsift {

void fail_with_errno(std::string_view path) { fail("{}: {}", path, std::generic_category().message(errno)); }

}  // namespace perfsift
