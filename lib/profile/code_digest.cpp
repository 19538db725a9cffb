#include "profile/code_digest.h"

namespace perfsift::profile {
namespace {

bool has_more_to_its_stack(const perfdata::Event& sampler) {
  return sampler.user_register_mask != 0 || sampler.has_stack_copies() || sampler.has_branch_call_stack();
}

// The NH hash of Black and others: a sum of the wide products of pairs of words, each changed by a random
// number for its place. No product waits for another.
uint64_t digest_of(Bytes chain) {
  static constexpr auto salts = [] {
    std::array<uint64_t, 64> random{};
    for (uint64_t state = 1; uint64_t & salt : random) salt = state = hash_mix(hash_mix(0, state), 1);
    return random;
  }();
  __extension__ using Wide = unsigned __int128;
  uint64_t digest = chain.size();
  while (!chain.empty()) {
    const size_t words = std::min(chain.size() / 8, salts.size());
    const auto salted = [&](size_t word) {
      return load<uint64_t>(&chain[8 * word], std::endian::native) + salts[word];
    };
    Wide sum = 0;
    for (size_t word = 0; word + 1 < words; word += 2) sum += Wide{salted(word)} * salted(word + 1);
    digest = hash_mix(hash_mix(0, digest), salted(words - 1));  // it may have no partner
    digest = hash_mix(hash_mix(digest, static_cast<uint64_t>(sum)), static_cast<uint64_t>(sum >> 64));
    chain = chain.subspan(8 * words);
  }
  return digest;
}

}  // namespace

CodeDigest digest_stack(const Resolver& resolver, uint64_t address, size_t max_depth) {
  const TaskState& task = resolver.task();
  const bool has_lasting_addresses = task.layout == task.lasting_layout || task.jit_history != nullptr;
  if (!has_lasting_addresses || has_more_to_its_stack(*resolver.sampler())) return {};
  uint64_t digest = hash_mix(address, pair_of(task.lasting_layout, task.kernel_layout));
  digest = hash_mix(
      digest, uint64_t{resolver.sampler()->max_stack} << 1 | (resolver.sampler()->has_call_chains() ? 1 : 0));
  return {hash_mix(digest, digest_of(resolver.chain_up_to(max_depth))), task.certain_jit_lines};
}

}  // namespace perfsift::profile
