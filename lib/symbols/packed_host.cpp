#include "symbols/packed_host.h"

#include "base/error.h"
#include "packfile/pack.h"

namespace perfsift::symbols {
namespace {

class PackedHost final : public FileHost {
 public:
  PackedHost(std::shared_ptr<const packfile::Pack> pack, Workers workers)
      : pack_(std::move(pack)), workers_(std::move(workers)) {}

  std::string ask(std::string_view topic, std::string_view subject,
                  FunctionRef<std::string()>) const override {
    const auto& answers = pack_->manifest().answers;
    const auto found = answers.find(packfile::Question(topic, subject));
    if (found == answers.end()) return {};
    if (found->second.is_error) throw Error(found->second.text);
    return found->second.text;
  }

  std::optional<MappedFile> map(const std::string& path) const override {
    const packfile::Member* member = member_at(path);
    if (member == nullptr) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const LazyContents>& contents = unpacked_[member];
    if (!contents) contents = pack_->contents_of(*member, workers_);
    return MappedFile(contents);
  }

  std::string read(const std::string& path, FunctionRef<std::string()>) const override {
    const packfile::Member* member = member_at(path);
    if (member == nullptr) return {};
    std::string text(member->size, '\0');
    pack_->read(member->offset, {reinterpret_cast<uint8_t*>(text.data()), text.size()});
    return text;
  }

  FileDescriptor open(const std::string& path) const override {
    if (member_at(path) == nullptr) fail("{}: not in the pack", path);
    return FileDescriptor::in_memory(path, read(path, [] { return std::string(); }));
  }

  bool is_pack() const override { return true; }

 private:
  const packfile::Member* member_at(const std::string& path) const {
    const auto found = pack_->manifest().files.find(path);
    return found != pack_->manifest().files.end() ? &pack_->member(found->second.member) : nullptr;
  }

  std::shared_ptr<const packfile::Pack> pack_;
  Workers workers_;
  mutable std::mutex mutex_;
  mutable std::map<const packfile::Member*, std::shared_ptr<const LazyContents>> unpacked_;
};

}  // namespace

SearchOptions search_in_pack(const std::string& path, const Workers& workers) {
  const auto pack = std::make_shared<const packfile::Pack>(path, MappedFile(path));
  pack->verify();
  const packfile::PackedOptions& options = pack->manifest().options;
  return {.symfs = options.symfs,
          .kallsyms = options.kallsyms,
          .vmlinux = options.vmlinux,
          .build_id_cache = options.build_id_cache,
          // It has threads of its own, since the command's may all be waiting for the file that it unpacks.
          .file_host = std::make_shared<PackedHost>(pack, Workers(workers.count())),
          .workers = workers};
}

}  // namespace perfsift::symbols
