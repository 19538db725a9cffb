#include "support/paths.h"

namespace perfsift::test {

std::string source_path(const std::string& relative) { return PERFSIFT_SOURCE_DIR "/" + relative; }
std::string build_path(const std::string& relative) { return PERFSIFT_BINARY_DIR "/" + relative; }
std::string shared_path(const std::string& relative) { return source_path("../shared/" + relative); }

}  // namespace perfsift::test
