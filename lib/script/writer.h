#pragma once

#include <memory>

#include "profile/resolver.h"
#include "profile/trace_cache.h"
#include "script/fields.h"
#include "script/script.h"
#include "script/selector.h"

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
  std::vector<NamedFrame> frames;  // innermost first; never empty

  // Into the binary's file, for a location that has one.
  std::optional<FileOffset> file_offset() const;
};

// Turns slices of a recording into text, in a format that a subclass gives. Keep one for each thread.
//
// Most of the output is frames, and a recording has few distinct ones. So a frame is symbolized and formatted
// when it is first met, its text is cached under its location, and each later sample only copies that.
class Writer {
 public:
  explicit Writer(const Setup& setup);
  virtual ~Writer() = default;

  void write(const profile::Slice& slice, std::string& out);
  // Loads and remembers what a slice will need, except the kernel's names. Only before the first write().
  void warm_up(const profile::Slice& slice);
  const Selector& selector() const { return selector_; }
  bool has_written_samples() const { return has_written_samples_; }

 protected:
  // An address is laid out differently on the sample's own line and in its call chain.
  enum class Position : uint8_t { Sampled, InChain };

  // A direct-mapped cache holds the start of a line, which the samples of one thread and event share.
  static constexpr size_t slot_count = 256;
  static size_t slot_of(const perfdata::Sample& sample) {
    return (static_cast<uint32_t>(sample.tid) + 13 * sample.event.index()) % slot_count;
  }

  // The sample is resolver().sample(), and selector() has what is left of its code.
  virtual void write_sample(Fields fields, std::string& out) = 0;
  virtual void write_change(const perfdata::Change& change, Fields fields, std::string& out) = 0;
  // `trace` is empty for another event.
  virtual void write_trace(std::string_view trace, std::string& out) = 0;
  virtual void write_site(const Site& site, Fields fields, Position position, std::string& out) = 0;

  std::string_view site_text(LocatedAddress where, Position position) {
    const auto [location, address] = where;
    const std::vector<std::string_view>& cached = (*cache_)[static_cast<size_t>(position)];
    if (location.index() < cached.size() && cached[location.index()].data() != nullptr) [[likely]]
      return cached[location.index()];
    return make_site_text(location, address, position);
  }
  // `position` is left out for the address of data or of a branch, which no stack filter touches.
  Site site_at(profile::LocationId location, RuntimeAddress address, Fields fields,
               std::optional<Position> position = {});
  // What write_trace() makes of the sample's. Valid until the next call.
  std::string_view trace_text();
  bool shows_chain(perfdata::EventId event) const { return shows_chain_[event.index()]; }
  std::string name_at(const perfdata::Change& change) const;

  const Setup& setup() const { return setup_; }
  profile::Resolver& resolver() { return resolver_; }
  profile::Speller& speller() { return speller_; }

 private:
  using TextCache = std::array<std::vector<std::string_view>, 2>;  // by position and location

  void write_records(const profile::Slice& slice, std::string& out);

  void write_change_if_wanted(const perfdata::Change& change, std::string& out);
  std::string_view make_site_text(profile::LocationId location, RuntimeAddress address, Position position);
  std::string_view remember(std::string_view text);

  const Setup& setup_;
  profile::Resolver resolver_;
  profile::Speller speller_;
  Selector selector_{setup_.filters, resolver_, setup_.shows_names};
  bool has_written_samples_ = false;
  bool is_warming_up_ = false;
  Fields fields_;
  std::vector<bool> shows_chain_;       // by event
  std::vector<size_t> cache_of_event_;  // events with the same fields share one
  std::vector<TextCache> caches_;
  TextCache* cache_ = nullptr;
  // Run-time addresses differ between processes, so those texts go by address too.
  HashMap<std::tuple<const void*, uint32_t, uint64_t>, std::string_view> by_address_;
  std::deque<std::string> texts_;
  std::string scratch_;
  profile::TraceCache<std::string> traces_;
};

std::unique_ptr<Writer> make_text_writer(const Setup& setup);
std::unique_ptr<Writer> make_json_writer(const Setup& setup);

// Calls `visit` with the name and value of each sampled register.
void for_each_register(const perfdata::Registers& registers, uint64_t mask, const isa::Arch* arch,
                       FunctionRef<void(std::string_view name, uint64_t value)> visit);

}  // namespace perfsift::script
