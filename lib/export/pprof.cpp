// The field numbers are those of proto/profile.proto in github.com/google/pprof.

#include "export/pprof.h"

#include <libdeflate.h>

#include <algorithm>
#include <protozero/pbf_builder.hpp>

#include "base/escape.h"
#include "base/hash.h"
#include "export/call_path.h"

namespace perfsift::exports {
namespace {

using protozero::pbf_builder;
using Tag = protozero::pbf_tag_type;

enum class ProfileField : Tag {
  SampleType = 1,
  Sample = 2,
  Mapping = 3,
  Location = 4,
  Function = 5,
  StringTable = 6,
  DurationNanos = 10,
  PeriodType = 11,
  Period = 12,
  Comment = 13,
  DefaultSampleType = 14,
};
enum class ValueTypeField : Tag { Type = 1, Unit };
enum class SampleField : Tag { LocationIds = 1, Values, Label };
enum class LabelField : Tag { Key = 1, Text, Number };
enum class MappingField : Tag {
  Id = 1,
  Start,
  Limit,
  Offset,
  FileName,
  BuildId,
  HasFunctions,
  HasFileNames,
  HasLines,
  HasInlineFrames,
};
enum class LocationField : Tag { Id = 1, MappingId, Address, Line };
enum class LineField : Tag { FunctionId = 1, Line };
enum class FunctionField : Tag { Id = 1, Name, SystemName, FileName, StartLine };

void write_gzipped(std::string_view bytes, Output& output) {
  constexpr int fastest = 1;
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(fastest), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const size_t room = libdeflate_gzip_compress_bound(compressor.get(), bytes.size());
  const auto packed = std::make_unique_for_overwrite<char[]>(room);
  output.write({packed.get(),
                libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(), packed.get(), room)});
}

// For a return address, one inside the call, as in the profiles that Go writes.
uint64_t address_inside(const profile::Location& location) {
  const uint64_t address = nameless_address(location);
  return location.role == profile::Location::Role::ReturnAddress && address > 0 ? address - 1 : address;
}

class PprofWriter {
 public:
  PprofWriter(const Stacks& stacks, bool count_samples)
      : stacks_(stacks),
        count_samples_(count_samples),
        code_(stacks.code()),
        profile_(stacks.profile()),
        location_ids_(profile_.locations.size()),
        function_ids_(code_.function_count()) {
    string_id("");
  }

  void write(const Workers& workers, Output& output) {
    write_sample_types();
    for (const std::string& warning : stacks_.warnings())
      message_.add_uint32(ProfileField::Comment, string_id(warning));
    number_locations();
    const std::vector<SampleRun> runs = prepare_runs();

    // The fields of a message may come in any order, so threads write them apart.
    std::vector<std::string> samples(runs.size());
    workers.for_each(runs.size() + 1, [&](size_t task, unsigned) {
      if (task == 0)
        write_code();
      else
        write_samples(runs[task - 1], samples[task - 1]);
    });
    if (const auto& times = profile_.header().sample_times; times && profile_.sources.size() == 1)
      message_.add_uint64(ProfileField::DurationNanos, times->last - std::min(times->first, times->last));
    for (const std::string& text : strings_.values()) message_.add_string(ProfileField::StringTable, text);
    size_t size = bytes_.size();
    for (const std::string& part : samples) size += part.size();
    bytes_.reserve(size);
    for (std::string& part : samples) bytes_ += std::exchange(part, {});
    write_gzipped(bytes_, output);
  }

 private:
  // The locations of one binary.
  struct Mapping {
    std::vector<profile::LocationId> locations;
    bool is_program = false;
  };

  struct SampleRun {
    size_t series = 0;
    std::span<const Sample> samples;
  };

  uint32_t string_id(std::string_view text) { return strings_.intern(printable(text)).index(); }

  void write_value_type(ProfileField field, std::string_view type, std::string_view unit) {
    pbf_builder<ValueTypeField> value_type(message_, field);
    value_type.add_uint32(ValueTypeField::Type, string_id(type));
    value_type.add_uint32(ValueTypeField::Unit, string_id(unit));
  }

