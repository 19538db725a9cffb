#pragma once

#include <string>
#include <string_view>

namespace perfsift::symbols {

// A recorded path without the mark that the kernel adds when the file is gone.
std::string without_deleted_mark(std::string_view path);
// "snd_hda" for "/lib/modules/6.1/snd-hda.ko.xz" and for "[snd_hda]".
std::string module_name(std::string_view path);

}  // namespace perfsift::symbols
