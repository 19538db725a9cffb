#include "base/regex.h"

// Not in its standalone mode, which leaves out the locks that compiling on two threads needs.
#include <boost/regex.hpp>

#include "base/error.h"

namespace perfsift {

struct Regex::Compiled {
  boost::regex regex;
  std::string source;  // for messages
};

Regex::Regex(std::string_view option, const std::string& pattern) {
  std::string source = fmt::format("{}: '{}'", option, pattern);
  boost::regex regex;
  try {
    regex.assign(pattern, boost::regex::perl | boost::regex::no_mod_m);
  } catch (const boost::regex_error& error) {
    const std::string_view cause = error.what();  // the first sentence is followed by the pattern again
    fail("{}: {}", source, cause.substr(0, cause.find(".  ")));
  }
  compiled_ = std::make_shared<const Compiled>(Compiled{regex, std::move(source)});
}

std::optional<std::string_view> Regex::find_in(std::string_view text) const {
  try {
    boost::cmatch match;
    if (!boost::regex_search(text.data(), text.data() + text.size(), match, compiled_->regex))
      return std::nullopt;
    return std::string_view(match[0].first, match[0].second);
  } catch (const std::runtime_error&) {
    fail("{} takes too long to match; take out repeats of repeats", compiled_->source);
  }
}

}  // namespace perfsift