  // Continuous profilers know a CPU profile by the types samples/count and cpu/nanoseconds.
  void write_sample_types() {
    const std::vector<Series>& all = stacks_.series();
    if (all.empty()) write_value_type(ProfileField::SampleType, "samples", "count");
    for (const Series& series : all) {
      const std::string type = all.size() == 1 && series.is_cpu_time ? "cpu" : series.name;
      const std::string_view unit = series.is_time ? "nanoseconds" : "count";
      const std::string count_type = all.size() == 1 ? "samples" : type + "_samples";
      write_value_type(ProfileField::SampleType, count_type, "count");
      write_value_type(ProfileField::SampleType, type, unit);
      message_.add_uint32(ProfileField::Comment, string_id("event: " + series.name));
      if (&series != &all.front()) continue;
      message_.add_uint32(ProfileField::DefaultSampleType, string_id(count_samples_ ? count_type : type));
      write_value_type(ProfileField::PeriodType, type, unit);
      message_.add_uint64(ProfileField::Period,
                          series.total.period / std::max<uint64_t>(series.total.samples, 1));
    }
  }

  // Numbers those in the samples' stacks in the order of the calls, so that the lists of ids compress well.
  void number_locations() {
    const std::vector<Call>& calls = stacks_.calls();
    const std::vector<uint8_t> is_used = stacks_.sampled_calls();
    ids_by_site_.resize(code_.site_count());
    uint32_t count = 0;
    for (size_t index = 0; index < calls.size(); ++index)
      if (uint32_t& id = ids_by_site_[calls[index].site.index()]; is_used[index] != 0 && id == 0)
        id = ++count;
    // A location goes by its outermost site.
    for (size_t index = 0; index < ids_by_site_.size(); ++index) {
      const Site& site = code_[SiteId(index)];
      if (site.inline_depth == 0)
        location_ids_[site.location.index()] = ids_by_site_[index];
      else
        ids_by_site_[index] = 0;
    }
  }

  // It also makes the labels of their threads.
  std::vector<SampleRun> prepare_runs() {
    constexpr size_t run_size = 8 << 10;
    std::vector<SampleRun> runs;
    for (size_t series = 0; series < stacks_.series().size(); ++series) {
      const std::span samples(stacks_.series()[series].samples);
      for (size_t first = 0; first < samples.size(); first += run_size)
        runs.push_back({series, samples.subspan(first, std::min(samples.size() - first, run_size))});
      for (const Sample& sample : samples) {
        if (sample.thread.index() >= labels_.size()) labels_.resize(sample.thread.index() + 1);
        if (labels_[sample.thread.index()].empty())
          labels_[sample.thread.index()] = labels_of(stacks_[sample.thread]);
      }
    }
    return runs;
  }

  // As fields of a sample.
  std::string labels_of(const Thread& thread) {
    std::string fields;
    pbf_builder<SampleField> sample(fields);
    const auto add = [&](std::string_view key, LabelField field, uint32_t value) {
      pbf_builder<LabelField> label(sample, SampleField::Label);
      label.add_uint32(LabelField::Key, string_id(key));
      label.add_uint32(field, value);
    };
    add("comm", LabelField::Text, string_id(thread.comm));
    if (thread.pid > 0) add("pid", LabelField::Number, static_cast<uint32_t>(thread.pid));
    if (thread.tid > 0) add("tid", LabelField::Number, static_cast<uint32_t>(thread.tid));
    return fields;
  }

  void write_samples(const SampleRun& run, std::string& out) const {
    pbf_builder<ProfileField> profile(out);
    CallPath path(stacks_);
    std::string locations;
    std::string fields;
    std::vector<uint64_t> values(2 * stacks_.series().size());
    for (const Sample& sample : run.samples) {
      // The list starts with the innermost frame, so it is made backwards.
      const std::string_view backwards = path.spell(sample.stack, [&](SiteId site, std::string& text) {
        const uint32_t id = ids_by_site_[site.index()];
        if (id == 0) return;
        std::array<char, protozero::max_varint_length> varint;
        for (int size = protozero::add_varint_to_buffer(varint.data(), id); size > 0;) text += varint[--size];
      });
      locations.resize(backwards.size());
      std::ranges::reverse_copy(backwards, locations.begin());
      values[2 * run.series] = sample.cost.samples;
      values[2 * run.series + 1] = sample.cost.period;
      fields.clear();
      pbf_builder<SampleField> message(fields);
      message.add_bytes(SampleField::LocationIds, locations);
      message.add_packed_uint64(SampleField::Values, values.begin(), values.end());
      profile.add_message(ProfileField::Sample, fields += labels_[sample.thread.index()]);
    }
  }

  // Readers take the first mapping for the main program.
  std::vector<Mapping> find_mappings() const {
    std::vector<Mapping> mappings;
    for (size_t index = 0; index < location_ids_.size(); ++index) {
      if (location_ids_[index] == 0) continue;
      const profile::Location& location = profile_.locations[index];
      if (mappings.empty() || profile_[mappings.back().locations[0]].binary != location.binary)
        mappings.push_back({.is_program = location.binary != nullptr && location.binary->is_program()});
      mappings.back().locations.emplace_back(index);
    }
    std::ranges::stable_sort(mappings, std::greater(), [](const Mapping& mapping) {
      return std::pair(mapping.is_program, mapping.locations.size());
    });
    return mappings;
  }

