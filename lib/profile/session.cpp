#include "profile/session.h"

#include "base/file.h"
#include "isa/arch.h"

namespace perfsift::profile {
namespace {

using perfdata::Batch;

// `perf record --kcore` leaves a copy of kallsyms in the recording's folder.
symbols::SearchOptions with_own_kallsyms(symbols::SearchOptions search, const std::string& path) {
  const std::string copy = path + "/kcore_dir/kallsyms";
  if (search.kallsyms.empty() && is_regular_file(copy)) search.kallsyms = copy;
  return search;
}

Slice slice_of(const Batch& batch, size_t index, const ReplayOptions& options) {
  const size_t first = std::min(index * options.slice_samples, batch.samples.size());
  const size_t end = std::min(first + options.slice_samples, batch.samples.size());
  Slice slice{.samples = std::span(batch.samples).subspan(first, end - first)};
  if (options.order != perfdata::SampleOrder::ByTime) return slice;
  const auto changes_after = [&](size_t sample) {
    if (sample == batch.samples.size()) return batch.changes.end();
    return std::ranges::upper_bound(batch.changes, batch.samples[sample].moment(), {},
                                    &perfdata::Change::moment);
  };
  slice.changes = {index == 0 ? batch.changes.begin() : changes_after(first), changes_after(end)};
  return slice;
}

}  // namespace

Session::Session(const std::string& path, symbols::SearchOptions search)
    : path_(path),
      reader_(path),
      binaries_(with_own_kallsyms(std::move(search), path),
                {header().hostname, header().os_release, header().arch}),
      machine_(header(), binaries_) {}

Session::~Session() = default;

const isa::Arch* Session::arch() const { return isa::find_arch(header().arch); }

void Session::replay(const Workers& workers, const ReplayOptions& options,
                     FunctionRef<void(const Slice&, unsigned)> task) {
  Batch batch;
  Batch following;
  size_t slices_before = 0;
  Moment oldest_needed;
  bool more = reader_.next(batch, options.order);
  for (size_t number = 1; more; ++number) {
    machine_.apply(batch.changes, oldest_needed);
    if (options.wants_symbols && workers.count() > 1) preload_kernel(batch);

    // One thread reads ahead. Alone it does so last, so that output does not wait for a live pipe.
    const size_t slices = batch.samples.size() / options.slice_samples + 1;
    const size_t reading_task = workers.count() > 1 ? 0 : slices;
    workers.for_each(slices + 1, [&](size_t index, unsigned worker) {
      if (index == reading_task) {
        more = reader_.next(following, options.order);
        return;
      }
      if (index > reading_task) --index;
      Slice slice = slice_of(batch, index, options);
      slice.number = slices_before + index;
      slice.batch = number;
      task(slice, worker);
    });
    slices_before += slices;
    oldest_needed = {batch.horizon, 0};
    std::swap(batch, following);
    if (options.on_progress) options.on_progress(reader_.progress());
  }
}

void Session::preload_kernel(const Batch& batch) {
  const symbols::Binary* kernel = machine_.kernel_image();
  if (kernel == nullptr || kernel_loader_.joinable()) return;
  const auto is_in_kernel = [&](const perfdata::SampleRef& sample) {
    return perfdata::mode_of(perfdata::record_at(sample.record, header().byte_order).misc) ==
           perfdata::CpuMode::Kernel;
  };
  if (std::ranges::any_of(batch.samples, is_in_kernel))
    kernel_loader_ = std::jthread([kernel](const std::stop_token& stop) { kernel->preload(stop); });
}

}  // namespace perfsift::profile
