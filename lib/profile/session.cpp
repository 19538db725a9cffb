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
  const perfdata::BatchSize size{options.slice_work, std::max<size_t>(workers.count(), 2) << 20};
  struct alignas(128) Scratch {
    std::vector<perfdata::SampleRef> samples;
  };
  std::vector<Scratch> scratch(workers.count());
  Batch batch;
  Batch following;
  size_t slices_before = 0;
  // The first batch is small, so that the kernel's symbols are started on at once.
  bool more = reader_.next(batch, {.batch = 128 << 10});
  for (size_t number = 1; more; ++number) {
    machine_.apply(batch.changes, batch.windows.front().from);
    if (options.wants_symbols && workers.count() > 1 && batch.has_met_kernel_samples) preload_kernel();

    // One thread reads ahead. Alone it does so last, so that output does not wait for a live pipe.
    const Workers free_workers(workers.count() - (is_loading_kernel() ? 1 : 0));
    const size_t reading_task = free_workers.count() > 1 ? 0 : batch.windows.size();
    free_workers.for_each(batch.windows.size() + 1, [&](size_t index, unsigned worker) {
      if (index == reading_task) {
        more = reader_.next(following, size);
        return;
      }
      if (index > reading_task) --index;
      const perfdata::Window& window = batch.windows[index];
      batch.find_samples(window, options.order, scratch[worker].samples);
      task({slices_before + index, number, scratch[worker].samples, batch.changes_in(window)}, worker);
    });
    slices_before += batch.windows.size();
    std::swap(batch, following);
    if (options.on_progress) options.on_progress(reader_.progress());
  }
}

void Session::preload_kernel() {
  const symbols::Binary* kernel = machine_.kernel_image();
  if (kernel == nullptr || kernel_loader_.joinable()) return;
  is_loading_kernel_ = true;
  kernel_loader_ = std::jthread([this, kernel](const std::stop_token& stop) {
    kernel->preload(stop);
    is_loading_kernel_ = false;
  });
}

}  // namespace perfsift::profile
