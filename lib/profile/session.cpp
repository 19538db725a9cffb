#include "profile/session.h"

#include <deque>

#include "base/file.h"
#include "isa/arch.h"
#include "profile/chain_limit.h"
#include "profile/location.h"
#include "symbols/packed_host.h"
#include "unwind/call_sites.h"

namespace perfsift::profile {
namespace {

using perfdata::Batch;

symbols::SearchOptions search_for(const std::string& path, const perfdata::Header& header,
                                  symbols::SearchOptions search) {
  if (header.file.packed_name) return symbols::search_in_pack(path, search.workers);
  // `perf record --kcore` leaves a copy of kallsyms in the recording's folder.
  const std::string copy = path + "/kcore_dir/kallsyms";
  if (search.kallsyms.empty() && is_regular_file(copy)) search.kallsyms = copy;
  return search;
}

}  // namespace

Session::Session(const std::string& path, symbols::SearchOptions search)
    : path_(path),
      reader_(path),
      binaries_(std::make_shared<symbols::BinarySet>(
          search_for(path, header(), std::move(search)),
          symbols::RecordedHost{header().hostname, header().os_release, header().arch})),
      call_sites_(std::make_shared<unwind::CallSites>()),
      machine_(header(), *binaries_) {}

Session::Session(const std::string& path, const Session& earlier)
    : path_(path),
      reader_(path),
      binaries_(earlier.binaries_),
      call_sites_(earlier.call_sites_),
      machine_(header(), *binaries_) {}

std::shared_ptr<Session> Session::read_again() const {
  return std::shared_ptr<Session>(new Session(path_, *this));
}

Session::~Session() = default;

const isa::Arch* Session::arch() const { return machine_.arch(); }

uint32_t Session::cache_line_size() const {
  constexpr uint32_t page_size = 4096;
  if (const uint32_t recorded = header().cache_line_size; recorded != 0 && recorded <= page_size)
    return recorded;
  return arch() != nullptr ? arch()->cache_line_size : isa::Arch().cache_line_size;
}

// The batches that are in hand, and the steps that bring them there and use them up.
class Session::Replay {
 public:
  Replay(Session& session, const Workers& workers, const ReplayOptions& options)
      : session_(session), workers_(workers), options_(options), scratch_(workers.count()) {}

  void run(FunctionRef<void(const Slice&, unsigned)> task) {
    // The first batch is small, so that the kernel's symbols are started on at once.
    if (!session_.reader_.next(following_, {.batch = 128 << 10})) return;
    admit_following();
    if (options_.warm_up) warm_up();
    while (!admitted_.empty()) {
      hand_out_first(task);
      if (options_.on_progress) options_.on_progress(session_.reader_.progress());
    }
  }

 private:
  struct alignas(128) Scratch {
    std::vector<perfdata::SampleRef> samples;
  };

  bool read_following() {
    return session_.reader_.next(following_,
                                 {options_.slice_work, std::max<size_t>(workers_.count(), 2) << 20});
  }

  void admit_following() {
    const Batch& batch = admitted_.emplace_back(std::exchange(following_, std::move(spent_)));
    session_.machine_.apply(batch.changes, admitted_.front().windows.front().from);
    ++machine_version_;
    if (options_.preloads_kernel && batch.has_met_kernel_samples)
      session_.preload_kernel(workers_, options_.preloads_only_with_code);
  }

  Slice slice_of(const Batch& batch, size_t index, perfdata::SampleOrder order, unsigned worker) {
    const perfdata::Window& window = batch.windows[index];
    batch.find_samples(window, order, scratch_[worker].samples);
    return {slices_before_ + index, machine_version_, scratch_[worker].samples, batch.changes_in(window)};
  }

  void warm_up() {
    constexpr size_t most_batches = 5;
    while (session_.is_loading_kernel_) {
      const Batch& batch = admitted_.back();
      bool has_following = false;
      workers_.for_each(batch.windows.size() + 1, [&](size_t index, unsigned worker) {
        if (index == batch.windows.size())
          has_following = admitted_.size() < most_batches && !session_.reader_.is_live() && read_following();
        else if (session_.is_loading_kernel_)
          options_.warm_up(slice_of(batch, index, perfdata::SampleOrder::Any, worker), worker);
      });
      if (!has_following) return;
      admit_following();
    }
  }

  void hand_out_first(FunctionRef<void(const Slice&, unsigned)> task) {
    const Batch& batch = admitted_.front();
    // One thread reads ahead. Alone it does so last, so that output does not wait for a live pipe.
    const bool is_alone = workers_.count() - (session_.is_loading_kernel_ ? 1 : 0) <= 1;
    const size_t reading_task = is_alone ? batch.windows.size() : 0;
    bool has_following = false;
    workers_.for_each(batch.windows.size() + 1, [&](size_t index, unsigned worker) {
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

  std::vector<Scratch> scratch_;
  std::deque<Batch> admitted_;  // the machine can answer for these
  Batch following_;
  Batch spent_;  // the reading thread frees its records
  size_t machine_version_ = 0;
  size_t slices_before_ = 0;
};

void Session::replay(const Workers& workers, const ReplayOptions& options,
                     FunctionRef<void(const Slice&, unsigned)> task) {
  if (!options.wants_symbols) machine_.ignore_jit_maps();
  reader_.set_switches(options.switches);
  Replay(*this, workers, options).run(task);
}

std::optional<size_t> Session::chain_limit() const {
  return chain_limit_.get([&]() -> std::optional<size_t> {
    const symbols::Evidence& evidence = binaries_->evidence();
    if (evidence.has_survey() && evidence.survey()->chain_limit != 0) return evidence.survey()->chain_limit;
    return find_chain_limit(path_);
  });
}

void Session::preload_kernel(const Workers& workers, bool only_with_code) {
  const symbols::Binary* kernel = machine_.kernel_image();
  if (kernel == nullptr || kernel_loader_) return;
  is_loading_kernel_ = true;
  kernel_loader_ = workers.start([this, kernel, only_with_code](const std::stop_token& stop) {
    if (!only_with_code || !is_kernel_with_only_names(kernel)) kernel->preload(stop);
    is_loading_kernel_ = false;
  });
  if (!kernel_loader_) is_loading_kernel_ = false;
}

}  // namespace perfsift::profile
