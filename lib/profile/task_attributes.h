#pragma once

#include "profile/attribute.h"

namespace perfsift::profile {

using TaskId = Id<struct Task>;

namespace task_readers {
// A thread as identify_task() takes it.
uint64_t task_number(TaskId task, int32_t tid);
uint64_t read_command(const SampleView& view);
uint64_t read_thread(const SampleView& view);
uint64_t read_process(const SampleView& view);
inline uint64_t read_time(const SampleView& view) { return view.sample.time; }
NamedNumber identify_command(uint64_t number, const Session& session);
NamedNumber identify_task(uint64_t number, const Session& session);
}  // namespace task_readers

// The thread's name at the time of the sample.
constexpr Attribute command_attribute{
    .name = "comm", .number = task_readers::read_command, .identify = task_readers::identify_command};

// Each has the task's id, and the last name that it had.
constexpr Attribute thread_attribute{
    .name = "tid", .number = task_readers::read_thread, .identify = task_readers::identify_task};
constexpr Attribute process_attribute{
    .name = "tgid", .number = task_readers::read_process, .identify = task_readers::identify_task};

constexpr Attribute time_attribute{.name = "time",
                                   .number = task_readers::read_time,
                                   .requirement = {perfdata::field::time, "-T"},
                                   .is_time = true};

}  // namespace perfsift::profile
