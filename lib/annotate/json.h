#pragma once

#include "annotate/speller.h"

namespace perfsift::annotate {

// One JSON document: the head, the functions with commas between, and the tail. docs/annotate.md has its
// schema. For one thread at a time.
class JsonWriter {
 public:
  explicit JsonWriter(const Options& options) : options_(options), speller_(options) {}

  void append_head(std::string& out, std::span<const Column> columns) const;
  void append_function(std::string& out, const Listing& listing);
  static constexpr std::string_view tail = "\n]}\n";

 private:
  void append_instruction(std::string& out, const Listing& listing, size_t index);
  void append_costs(std::string& out, std::span<const Costs> costs) const;
  void append_source(std::string& out, const Listing& listing, const dwarf::SourceSpan& span);

  Options options_;
  Speller speller_;
};

}  // namespace perfsift::annotate
