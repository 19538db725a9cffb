#include "script/script.h"

#include "base/escape.h"
#include "command.h"
#include "destination.h"
#include "input.h"
#include "script/fields.h"

namespace perfsift::cmd {
namespace {

using script::AddressKind;

class ScriptCommand final : public Command {
 public:
  Manual manual() override {
    Topic fields{"Fields", "For -F. A line has them in this order, whatever the order of the list."};
    for (const script::FieldInfo& field : script::field_infos())
      fields.terms.emplace_back(field.name, field.help);
    OptionGroup filters = input_.filter_options();
    filters.options.push_back(input_.symbols_option());
    return {
        .name = "script",
        .summary = "print every sample of a recording in time order",
        .arguments = "[OPTION]...",
        .description =
            "Prints the text of perf script, which flame graph tools and profile viewers read, or a JSON "
            "object for each sample. It writes as it reads.\n\n"
            "An address in a mapped file prints as its offset into that file, so that a stripped binary "
            "can be resolved later. Kernel, JIT and unmapped addresses print as they ran.",
        .groups = {content_options(), std::move(filters), input_.stack_options(), input_.symbol_options()},
        .topics = {std::move(fields)},
        .examples = {{"Samples with their call chains", "perfsift script"},
                     {"One line each, with addresses that addr2line takes",
                      "perfsift script -G -F ip,dso,buildid --addr=elf"},
                     {"With source lines", "perfsift script -F +srcline"},
                     {"For a database", "perfsift script --format jsonl -o samples.jsonl"}},
        .lacks =
            "-a -D --dump-raw-trace -g --gen-script -I -L -l --list -s --script -v --addr-range "
            "--addr2line --call-trace --call-ret-trace --debug-mode --deltatime --dlarg --dlfilter "
            "--graph-function --insn-trace --itrace --max-blocks --merge-callchains --per-event-dump "
            "--reltime --show-bpf-events --show-cgroup-events --show-kernel-path --show-namespace-events "
            "--show-on-off-events --show-round-events --show-text-poke-events --stitch-lbr --stop-bt "
            "--switch-on --switch-off --unwind-style --xed"};
  }

  int run() override {
    destination_.note_options(input_.given);
    input_.given.refuse_what_is_not_in(form());
    const std::vector<std::string> paths = input_.paths();
    inputs_.emplace(input_.open_all());
    const std::unique_ptr<Output> output = destination_.open(paths);
    if (header_only_) {
      script::write_header(inputs_->sessions[0]->header(), *output);
      input_.finish(*output, {});
      return 0;
    }
    input_.plan.naming.shorten = destination_.shortens_names(*output, !options_.as_json);
    // Text that goes by on the terminal is progress enough.
    if (output->is_terminal()) input_.plan.on_progress = nullptr;
    input_.finish(*output, script::write_script(*inputs_, input_.plan, options_, input_.workers(), *output));
    return 0;
  }

 private:
  OutputForm form() const {
    using enum Aspect;
    if (header_only_) return {"--header-only", {Recording, Header}};
    return OutputForm{options_.as_json ? "--format jsonl" : "text", {Recording, Samples, Selection, Names}}
        .with(Header, !options_.as_json);
  }

  OptionGroup content_options() {
    GivenOptions& given = input_.given;
    const auto for_samples = [&](Option option) { return given.on(Aspect::Samples, std::move(option)); };
    Option fields{"-F,--fields", "FIELDS",
                  "A list of fields, or +FIELD and -FIELD to change the default: "
                  "comm,tid,cpu,time,period,event,ip,sym,symoff,dso, "
                  "and trace for tracepoints. With hw:, sw:, trace: or raw: before it, only for such events.",
                  [this](const std::string& list) { options_.fields.push_back(list); }};
    for (const script::FieldInfo& field : script::field_infos()) fields.suggestions.emplace_back(field.name);
    return {
        "Content",
        {input_.path_option(false), for_samples(std::move(fields)),
         given.on(Aspect::Samples,
                  choice("--format", "FORMAT", "text (the default) or jsonl.", options_.as_json,
                         {{"text", false}, {"jsonl", true}}),
                  [](const std::string& typed) { return typed != "text"; }),
         destination_.path_option(),
         for_samples(choice<std::optional<AddressKind>, AddressKind>(
             "--addr", "KIND",
             "offset: into the file. elf: as linked, which addr2line takes. runtime: as it ran. The default "
             "is offset, but runtime with brstack or --show-mmap-events, whose readers need that, and "
             "where no field names a binary or a symbol.",
             options_.addresses,
             {{"offset", AddressKind::Offset},
              {"elf", AddressKind::Elf},
              {"runtime", AddressKind::Runtime}})),
         for_samples(flag("-G,--hide-call-graph", "Leave out call chains.", options_.call_chains, false)),
         for_samples(toggle("--inline", "Show inlined functions as frames of call chains, as is the default.",
                            input_.plan.inline_frames)),
         for_samples(
             number<size_t>("--max-stack", "Show only the innermost N frames.", input_.plan.max_stack)),
         given.on(Aspect::Names, flag("--full-source-path", "Show srcline with the file's folder.",
                                      input_.plan.naming.full_paths)),
         for_samples(flag("--ns", "Show times to the nanosecond.", options_.nanoseconds)),
         destination_.short_names_option(),
         given.on(Aspect::Header,
                  flag("--header", "Start with what the recording says about its machine and events.",
                       options_.header)),
         accepted("--no-itrace", "", "Leave hardware traces undecoded, as is always done."),
         flag("--header-only", "Show only that.", header_only_),
         for_samples(flag("--show-mmap-events", "Show maps as they are made.", options_.map_events)),
         for_samples(
             flag("--show-task-events", "Show forks, execs, new names and exits.", options_.task_events)),
         for_samples(flag("--show-switch-events", "Show context switches.", options_.switch_events)),
         for_samples(flag("--show-lost-events", "Show where samples were lost.", options_.lost_events))}};
  }

  Input input_;
  Destination destination_;
  script::Options options_;
  bool header_only_ = false;
  std::optional<query::Inputs> inputs_;
};

}  // namespace

std::unique_ptr<Command> make_script() { return std::make_unique<ScriptCommand>(); }

}  // namespace perfsift::cmd
