#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/function_ref.h"
#include "base/output.h"

namespace perfsift {

// Writes pieces of text that threads make at once in the order of their numbers, which count from 0.
class OrderedWriter {
 public:
  // Threads wait while `most_early_bytes` of finished pieces do.
  explicit OrderedWriter(Output& output, size_t most_early_bytes = 4 << 20)
      : output_(output), most_early_bytes_(most_early_bytes) {}

  // `make` appends the piece to an empty string. Pieces must be started in order, as Workers::for_each does:
  // a thread that is far ahead waits for the others. After an exception nothing more is written.
  void write(size_t number, FunctionRef<void(std::string&)> make);
  // For the maker of a long piece: writes and clears the text so far, if it is that piece's turn.
  void write_if_next(size_t number, std::string& text);

 private:
  struct Piece {
    std::string text;
    std::thread::id maker;
  };

  std::string start(size_t number);
  void finish(size_t number, std::string text);

  Output& output_;
  size_t most_early_bytes_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  size_t next_ = 0;
  std::map<size_t, Piece> early_;
  size_t early_bytes_ = 0;
  std::vector<Piece> spare_;
  bool has_failed_ = false;
};

}  // namespace perfsift
