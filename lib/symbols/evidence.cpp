// A recording's clock counts from boot, and files have times of day. Unless perf stored the difference, it
// is bounded: no moment of the recording is later than its file's last write, less the time that the
// recording went on after that moment.

#include "symbols/evidence.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <ctime>

#include "symbols/file_host.h"

namespace perfsift::symbols {
namespace {

using namespace std::chrono_literals;

// File times lag the clock by a tick, and some file systems and archives keep whole seconds only.
constexpr auto clock_tick = 10ms;
constexpr auto date_tolerance = 1s;

// Unlike the time of day, perf's clock is not steered, and may be off by 0.05%.
uint64_t less_drift(uint64_t length) { return length - length / 1000; }

WallTime read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return wall_time(now.tv_sec, now.tv_nsec);
}

// When `time` was, at the earliest, if the recording is from this boot.
WallTime date_in_this_boot(uint64_t time) {
  return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME).time_since_epoch() +
         elapsed(less_drift(time));
}

// The same at the latest. It holds for an earlier boot too.
WallTime latest_date_in_this_boot(uint64_t time) {
  return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC).time_since_epoch() +
         elapsed(time + (time - less_drift(time))) + date_tolerance;
}

}  // namespace

void Survey::add_file(std::vector<FileAtPath>& files, const FileAtPath& file) {
  if (std::ranges::none_of(files, [&](const FileAtPath& known) { return known.id.is_same_as(file.id); }))
    files.push_back(file);
}

void Evidence::describe(const RecordingDates& dates, std::function<Survey()> take_survey) {
  dates_ = dates;
  take_survey_ = std::move(take_survey);
}

void Evidence::list_build_id(size_t number, const std::string& path, const BuildId& id) {
  const std::scoped_lock lock(mutex_);
  if (number < build_id_count_) return;
  ++build_id_count_;
  build_ids_[path].push_back(id);
}

void Evidence::note(const BinaryIdentity& binary) {
  const std::scoped_lock lock(mutex_);
  if (binary.kind == BinaryKind::Jit && binary.code_map.size > 0) last_jit_start_[binary.pid] = binary.time;
  if (binary.kind == BinaryKind::File && binary.file.is_known())
    Survey::add_file(files_so_far_[binary.path], {binary.file, binary.code_map.size});
}

std::vector<BuildId> Evidence::listed_build_ids(std::string_view path) const {
  const std::scoped_lock lock(mutex_);
  const auto found = build_ids_.find(path);
  return found != build_ids_.end() ? found->second : std::vector<BuildId>();
}

std::vector<FileAtPath> Evidence::files_at(std::string_view path) const {
  // A path that is listed twice had a second file, which the reading may not have come to yet.
  if (const Survey* whole = listed_build_ids(path).size() > 1 ? survey() : nullptr)
    if (const auto found = whole->files.find(path); found != whole->files.end()) return found->second;
  const std::scoped_lock lock(mutex_);
  const auto found = files_so_far_.find(path);
  return found != files_so_far_.end() ? found->second : std::vector<FileAtPath>();
}

bool Evidence::is_pid_reused(const BinaryIdentity& jit) const {
  const std::scoped_lock lock(mutex_);
  const auto last = last_jit_start_.find(jit.pid);
  return last != last_jit_start_.end() && last->second > jit.time;
}

const Survey* Evidence::survey() const { return take_survey_ ? &survey_.get(take_survey_) : nullptr; }

std::optional<WallTime> Evidence::latest_date_of(uint64_t time) const {
  const Survey* whole = dates_.finished ? survey() : nullptr;
  if (whole == nullptr || time == 0) return dates_.finished;
  const uint64_t rest = std::max(whole->last_time, time) - time;
  return *dates_.finished - elapsed(less_drift(rest)) + clock_tick;
}

bool Evidence::is_after(WallTime when, uint64_t time) const {
  if (dates_.clock_start && time != 0) return when > *dates_.clock_start + elapsed(time) + date_tolerance;
  if (!dates_.finished) return false;
  const bool is_rounded = dates_.finished->time_since_epoch() % 1s == 0s;
  const WallTime finished = *dates_.finished + (is_rounded ? date_tolerance : 0s);
  if (when > finished) return true;
  // Only a file that was written during the recording is worth a survey.
  return dates_.created && when > *dates_.created && !is_rounded && when > latest_date_of(time);
}

bool Evidence::is_before(WallTime when, uint64_t time) const {
  when += date_tolerance;
  if (dates_.clock_start) return when < *dates_.clock_start + elapsed(time);
  // Copying a recording makes its dates too late, and a reboot the date in this boot. So all must agree.
  return file_host_.ask_whether(topic::is_before_in_boot,
                                fmt::format("{} {}", when.time_since_epoch().count(), time),
                                [&] { return when < date_in_this_boot(time); }) &&
         when < dates_.created.value_or(WallTime::max()) &&
         when < latest_date_of(time).value_or(WallTime::max());
}

// The mapped file cannot be younger than its map. If it seems so, the recording's clock is not this
// machine's.
bool Evidence::is_changed_later_in_this_boot(const std::string& path, uint64_t time) const {
  return file_host_.ask_whether(topic::is_changed_in_boot, fmt::format("{} {}", time, path), [&] {
    struct statx status {};
    if (statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME | STATX_CTIME, &status) != 0 ||
        (status.stx_mask & STATX_BTIME) == 0)
      return false;
    const WallTime mapped = latest_date_in_this_boot(time);
    return wall_time(status.stx_btime.tv_sec, status.stx_btime.tv_nsec) < mapped &&
           mapped < wall_time(status.stx_ctime.tv_sec, status.stx_ctime.tv_nsec);
  });
}

}  // namespace perfsift::symbols
