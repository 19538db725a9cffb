#include "annotate/stable_lines.h"

#include "annotate/speller.h"

namespace perfsift::annotate {

std::vector<StableLine> stable_lines(const Listing& listing, isa::Syntax syntax) {
  Speller speller({.stable = true, .syntax = syntax});
  std::vector<StableLine> lines;
  std::vector<Costs> costs(listing.workspace().columns().size());
  for (size_t index = 0; index < listing.code().size(); ++index) {
    for (size_t column = 0; column < listing.costs(index).size(); ++column)
      costs[column] += listing.costs(index)[column];
    if (listing.code()[index].padding) continue;
    const Spelling& spelling = speller.spell(listing, index);
    lines.push_back({.label = listing.label_number(index),
                     .mnemonic = spelling.text.mnemonic,
                     .operands = spelling.text.operands,
                     .target_label = spelling.jump_target ? listing.label_number(*spelling.jump_target) : 0,
                     .costs = std::exchange(costs, std::vector<Costs>(costs.size()))});
  }
  return lines;
}

}  // namespace perfsift::annotate
