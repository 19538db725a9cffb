#include "symbols/binary_set.h"

#include <deque>
#include <map>

#include "symbols/locate.h"
#include "symbols/search.h"

namespace perfsift::symbols {

struct BinarySet::State {
  struct Key {
    BuildId build_id;
    BinaryKind kind;
    RuntimeAddress load_address;
    uint64_t inode;
    uint64_t variant;  // what else tells namesakes of this kind apart
    std::string_view path;

    auto operator<=>(const Key&) const = default;
  };

  State(SearchOptions options, RecordedHost host) : search(std::move(options), std::move(host)) {}

  static Key key_of(const BinaryIdentity& binary) {
    return {
        binary.build_id,
        binary.kind,
        binary.load_address,
        binary.file.inode,
        binary.kind == BinaryKind::Jit || binary.kind == BinaryKind::JitDump ? binary.time : binary.machine,
        binary.path};
  }

  // Containers of one image have the same inodes on devices of their own. perf lists an id for each.
  bool is_same_file(const BinaryIdentity& one, const BinaryIdentity& other) const {
    if (!one.file.has_inode_of(other.file)) return false;
    if (one.file.device == other.file.device) return true;
    const std::vector<BuildId> listed = search.evidence().listed_build_ids(one.path);
    return listed.size() > 1 && std::ranges::count(listed, listed[0]) == std::ssize(listed);
  }

  Search search;
  std::deque<Binary> binaries;
  std::multimap<Key, BinaryId> ids;  // the paths are those of the binaries
  std::map<std::pair<uint64_t, std::string>, std::vector<StoredMember>> archives;  // by inode and path
};

BinarySet::BinarySet(SearchOptions options, RecordedHost host)
    : state_(std::make_unique<State>(std::move(options), std::move(host))) {}
BinarySet::~BinarySet() = default;

const SearchOptions& BinarySet::options() const { return state_->search.options(); }
Evidence& BinarySet::evidence() { return state_->search.evidence(); }

BinaryId BinarySet::intern(const BinaryIdentity& identity) {
  if (identity.kind == BinaryKind::Jit) evidence().note(identity);
  for (auto [known, end] = state_->ids.equal_range(State::key_of(identity)); known != end; ++known) {
    Binary& binary = state_->binaries[known->second.index()];
    if (!state_->is_same_file(binary.identity(), identity)) continue;
    if (binary.identity().code_map.size == 0) binary.note_code_map(identity.code_map);
    return known->second;
  }
  evidence().note(identity);
  if (identity.kind == BinaryKind::Kernel) state_->search.set_kernel_build_id(identity.build_id);
  const BinaryId id(size());
  state_->ids.emplace(State::key_of(state_->binaries.emplace_back(identity, state_->search).identity()), id);
  state_->search.kernel().add(state_->binaries.back());
  return id;
}

const StoredMember* BinarySet::member_at(const BinaryIdentity& file, FileOffset offset) {
  const auto [archive, is_new] = state_->archives.try_emplace({file.file.inode, file.path});
  if (is_new) archive->second = locate_members(file, state_->search);
  for (const StoredMember& member : archive->second)
    if (offset - member.start < member.size) return &member;
  return nullptr;
}

const Binary& BinarySet::operator[](BinaryId id) const { return state_->binaries[id.index()]; }
size_t BinarySet::size() const { return state_->binaries.size(); }

}  // namespace perfsift::symbols
