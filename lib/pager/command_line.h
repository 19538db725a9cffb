#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfsift::pager {

// A command of perfsift with its options, each by its first long name.
class CommandLine {
 public:
  struct Use {
    std::string option;
    std::optional<std::string> value;

    bool operator==(const Use&) const = default;
  };
  using Names = std::initializer_list<std::string_view>;

  // Those that choose what a sample costs.
  static inline const Names measures = {"--metric", "--off-cpu", "--wall", "--latency", "--critical-path"};

  explicit CommandLine(std::string name = "") : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  bool has(std::string_view option) const;
  // Of its last use; empty if it has none.
  std::string value_of(std::string_view option) const;

  CommandLine& add(std::string_view option, std::optional<std::string> value = {});
  // In place of any earlier use.
  CommandLine& set(std::string_view option, std::optional<std::string> value = {});
  CommandLine& set_flag(std::string_view option, bool is_on);
  CommandLine& remove(Names options);
  // Those uses whose value starts so. False if there are none.
  bool remove_values(std::string_view option, std::string_view start);
  // Adds the uses of `options` that `other` has.
  CommandLine& copy(const CommandLine& other, Names options);
  // The same for those that say where the recording and its binaries are, and which events, threads and times
  // count.
  CommandLine& copy_inputs(const CommandLine& other);

  // For the parser: all after the command's name.
  std::vector<std::string> words() const;
  // For a shell, in lines of at most `width` columns that end in a backslash.
  std::vector<std::string> lines(size_t width) const;
  // The uses that `other` lacks, each after a blank.
  std::string added_to(const CommandLine& other) const;

 private:
  std::string name_;
  std::vector<Use> uses_;
};

}  // namespace perfsift::pager
