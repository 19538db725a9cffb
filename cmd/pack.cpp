#include "pack/pack.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "command.h"
#include "destination.h"
#include "input.h"
#include "listing_options.h"

namespace perfsift::cmd {
namespace {

class PackCommand final : public Command {
 public:
  Manual manual() override {
    return {
        .name = "pack",
        .summary = "put a recording and the files that it needs into one file",
        .arguments = "-o FILE [OPTION]...",
        .description =
            "Writes one file that every command takes with -i, on any machine, with the same results as from "
            "the recording here. It is a tar archive compressed with zstd. It holds the recording, and the "
            "binaries, debug files, JIT maps and kernel symbols that its samples need.\n\n"
            "The memory of the process stays out: copies of the stack are replaced by their call chains, "
            "registers that make up no address by a mark, and callers in no code by serial numbers. It "
            "prints what it packed and what it did not find.",
        .groups = {content_options(), input_.file_options()},
        .examples = {{"Pack perf.data", "perfsift pack -o slow.pack"},
                     {"With the source of the sampled functions", "perfsift pack --with-source -o slow.pack"},
                     {"Read it elsewhere", "perfsift report -i slow.pack"},
                     {"List it without perfsift", "tar --zstd -tvf slow.pack"}}};
  }

  int run() override {
    const std::string& name = destination_.path();
    if (name == "-" ||
        (regular_file_id(STDOUT_FILENO) && regular_file_id(STDOUT_FILENO) == regular_file_id(name)))
      fail("pack needs -o FILE, and prints what it packed to standard output");
    if (!with_source_ && (!sources_.prefix.empty() || sources_.prefix_strip > 0))
      fail("--prefix and --prefix-strip need --with-source");
    // Like the recording, it tells where the kernel's code is, which only root may know.
    umask(umask(0) | S_IRWXG | S_IRWXO);
    const std::vector<std::string> paths = input_.paths();
    const std::unique_ptr<Output> output = destination_.open(paths);
    if (output->is_terminal()) fail("{}: a pack is not for a terminal", name);

    pack::Options options{.search = input_.search_options(),
                          .with_registers = with_registers_,
                          .with_stray_callers = with_stray_callers_,
                          .on_progress = input_.plan.on_progress};
    sources_.symfs = input_.search.symfs;
    if (with_source_) options.sources = sources_;
    const pack::Account account = pack::write_pack(paths[0], std::move(options), input_.workers(), *output);
    input_.finish(*output, {account.lacks.warnings.begin(), account.lacks.warnings.end()});
    Output text;
    text.write(account.text(name));
    text.finish();
    return 0;
  }

 private:
  OptionGroup content_options() {
    return {"Content",
            {input_.path_option(false), destination_.path_option(),
             flag("--with-source", "Add the source files of the functions that have samples or call them.",
                  with_source_),
             prefix_option(sources_), prefix_strip_option(sources_),
             flag("--with-registers",
                  "Keep all sampled registers, which script -F uregs and iregs need. They may hold secrets.",
                  with_registers_),
             flag("--with-stray-callers",
                  "Keep the callers that lie in no code, which -g finds without frame pointers. They may "
                  "hold secrets.",
                  with_stray_callers_)}};
  }

  Input input_;
  Destination destination_;
  annotate::SourceSearch sources_;
  bool with_source_ = false;
  bool with_registers_ = false;
  bool with_stray_callers_ = false;
};

}  // namespace

std::unique_ptr<Command> make_pack() { return std::make_unique<PackCommand>(); }

}  // namespace perfsift::cmd
