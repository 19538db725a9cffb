#pragma once

#include "base/text.h"
#include "support/recording.h"
#include "support/sandbox.h"

namespace perfsift::test {

// A sandbox for made-up recordings.
class Scripted : public Sandbox {
 public:
  using Lines = std::vector<std::string>;

  // The lines of a command's output that are neither empty nor comments, with single blanks between words.
  Lines rows(const std::string& command) const {
    Lines kept;
    for (const std::string& line : lines_of(run(command))) {
      std::string words;
      for (const std::string_view word : split(line, ' '))
        words.append(words.empty() ? "" : " ").append(word);
      if (!words.empty() && !line.starts_with('#')) kept.push_back(words);
    }
    return kept;
  }
  // Saves `recording` as perf.data.
  Lines script(const std::string& arguments) const {
    write("perf.data", recording.as_file());
    return rows("perfsift script " + arguments);
  }

  RecordingWriter recording;
};

}  // namespace perfsift::test
