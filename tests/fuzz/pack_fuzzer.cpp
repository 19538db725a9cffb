// A pack, the tar archive inside one, or a recording, which is packed and must then print as it did.
#include "pack/pack.h"

#include "base/error.h"
#include "harness.h"
#include "packfile/pack.h"
#include "query/load.h"
#include "script/script.h"

namespace perfsift::fuzz {
namespace {

const Workers one_thread(1);

// Checksums would stop nearly every change to a pack before it came to the archive and the manifest.
std::string in_frames(Bytes tar) {
  std::string path = store_file("pack", {});
  Output output(path);
  packfile::FrameWriter frames(output, one_thread);
  frames.write(tar);
  frames.finish();
  output.finish();
  return path;
}

// Empty if it is refused.
std::optional<std::string> script_of(const std::string& path) {
  const std::string text = store_file("text", {});
  try {
    query::Inputs inputs({std::make_shared<profile::Session>(path, jailed_search())});
    Output output(text);
    script::write_script(inputs, {}, {.fields = {"+srcline"}, .header = true, .map_events = true}, one_thread,
                         output);
    output.finish();
  } catch (const Error&) {
    return std::nullopt;
  }
  return FileDescriptor::open(text).read_all();
}

}  // namespace

void try_input(Bytes input) {
  if (packfile::is_pack(input)) {
    script_of(store_file("pack", input));
  } else if (as_text(input).starts_with(packfile::manifest_name)) {
    script_of(in_frames(input));
  } else {
    const std::string recording = store_file("perf.data", input);
    const std::string packed = store_file("pack", {});
    Output output(packed);
    const pack::Account account = pack::write_pack(
        recording, {.search = jailed_search(), .with_stray_callers = true}, one_thread, output);
    output.finish();
    // A file that was mapped only as data stays private, even if samples claim to be in it.
    const bool is_same = script_of(recording) == script_of(packed);
    expect(is_same || account.had_data_files, "a pack prints as its recording does");
  }
}

}  // namespace perfsift::fuzz
