#include "script/script.h"

#include "base/escape.h"
#include "command.h"
#include "destination.h"
#include "event_dumps.h"
#include "input.h"
#include "perf_aliases.h"
#include "script/fields.h"

namespace perfsift::cmd {
namespace {

using script::AddressKind;
using script::TimeOrigin;

// With --reltime, perf counts the seconds of --time from the start too.
std::string counted_from_start(std::string_view ranges) {
  if (ranges.find('%') != std::string_view::npos) return std::string(ranges);
  std::string text;
  for (const char letter : ranges) {
    const bool starts_bound = text.empty() || text.back() == ',' || text.back() == ' ';
    if (starts_bound && letter != ',' && letter != ' ' && letter != '+') text += '+';
    text += letter;
  }
  return text;
}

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
        .arguments = "[OPTION]... | report flamegraph [-o FILE] | report gecko [--save-only FILE]",
        .description =
            "Prints the text of perf script, which flame graph tools and profile viewers read, or a JSON "
            "object for each sample. It writes as it reads.\n\n"
            "An address in a mapped file prints as its offset into that file, so that a stripped binary "
            "can be resolved later. Kernel, JIT and unmapped addresses print as they ran.\n\n"
            "report flamegraph writes flamegraph.html, and report gecko writes gecko_profile.json. They are "
            "perfsift report with --format flamegraph and --format firefox, and take its options.",
        .groups = {content_options(), std::move(filters), input_.stack_options(), input_.symbol_options()},
        .topics = {std::move(fields)},
        .examples = {{"Samples with their call chains", "perfsift script"},
                     {"One line each, with addresses that addr2line takes",
                      "perfsift script -G -F ip,dso,buildid --addr=elf"},
                     {"With source lines", "perfsift script -F +srcline"},
                     {"For a database", "perfsift script --format jsonl -o samples.jsonl"}},
        .lacks =
            "-a --all-cpus -D --dump-raw-trace -g --gen-script -L --Latency -l --list -s --script -v "
            "--verbose --addr-range --addr2line --call-trace --call-ret-trace --debug-mode --dlarg "
            "--dlfilter --dump-unsorted-raw-trace --graph-function --guest-code --guestkallsyms "
            "--guestmodules --guestmount --guestvmlinux --insn-trace --itrace --list-dlfilters --max-blocks "
            "--merge-callchains --no-demangle-kernel --no-merge-callchains --show-bpf-events "
            "--show-cgroup-events --show-namespace-events --show-on-off-events --show-round-events "
            "--show-text-poke-events --stitch-lbr --stop-bt --switch-on --switch-off --unwind-style --xed"};
  }

  int run() override {
    destination_.note_options(input_.given);
    input_.given.refuse_what_is_not_in(form());
    if (header_only_) input_.given.refuse_if_on(Aspect::Omissions, form().name);
    options_.header = options_.header || options_.full_header;
    if (options_.time_origin == TimeOrigin::FirstLine)
      input_.plan.filter.times = counted_from_start(input_.plan.filter.times);
    const std::vector<std::string> paths = input_.paths();
    inputs_.emplace(input_.open_all());
    const std::unique_ptr<Output> output = destination_.open(paths);
    if (header_only_) {
      script::write_header(inputs_->sessions[0]->header(), options_.full_header, *output);
      input_.finish(*output, {});
      return 0;
    }
    input_.plan.naming.shorten = destination_.shortens_names(*output, !options_.as_json && !dumps_events_);
    EventDumps dumps;
    if (dumps_events_) options_.event_outputs = dumps.open(*inputs_->sessions[0], input_.plan.filter);
    // Text that goes by on the terminal is progress enough.
    if (output->is_terminal()) input_.plan.on_progress = nullptr;
    input_.finish(*output, script::write_script(*inputs_, input_.plan, options_, input_.workers(), *output));
    dumps.finish();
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
    Option fields{
        "-F,--fields", "FIELDS",
        "A list of fields, or +FIELD and -FIELD to change the default: "
        "comm,tid,cpu,time,period,event,ip,sym,symoff,dso, and trace for tracepoints. With hw:, sw:, trace: "
        "or raw: before it, only for such events.",
        [this](const std::string& list) { script::check_fields(options_.fields.emplace_back(list)); }};
    for (const script::FieldInfo& field : script::field_infos()) fields.suggestions.emplace_back(field.name);
    Option script_name{.names = "SCRIPT",
                       .value = "SCRIPT",
                       .help = "Any other of perf's scripts, with its arguments. perf runs it.",
                       .set = refuse_script,
                       .takes_many = true};
    const auto origin = [&](std::string name, std::string help, TimeOrigin chosen) {
      return for_samples({std::move(name), "", std::move(help), [this, chosen](const std::string&) {
                            if (options_.time_origin != TimeOrigin::Boot && options_.time_origin != chosen)
                              fail("give either --reltime or --deltatime");
                            options_.time_origin = chosen;
                          }});
    };
    return {
        "Content",
        {input_.path_option(false),
         std::move(script_name),
         for_samples(std::move(fields)),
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
         origin("--reltime", "Count times from the first line, and the seconds of --time from the start.",
                TimeOrigin::FirstLine),
         origin("--deltatime", "Count each time from the line before.", TimeOrigin::PreviousLine),
         for_samples(flag("--show-kernel-path",
                          "Show the file that has the kernel's or a module's code, where one is found.",
                          options_.kernel_path)),
         for_samples(
             flag("--per-event-dump", "Write each event's samples to RECORDING.EVENT.dump.", dumps_events_)),
         destination_.short_names_option(),
         given.on(Aspect::Header,
                  flag("--header", "Start with what the recording says about its machine and events.",
                       options_.header)),
         given.on(Aspect::Header,
                  flag("-I,--show-info", "The same, with its topology and caches.", options_.full_header)),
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
  bool dumps_events_ = false;
  std::optional<query::Inputs> inputs_;
};

}  // namespace

std::unique_ptr<Command> make_script() { return std::make_unique<ScriptCommand>(); }

}  // namespace perfsift::cmd
