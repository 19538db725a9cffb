#include "base/output.h"
#include "base/suggest.h"
#include "command.h"
#include "completions.h"
#include "manual.h"
#include "program.h"
#include "record.h"

namespace perfsift::cmd {
namespace {

class HelpCommand final : public Command {
 public:
  Manual manual() override {
    return {.name = "help",
            .summary = "print a command's options, its man page, or shell completions",
            .arguments = "[--format FORMAT] [COMMAND]",
            .description =
                "Prints what COMMAND --help prints, or the same as a man page. The completions cover all "
                "commands.",
            .groups = {{"Options",
                        {text("command", "[COMMAND]", "Without one, the list of commands.", command_),
                         choice("--format", "FORMAT", "text (the default), man, bash, zsh or fish.", format_,
                                {{"text", Format::Text},
                                 {"man", Format::Man},
                                 {"bash", Format::Bash},
                                 {"zsh", Format::Zsh},
                                 {"fish", Format::Fish}})}}},
            .examples = {
                {"Read a man page without installing it", "perfsift help --format man report | man -l -"},
                {"Complete options in this bash", "source <(perfsift help --format bash)"}}};
  }

  int run() override {
    std::vector<Manual> manuals;
    std::vector<std::string> names;
    for (const std::unique_ptr<Command>& command : make_commands())
      names.push_back(manuals.emplace_back(command->manual()).name);
    const auto named = std::ranges::find(manuals, command_, &Manual::name);
    const bool is_record = command_ == "record";
    if (is_command_of_perf(command_) && !is_record)
      fail("{0} is a command of perf's; see perfsift {0} --help", command_);
    if (!command_.empty() && !is_record && named == manuals.end()) fail_unknown("command", command_, names);
    const Manual manual = command_.empty() ? program_manual() : is_record ? record_manual() : *named;

    Output output;
    switch (format_) {
      case Format::Text: output.write(help_text(manual)); break;
      case Format::Man: output.write(man_page(manual)); break;
      case Format::Bash: output.write(bash_completions(manuals)); break;
      case Format::Zsh: output.write(zsh_completions(manuals)); break;
      case Format::Fish: output.write(fish_completions(manuals)); break;
    }
    output.finish();
    return 0;
  }

 private:
  enum class Format : uint8_t { Text, Man, Bash, Zsh, Fish };

  std::string command_;
  Format format_ = Format::Text;
};

}  // namespace

std::unique_ptr<Command> make_help() { return std::make_unique<HelpCommand>(); }

}  // namespace perfsift::cmd
