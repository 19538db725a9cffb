#pragma once

#include "annotate/speller.h"
#include "base/row.h"

namespace perfsift::annotate {

// What a row stands for, for those who navigate the rows.
struct RowInfo {
  enum class Kind : uint8_t { Heading, Source, Label, Instruction };

  Kind kind = Kind::Heading;
  size_t index = 0;    // of the instruction in the listing; for a source line or a label, of the next one
  double percent = 0;  // of the function, in the instruction's largest column
};
using ListingSink = FunctionRef<void(const Row&, const RowInfo&)>;

// Turns listings into rows. For one thread at a time; other options take another renderer.
class Renderer {
 public:
  explicit Renderer(const Options& options);

  void render(const Listing& listing, ListingSink sink);
  // The instruction at `index`, marked, with two more on either side and their source. No costs.
  void render_excerpt(const Listing& listing, size_t index, ListingSink sink);

 private:
  class Page;

  Options options_;
  Speller speller_;
};

}  // namespace perfsift::annotate
