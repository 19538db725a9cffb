#include "pack/sample_rewriter.h"

#include <algorithm>

namespace perfsift::pack {
namespace {

namespace field = perfdata::field;

template <class Word>
void append_word(std::vector<uint8_t>& out, Word word, std::endian order) {
  out.resize(out.size() + sizeof word);
  store(&out[out.size() - sizeof word], word, order);
}

void append_bytes(std::vector<uint8_t>& out, Bytes bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
}

}  // namespace

Bytes SampleRewriter::rewritten(Bytes record) {
  record_ = record;
  sample_ = {};
  const perfdata::EventId sampler = index_.event_of_sample(record.subspan(perfdata::record_header_size));
  if (!sampler || !sample_.decode({.record = record.data()}, header_[sampler], header_.byte_order)) {
    // Nothing tells where its stack is. The fields of fixed size are enough to count it as damaged again.
    constexpr size_t most_fixed_size = size_t{8} * std::popcount(field::of_fixed_size);
    const size_t kept =
        perfdata::record_header_size + (sampler ? header_[sampler].layout.size : most_fixed_size);
    copy_.clear();
    append_bytes(copy_, record.first(std::min(record.size(), kept)));
    set_size();
    return copy_;
  }

  const perfdata::Event& event = header_[sampler];
  copy_.assign(record.begin(), record.end());
  clear(sample_.undecoded);
  replace_strays(sample_.callchain, sample_.mode() == perfdata::CpuMode::User);
  if (!holds_process_state(event)) return copy_;
  const SampleDigest& digest = digests_.of(sample_);
  if (!keeps_registers_) {
    clear_registers(sample_.user_registers, event.user_register_mask, digest.needed_registers);
    clear_registers(sample_.interrupt_registers, event.interrupt_register_mask, digest.needed_registers);
  }
  if (event.has(field::stack_user)) replace_stack(event, digest);
  return copy_;
}

// Its body is a cookie, a count, that many frames, and the stamp.
Bytes SampleRewriter::rewritten_deferred_chain(Bytes record) {
  constexpr size_t frames_at = perfdata::record_header_size + 16;
  if (record.size() < frames_at) return record;
  record_ = record;
  copy_.assign(record.begin(), record.end());
  const uint64_t count = std::min<uint64_t>(load<uint64_t>(&record[frames_at - 8], header_.byte_order),
                                            (record.size() - frames_at) / 8);
  replace_strays({record.subspan(frames_at, 8 * count), header_.byte_order}, true);
  return copy_;
}

void SampleRewriter::replace_strays(const perfdata::Words& chain, bool is_in_process) {
  if (strays_ == nullptr) return;
  for_each_user_caller(chain, is_in_process,
                       [&](size_t index) { replace(chain, index, strays_->stand_in_for(chain[index])); });
}

void SampleRewriter::replace(const perfdata::Words& words, size_t index, uint64_t value) {
  store(&copy_[static_cast<size_t>(&words.bytes()[8 * index] - record_.data())], value, header_.byte_order);
}

void SampleRewriter::clear(Bytes part) {
  if (!part.empty()) std::fill_n(copy_.begin() + (part.data() - record_.data()), part.size(), 0);
}

void SampleRewriter::clear_registers(const perfdata::Registers& registers, uint64_t sampled,
                                     uint64_t needed) {
  for (size_t index = 0; index < registers.values.size(); ++index, sampled &= sampled - 1)
    if ((sampled & -sampled & needed) == 0) replace(registers.values, index, perfdata::withheld_register);
  clear(registers.vectors);
}

// The field is a size, that many bytes, and how many of those are valid. perfdata::UnwoundStack has none
// valid.
void SampleRewriter::replace_stack(const perfdata::Event& event, const SampleDigest& digest) {
  const std::endian order = header_.byte_order;
  const auto offset_of = [&](const uint8_t* place) { return static_cast<size_t>(place - record_.data()); };
  const size_t start = offset_of(sample_.stack.data()) - 8;
  const auto copy_size = load<uint64_t>(&record_[start], order);
  const size_t end = start + 8 + (copy_size != 0 ? copy_size + 8 : 0);

  constexpr size_t note_size = perfdata::UnwoundStack::magic.size() + 8;
  const size_t size_without_frames = record_.size() - (end - start) + 8 + note_size + 8;
  if (size_without_frames + 8 > UINT16_MAX) {
    clear(record_.subspan(start + 8, end - start - 8));
    return;
  }
  // Only a copy of nothing but return addresses has more frames than fit.
  const size_t count = std::min(digest.frames.size(), (UINT16_MAX - size_without_frames) / 8 - 1);
  const perfdata::StackEnd ending =
      count < digest.frames.size() ? perfdata::StackEnd::CopyTooShort : digest.end;
  const bool extends_chain = count > 0 && event.has(field::callchain) && !event.is_off_cpu_time();

  std::vector<uint8_t> out;
  const auto append_frames = [&] {
    for (size_t index = 0; index < count; ++index) append_word(out, digest.frames[index].value, order);
  };
  const Bytes cleared = copy_;
  size_t copied = 0;
  if (extends_chain) {
    const size_t chain = offset_of(sample_.callchain.bytes().data());
    copied = chain + sample_.callchain.bytes().size();
    append_bytes(out, cleared.first(copied));
    store<uint64_t>(&out[chain - 8], sample_.callchain.size() + 1 + count, order);
    append_word(out, perfdata::marker::user, order);
    append_frames();
  }
  append_bytes(out, cleared.subspan(copied, start - copied));
  append_word<uint64_t>(out, note_size + (extends_chain ? 0 : 8 * count), order);
  append_bytes(out, bytes_of(perfdata::UnwoundStack::magic));
  append_word(out, static_cast<uint32_t>(count), order);
  append_word(out, static_cast<uint32_t>(ending), order);
  if (!extends_chain) append_frames();
  append_word<uint64_t>(out, 0, order);
  append_bytes(out, cleared.subspan(end));
  copy_ = std::move(out);
  set_size();
}

void SampleRewriter::set_size() { store(&copy_[6], static_cast<uint16_t>(copy_.size()), header_.byte_order); }

}  // namespace perfsift::pack
