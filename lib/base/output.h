#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace perfsift {

// The reader of a pipe has gone, as `head` does. That ends the work and is no fault.
struct OutputClosed : std::exception {};

// Buffered results. Nothing is complete until finish() has returned.
class Output {
 public:
  // "-" is standard output. A regular file appears whole at finish(), or not at all.
  explicit Output(const std::string& path = "-");
  Output(const Output&) = delete;
  ~Output();

  void write(std::string_view text);
  void flush();
  void finish();
  bool is_terminal() const;

 private:
  void open_temporary(unsigned mode);
  void write_through(std::string_view text);

  std::string name_;
  std::string final_path_;
  std::string temporary_path_;
  bool temporary_has_name_ = false;
  int descriptor_ = -1;
  std::string buffer_;
};

}  // namespace perfsift
