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
  // "-" is standard output. A regular file appears whole at finish(), or not at all, unless the
  // process already has it open as standard output or error: then it is written to as that stream is.
  explicit Output(const std::string& path = "-");
  Output(const Output&) = delete;
  ~Output();

  void write(std::string_view text);
  void flush();
  void finish();
  bool is_terminal() const;

 private:
  void open_temporary(const std::string& folder, unsigned mode);
  bool rename_temporary();
  void copy_temporary();
  void write_through(std::string_view text);

  std::string name_;
  std::string final_path_;
  std::string temporary_path_;
  bool temporary_has_name_ = false;
  bool overwrites_ = false;  // the old file keeps its inode
  int descriptor_ = -1;
  std::string buffer_;
};

}  // namespace perfsift
