#pragma once

#include "annotate/listing.h"

namespace perfsift::annotate {

// An instruction as --stable shows it, for comparing two versions of a function.
struct StableLine {
  uint32_t label = 0;  // Listing::label_number()
  std::string mnemonic;
  std::string operands;
  uint32_t target_label = 0;  // of a jump within the function; its operands name that label
  std::vector<Costs> costs;   // for each column, with those of the padding before it
};
std::vector<StableLine> stable_lines(const Listing& listing, isa::Syntax syntax);

}  // namespace perfsift::annotate
