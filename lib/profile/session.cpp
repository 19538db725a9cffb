#include "profile/session.h"

#include <deque>
#include "base/crew.h"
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

// The batches that are in hand, and the steps that bring them there and use them up.
class Session::Replay {
 public:
  Replay(Session& session, const Workers& workers, const ReplayOptions& options)
      : session_(session), workers_(workers), options_(options), scratch_(workers.count()) {}

  void run(FunctionRef<void(const Slice&, unsigned)> task) {
    // The first batch is small, so that the kernel's symbols are started on at once.
    if (!session_.reader_.next(following_, {.batch = 128 << 10})) return;
    admit_following();
    if (options_.rehearse) rehearse();
    while (!admitted_.empty()) {
      hand_out_first(task);
      if (options_.on_progress) options_.on_progress(session_.reader_.progress());
    }
  }

 private:
  struct alignas(128) Scratch {
    std::vector<perfdata::SampleRef> samples;
  };

  Workers free_workers() const {
    return Workers(std::max(workers_.count() - (session_.is_loading_kernel_ ? 1 : 0), 1U));
  }

  bool read_following() {
    return session_.reader_.next(following_,
                                 {options_.slice_work, std::max<size_t>(workers_.count(), 4) << 20});
  }

  void admit_following() {
    const Batch& batch = admitted_.emplace_back(std::exchange(following_, std::move(spent_)));
    session_.machine_.apply(batch.changes, admitted_.front().windows.front().from);
    ++machine_version_;
    if (options_.wants_symbols && workers_.may_add_thread() && batch.has_met_kernel_samples)
      session_.preload_kernel();
  }

  Slice slice_of(const Batch& batch, size_t index, perfdata::SampleOrder order, unsigned worker) {
    const perfdata::Window& window = batch.windows[index];
    batch.find_samples(window, order, scratch_[worker].samples);
    return {slices_before_ + index, machine_version_, scratch_[worker].samples, batch.changes_in(window)};
  }

  void rehearse() {
    constexpr size_t most_batches = 3;
    while (session_.is_loading_kernel_) {
      const Batch& batch = admitted_.back();
      crew_.for_each(free_workers(), batch.windows.size(), [&](size_t index, unsigned worker) {
        if (session_.is_loading_kernel_)
          options_.rehearse(slice_of(batch, index, perfdata::SampleOrder::Any, worker), worker);
      });
      if (admitted_.size() == most_batches || session_.reader_.is_live() || !read_following()) return;
      admit_following();
    }
  }

  void hand_out_first(FunctionRef<void(const Slice&, unsigned)> task) {
    const Batch& batch = admitted_.front();
    // One thread reads ahead. Alone it does so last, so that output does not wait for a live pipe.
    const Workers workers = free_workers();
    const size_t reading_task = workers.count() > 1 ? 0 : batch.windows.size();
    bool has_following = false;
    crew_.for_each(workers, batch.windows.size() + 1, [&](size_t index, unsigned worker) {
      if (index != reading_task) {
        task(slice_of(batch, index - (index > reading_task ? 1 : 0), options_.order, worker), worker);
      } else if (admitted_.size() == 1) {
        has_following = read_following();
      }
    });
    slices_before_ += batch.windows.size();
    spent_ = std::move(admitted_.front());
    admitted_.pop_front();
    if (has_following) admit_following();
  }

  Session& session_;
  const Workers& workers_;
  const ReplayOptions& options_;
  Crew crew_;
  std::vector<Scratch> scratch_;
  std::deque<Batch> admitted_;  // the machine can answer for these
  Batch following_;
  Batch spent_;  // the reading thread frees its records
  size_t machine_version_ = 0;
  size_t slices_before_ = 0;
};

void Session::replay(const Workers& workers, const ReplayOptions& options,
                     FunctionRef<void(const Slice&, unsigned)> task) {
  Replay(*this, workers, options).run(task);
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
