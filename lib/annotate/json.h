#pragma once

// docs/annotate.md has the schema.

#include "annotate/source_listing.h"
#include "annotate/speller.h"
#include "base/json_writer.h"

namespace perfsift::annotate {

// The members `samples` and `period`.
JsonWriter& write_cost(JsonWriter& json, profile::Cost cost);
void write_event(JsonWriter& json, const perfdata::Event& event, profile::Cost total);

void write_source_listing(JsonWriter& json, const Workspace& workspace, const SourceListing& listing,
                          const Options& options);

// Writes a listing as one object. For one thread at a time.
class JsonListing {
 public:
  explicit JsonListing(const Options& options) : options_(options), speller_(options) {}

  void write(JsonWriter& json, const Listing& listing);

 private:
  void write_instruction(JsonWriter& json, const Listing& listing, size_t index);
  void write_source(JsonWriter& json, const Listing& listing, const dwarf::SourceSpan& span);

  Options options_;
  Speller speller_;
};

}  // namespace perfsift::annotate
