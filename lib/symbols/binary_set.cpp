#include "symbols/binary_set.h"

#include <deque>
#include <map>
#include <tuple>

#include "symbols/search.h"

namespace perfsift::symbols {

struct BinarySet::State {
  State(SearchOptions options, RecordedHost host) : search(std::move(options), std::move(host)) {}

  Search search;
  std::deque<Binary> binaries;
  // The paths are those of the binaries.
  std::map<std::tuple<BuildId, BinaryKind, RuntimeAddress, std::string_view>, BinaryId> ids;
};

BinarySet::BinarySet(SearchOptions options, RecordedHost host)
    : state_(std::make_unique<State>(std::move(options), std::move(host))) {}
BinarySet::~BinarySet() = default;

BinaryId BinarySet::intern(const BinaryIdentity& identity) {
  const auto key_of = [](const BinaryIdentity& binary) {
    return std::tuple(binary.build_id, binary.kind, binary.load_address, std::string_view(binary.path));
  };
  if (const auto known = state_->ids.find(key_of(identity)); known != state_->ids.end()) return known->second;
  if (identity.kind == BinaryKind::Kernel) state_->search.set_kernel_build_id(identity.build_id);
  const BinaryId id(size());
  state_->ids.emplace(key_of(state_->binaries.emplace_back(identity, state_->search).identity()), id);
  state_->search.kernel().add(state_->binaries.back());
  return id;
}

const Binary& BinarySet::operator[](BinaryId id) const { return state_->binaries[id.index()]; }
size_t BinarySet::size() const { return state_->binaries.size(); }

}  // namespace perfsift::symbols