  // A file is mapped at another address in each process. Here it gets a base of its own, to which
  // offsets in the file are added.
  void write_code() {
    constexpr int base_shift = 36;
    uint64_t id = 0;
    for (const Mapping& mapping : find_mappings()) {
      const profile::Location& first = profile_[mapping.locations[0]];
      const uint64_t base = fixed_address(first) ? 0 : (id + 1) << base_shift;
      write_mapping(mapping, ++id, base);
      for (const profile::LocationId location : mapping.locations) write_location(location, id, base);
    }
    for (size_t index = 0; index < function_ids_.size(); ++index)
      if (function_ids_[index] != 0) write_function(code_[FunctionId(index)], function_ids_[index]);
  }

  void write_mapping(const Mapping& mapping, uint64_t id, uint64_t base) {
    constexpr uint64_t in_page = 0xfff;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    bool has_lines = false;
    for (const profile::LocationId location : mapping.locations) {
      lowest = std::min(lowest, address_inside(profile_[location]) & ~in_page);
      highest = std::max(highest, address_inside(profile_[location]) | in_page);
      has_lines |= code_[code_.sites_of(location)[0]].line != 0;
    }
    const profile::Location& first = profile_[mapping.locations[0]];
    pbf_builder<MappingField> message(message_, ProfileField::Mapping);
    message.add_uint64(MappingField::Id, id);
    message.add_uint64(MappingField::Start, base + lowest);
    message.add_uint64(MappingField::Limit, std::max(base + highest, base + highest + 1));
    message.add_uint64(MappingField::Offset, base != 0 ? lowest : 0);
    message.add_uint32(MappingField::FileName, string_id(binary_path(first)));
    message.add_uint32(MappingField::BuildId, string_id(binary_build_id(first)));
    message.add_bool(MappingField::HasFunctions, true);
    for (const MappingField field :
         {MappingField::HasFileNames, MappingField::HasLines, MappingField::HasInlineFrames})
      message.add_bool(field, has_lines);
  }

  void write_location(profile::LocationId location, uint64_t mapping_id, uint64_t base) {
    pbf_builder<LocationField> message(message_, ProfileField::Location);
    message.add_uint32(LocationField::Id, location_ids_[location.index()]);
    message.add_uint64(LocationField::MappingId, mapping_id);
    message.add_uint64(LocationField::Address, base + address_inside(profile_[location]));
    const std::span<const SiteId> sites = code_.sites_of(location);
    for (size_t depth = sites.size(); depth-- > 0;) {
      const Site& site = code_[sites[depth]];
      uint32_t& function = function_ids_[site.function.index()];
      if (function == 0) function = ++function_count_;
      pbf_builder<LineField> line(message, LocationField::Line);
      line.add_uint32(LineField::FunctionId, function);
      line.add_uint32(LineField::Line, site.line);
    }
  }

  void write_function(const Function& function, uint32_t id) {
    pbf_builder<FunctionField> message(message_, ProfileField::Function);
    message.add_uint32(FunctionField::Id, id);
    message.add_uint32(FunctionField::Name, string_id(function.name));
    // pprof takes a name that equals the system name for C++, and cuts out whatever is in brackets.
    if (printable(function.raw_name) != function.name)
      message.add_uint32(FunctionField::SystemName, string_id(function.raw_name));
    message.add_uint32(FunctionField::FileName, string_id(function.file));
    if (function.start_line != 0) message.add_uint32(FunctionField::StartLine, function.start_line);
  }

  const Stacks& stacks_;
  const bool count_samples_;
  const Code& code_;
  const profile::Profile& profile_;
  std::string bytes_;
  pbf_builder<ProfileField> message_{bytes_};
  Interner<std::string, Id<std::string>> strings_;
  // Ids count from 1; 0 is unused.
  std::vector<uint32_t> location_ids_;
  std::vector<uint32_t> ids_by_site_;  // a location's id at its outermost site, and 0 at the others
  std::vector<uint32_t> function_ids_;
  uint32_t function_count_ = 0;
  std::vector<std::string> labels_;  // by thread
};

}  // namespace

void write_pprof(const Stacks& stacks, bool count_samples, const Workers& workers, Output& output) {
  PprofWriter(stacks, count_samples).write(workers, output);
}

}  // namespace perfsift::exports
