#include "perf_commands.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "terminal.h"

namespace perfsift::cmd {
namespace {

// A perf on the PATH may be a script that runs perfsift, which would then call it for ever. So this variable
// lists the perfs that a command line has been through. It starts with a hash of that line, because the
// program that perf records inherits it and may run perfsift for another.
constexpr const char* tried_variable = "PERFSIFT_PASSED_ON_TO";

std::string perfs_tried(std::span<const std::string> words) {
  const std::string start =
      fmt::format("{:x}:", std::hash<std::string>()(fmt::format("{}", fmt::join(words, "\n"))));
  const std::string inherited = environment(tried_variable);
  return inherited.starts_with(start) ? inherited : start;
}

std::vector<std::string> perfs_on_path() {
  const std::string folders = environment("PATH");
  std::vector<std::string> perfs;
  for (const std::string_view folder :
       split(folders.empty() ? std::string_view("/usr/bin:/bin") : folders, ':'))
    if (std::string path = fmt::format("{}/perf", folder);
        is_regular_file(path) && access(path.c_str(), X_OK) == 0)
      perfs.push_back(std::move(path));
  return perfs;
}

[[noreturn]] void run_perf(std::span<const std::string> words, std::string_view reason) {
  const std::optional<std::string> perf = find_real_perf(words);
  if (!perf)
    fail("{}, and perf cannot be run: {}", reason,
         perfs_on_path().empty() ? "it is not on the PATH" : "the only perf on the PATH is perfsift itself");
  setenv(tried_variable, (perfs_tried(words) + *perf + ":").c_str(), 1);
  std::vector<char*> arguments = {const_cast<char*>("perf")};
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(perf->c_str(), arguments.data());
  fail_with_errno(fmt::format("{}, and {} cannot be run", reason, *perf));
}

}  // namespace

std::optional<std::string> find_real_perf(std::span<const std::string> words) {
  const std::string tried = perfs_tried(words);
  std::error_code ignored;
  for (const std::string& path : perfs_on_path())
    if (!std::filesystem::equivalent(path, "/proc/self/exe", ignored) &&
        tried.find(":" + path + ":") == std::string::npos)
      return path;
  return std::nullopt;
}

void become_perf(std::span<const std::string> words, std::string_view command) {
  run_perf(words, fmt::format("{} is a command of perf's", command));
}

void fall_back_on_perf(std::span<const std::string> words, std::string_view lack) {
  // Behind a wrapper that has led back here, it has been said already.
  if (find_real_perf(words) && perfs_tried(words) != environment(tried_variable))
    say(fmt::format("{}, so perf runs this command", lack));
  run_perf(words, lack);
}

}  // namespace perfsift::cmd
