#pragma once

#include "annotate/speller.h"
#include "base/row.h"

namespace perfsift::annotate {

// What a row stands for, for those who navigate the rows. Its binary is the listing's.
struct RowInfo {
  enum class Kind : uint8_t { Heading, Source, Label, Instruction };

  Kind kind = Kind::Heading;
  size_t index = 0;  // of the instruction in the listing; for a source line or a label, of the next one
  ElfAddress address;
  double percent = 0;                  // of the function, in the instruction's largest column
  const Spelling* spelling = nullptr;  // an instruction's text and target; it lasts as long as the row
};
using ListingSink = FunctionRef<void(const Row&, const RowInfo&)>;

// Turns listings into rows. For one thread at a time; other options take another renderer.
class Renderer {
 public:
  explicit Renderer(const Options& options);

  void render(const Listing& listing, ListingSink sink);
  // The instruction at `index`, marked, with `context` more on either side and their source. No costs.
  void render_excerpt(const Listing& listing, size_t index, size_t context, ListingSink sink);

 private:
  class Page;

  Options options_;
  Speller speller_;
};

}  // namespace perfsift::annotate
