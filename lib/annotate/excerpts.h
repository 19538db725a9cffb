#pragma once

#include "annotate/renderer.h"

namespace perfsift::annotate {

// A few rows of source and assembly around single instructions. For one thread at a time.
class Excerpts {
 public:
  Excerpts(const Options& options, SourceSearch search);

  // `address` is anywhere in the instruction. Gives no rows if its code is not at hand.
  void render(const symbols::Binary& binary, ElfAddress address, RowSink sink);

 private:
  Workspace workspace_;
  Renderer renderer_;
  std::map<std::pair<const symbols::Binary*, ElfAddress>, Listing> listings_;
};

}  // namespace perfsift::annotate
