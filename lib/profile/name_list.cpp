#include "profile/name_list.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace perfsift::profile {
namespace {

void add_list_item(std::string_view item, std::vector<std::string>& items) {
  constexpr std::string_view file_prefix = "file://";
  if (!item.starts_with(file_prefix)) {
    if (!item.empty()) items.emplace_back(item);
    return;
  }
  const std::string path(item.substr(file_prefix.size()));
  const std::string text = FileDescriptor::open(path).read_all();
  const std::vector<std::string_view> lines = split(without_byte_order_mark(text), '\n');
  if (lines.empty()) fail("{}: the list is empty", path);
  if (text.find('\0') != std::string::npos) fail("{}: the list is not UTF-8 text", path);
  refuse_bare_carriage_returns(text, path);
  items.insert(items.end(), lines.begin(), lines.end());
}

}  // namespace

std::vector<std::string> parse_name_list(std::string_view list) {
  std::vector<std::string> items;
  size_t start = 0;
  int depth = 0;
  for (size_t index = 0; index < list.size(); ++index) {
    const bool is_operator =
        list.substr(0, index).ends_with("operator") || list.substr(0, index).ends_with("operator<");
    if (list[index] == '(' || (list[index] == '<' && !is_operator)) ++depth;
    if ((list[index] == ')' || list[index] == '>') && depth > 0) --depth;
    if (list[index] != ',' || depth > 0 || list.substr(0, index).ends_with("::operator")) continue;
    add_list_item(trim(list.substr(start, index - start)), items);
    start = index + 1;
  }
  add_list_item(trim(list.substr(start)), items);
  std::ranges::sort(items);
  return items;
}

}  // namespace perfsift::profile
