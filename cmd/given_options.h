// An option works or is refused. Each option says what it acts on, each form of output says what it has,
// and an option that was given for something that the output lacks is an error.
#pragma once

#include <string>
#include <vector>

#include "command.h"

namespace perfsift::cmd {

// What an option acts on.
enum class Aspect : uint8_t {
  Recording,     // where it and its binaries are
  Header,        // what it says about its machine
  Samples,       // which count, and what they cost
  Selection,     // the part of that which a baseline keeps: events, commands, binaries, functions, skid
  Names,         // how functions and files are spelt
  Stacks,        // as graphs under rows, or whole
  Counts,        // numbers of samples in those, in place of their costs
  Rows,          // of a table
  Graphs,        // under those rows
  Parents,       // of the parent key
  TimeSteps,     // of the time key
  Instructions,  // of a function
  Listing,       // what stands around those: labels, addresses, source
  Costs,         // beside instructions or fields
  Verdicts,      // of diff
  Text,          // its layout, for people
  Colour,
  Pager,
  Omissions,  // any --no- form; only refuse_if_on() refuses it
};

// What a command is about to write.
struct OutputForm {
  // The same, with `aspect` too if `is_there`.
  OutputForm with(Aspect aspect, bool is_there) &&;

  std::string name;  // ends the sentence "--x does not apply to"
  std::vector<Aspect> aspects = {};
};

class GivenOptions {
 public:
  // Whether a value asks for anything, as --format text does not.
  using Asks = bool (*)(const std::string& typed);

  static bool always(const std::string&) { return true; }

  // The same option, noted when it is given. Without `asks`, every use is noted except a --no- form, since
  // leaving out what the output lacks anyway does no harm. An option that needs two aspects is passed through
  // twice.
  Option on(Aspect aspect, Option option, Asks asks = nullptr);
  OptionGroup on(Aspect aspect, OptionGroup group);
  void note(Aspect aspect, std::string name) { given_.emplace_back(aspect, std::move(name)); }

  // Both throw Error for the first option that would do nothing.
  void refuse_what_is_not_in(const OutputForm& form) const;
  // For a lack that shows only once the inputs are open. `output` ends the message, as OutputForm::name does.
  void refuse_if_on(Aspect aspect, std::string_view output) const;

  // The name of the first option given for that aspect; empty if there is none.
  std::string first_on(Aspect aspect) const;

 private:
  std::vector<std::pair<Aspect, std::string>> given_;
};

}  // namespace perfsift::cmd
