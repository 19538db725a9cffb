#include "pack/noting_host.h"

#include "base/error.h"

namespace perfsift::pack {

std::string NotingHost::ask(std::string_view topic, std::string_view subject,
                            FunctionRef<std::string()> find_out) const {
  const auto note = [&](const packfile::Answer& answer) {
    const std::scoped_lock lock(mutex_);
    answers_.try_emplace(packfile::Question(topic, subject), answer);
  };
  try {
    std::string answer = find_out();
    if (!answer.empty()) note({answer});
    return answer;
  } catch (const Error& error) {
    note({error.what(), true});
    throw;
  }
}

std::string NotingHost::read(const std::string& path, FunctionRef<std::string()> produce) const {
  std::string text = produce();
  const std::scoped_lock lock(mutex_);
  return texts_.try_emplace(path, std::move(text)).first->second;
}

FileDescriptor NotingHost::open(const std::string& path) const {
  return FileDescriptor::in_memory(path, read(path, [&] { return FileDescriptor::open(path).read_all(); }));
}

void NotingHost::keep(const std::string& path, symbols::FileRole role) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = files_.try_emplace(path);
  KeptFile& file = entry->second;
  // Which use comes first is a race.
  file.role = is_new ? role : std::min(file.role, role);
  if (!is_new) return;
  if (const auto text = texts_.find(path); text != texts_.end()) {
    file.text = text->second;
    return;
  }
  try {
    const FileDescriptor opened = FileDescriptor::open_regular(path);
    file.id = regular_file_id(opened.get());
    file.mapped.emplace(opened);
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
}

const std::map<std::string, KeptFile>& NotingHost::files() const {
  if (failure_) std::rethrow_exception(failure_);
  return files_;
}

}  // namespace perfsift::pack
