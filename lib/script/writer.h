#pragma once

#include <memory>

#include "profile/resolver.h"
#include "profile/trace_cache.h"
#include "script/fields.h"
#include "script/script.h"
#include "script/selector.h"
#include "script/site_cache.h"

namespace perfsift::script {

// What all threads' writers share.
struct Setup {
  const profile::Session& session;
  const Options& options;
  std::vector<Fields> fields;  // by event
  AddressKind addresses;
  Filters filters;
  bool shows_names;
  profile::Naming naming = {};
  profile::GapCounter gaps{filters.plan.max_stack};
  CurrentSiteTable sites = {};
};

// One function at an address: the symbol, or one that was inlined there.
struct NamedFrame {
  std::string_view function;  // empty when unknown
  bool is_inlined = false;
  dwarf::SourceLine line;  // if the fields ask for it
};

// All that the fields can say about an address.
struct Site {
  const profile::Location& location;
  profile::Place place;
  uint64_t address = 0;            // of the chosen kind
  std::vector<NamedFrame> frames;  // innermost first; empty only if the stack filters hide it

  // Into the binary's file, for a location that has one.
  std::optional<FileOffset> file_offset() const;
};

// Turns slices of a recording into text, in a format that a subclass gives. Keep one for each thread.
class Writer : public SiteCache::Formatter {
 public:
  explicit Writer(Setup& setup);

  void write(const profile::Slice& slice, std::string& out);
  // Loads and remembers what a slice will need, except the kernel's names. Only before the first write().
  void warm_up(const profile::Slice& slice);
  // Passes on what write() kept back for Options::event_outputs.
  void write_to_event_outputs();
  void add_gaps_to(profile::Coverage& coverage) const;
  bool has_written_samples() const { return has_written_samples_; }

 protected:
  // An address is laid out differently on the sample's own line and in its call chain.
  enum class Position : uint8_t { Sampled, InChain };

  // A direct-mapped cache holds the start of a line, which the samples of one thread and event share.
  static constexpr size_t slot_count = 256;
  static size_t slot_of(const perfdata::Sample& sample) {
    return (static_cast<uint32_t>(sample.tid) + 13 * sample.event.index()) % slot_count;
  }

  // The sample is resolver().sample().
  virtual void write_sample(Fields fields, std::string& out) = 0;
  virtual void write_change(const perfdata::Change& change, Fields fields, std::string& out) = 0;
  // `trace` is empty for another event.
  virtual void write_trace(std::string_view trace, std::string& out) = 0;
  virtual void write_site(const Site& site, Fields fields, Position position, std::string& out) = 0;

  // These two append what write_site() made of the sample's address, and of its stack's.
  void append_sampled_site(std::string& out) {
    sites_.site(selector_.sampled(), form_at(Position::Sampled)).append_to(out);
  }
  void append_stack(std::string& out, std::string_view separator) { stack_->append_to(out, separator); }
  // For the address of data or of a branch, which no stack filter touches.
  Site site_at(RuntimeAddress address, Fields fields);
  // What write_trace() makes of the sample's. Valid until the next call.
  std::string_view trace_text();
  bool shows_chain(perfdata::EventId event) const { return shows_chain_[event.index()]; }
  std::string name_at(const perfdata::Change& change) const;
  std::string_view shown_path(const profile::Location& location) const;
  // Call it once for each line.
  uint64_t shown_time(uint64_t time) { return shown_time_.next(time); }
  WallTime time_of_day(uint64_t time) const { return *setup_.session.header().clock_start + elapsed(time); }

  const Setup& setup() const { return setup_; }
  profile::Resolver& resolver() { return resolver_; }
  profile::Speller& speller() { return speller_; }

 private:
  void write_records(const profile::Slice& slice, std::string& out);

  void write_change_if_wanted(const perfdata::Change& change, std::string& out);
  void prefetch_sites(std::span<const perfdata::SampleRef> rest);
  void follow_code(Selector::Choice choice);
  uint32_t form_at(Position position) const { return first_form_ + static_cast<uint32_t>(position); }
  std::optional<SiteKey> key_of(const profile::FrameAddress& frame, uint32_t form) final;
  Result format(const SiteKey& key, RuntimeAddress address) final;
  Site make_site(const profile::Location& where, const profile::Place& place, RuntimeAddress address,
                 std::span<const profile::Frame> frames, Fields fields);

  Setup& setup_;
  profile::Resolver resolver_;
  profile::Speller speller_;
  Selector selector_{setup_.filters, resolver_};
  SiteCache sites_{setup_.sites, *this};
  bool has_written_samples_ = false;
  bool is_warming_up_ = false;
  ShownTime shown_time_{setup_.options.time_origin};
  std::vector<std::string> event_texts_{setup_.options.event_outputs.size()};
  Fields fields_;
  std::vector<bool> shows_chain_;  // by event
  // By event. An event has a form for each Position, and shares them with the events that have its fields.
  std::vector<uint32_t> first_forms_;
  uint32_t first_form_ = 0;
  SiteCache::Stack* stack_ = nullptr;
  std::array<std::pair<profile::LocationId, profile::Place>, 64> recent_places_;  // for site_at()
  profile::GapCounter::Memo gap_memo_;
  profile::GapTally tally_;
  std::string scratch_;
  profile::TraceCache<std::string> traces_;
};

std::unique_ptr<Writer> make_text_writer(Setup& setup);
std::unique_ptr<Writer> make_json_writer(Setup& setup);

// Calls `visit` with the name and value of each sampled register.
void for_each_register(const perfdata::Registers& registers, uint64_t mask, const isa::Arch* arch,
                       FunctionRef<void(std::string_view name, uint64_t value)> visit);

}  // namespace perfsift::script
